package train_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
)

func with(t *testing.T, recipe train.Recipe, keys string) train.Recipe {
	t.Helper()
	must.Succeed(t, recipe.Override("test", []byte(keys)))
	return recipe
}

func runIn(t *testing.T, folder string, recipe train.Recipe) *train.Result {
	t.Helper()
	return must.Get(train.Run(t.Context(), recipe, train.Options{Folder: folder, Threads: 1}))(t)
}

func withLexicon(t *testing.T, recipe train.Recipe) train.Recipe {
	t.Helper()
	recipe.Data.Lexicons = []string{filepath.Join(t.TempDir(), "lexicon.tsv")}
	must.Succeed(t, os.WriteFile(recipe.Data.Lexicons[0], []byte("wonderful\t2\ngreat\t1\nawful\t-2\nnot great\t-1\nsplendid\t2\ndire\t-2\n"), 0o600))
	return recipe
}

const threeMembers = `kind = "ensemble"
distant.seed = 1
ensemble.members = [{}, { network = { channels = true }, distant = { symbols = 4 } }, { kind = "svm", weight = 2 }]`

func TestAnEnsembleSharesPhasesAndResumesToTheSameModel(t *testing.T) {
	recipe, whole, cut := with(t, withLexicon(t, smallRecipe(t)), threeMembers), t.TempDir(), t.TempDir()
	if score := runIn(t, whole, recipe).Scores[0]; !(score.Accuracy > 90) {
		t.Errorf("accuracy is %v", score.Accuracy)
	}
	if parts := must.Get(os.ReadDir(filepath.Join(whole, train.PartsFolder)))(t); len(parts) != 1+2+3 {
		t.Errorf("want the vectors once, two distant phases and three members; got %v", parts)
	}
	for err := context.Canceled; err != nil; {
		ctx, cancel := context.WithCancel(t.Context())
		_, err = train.Run(ctx, recipe, train.Options{Folder: cut, Threads: 1, Resume: true, Observer: &watcher{left: 150, cancel: cancel}})
		if !errors.Is(err, context.Canceled) {
			must.Succeed(t, err)
		}
	}
	if !bytes.Equal(contentOf(t, whole, valence.FileName), contentOf(t, cut, valence.FileName)) {
		t.Error("the resumed ensemble differs")
	}
}

func TestThePostersStack(t *testing.T) {
	recipe := must.Get(train.LoadRecipe("poster"))(t)
	recipe.Data.Train = smallRecipe(t).Data.Train
	recipe = with(t, withLexicon(t, recipe), "data.folds = 2\nsupervised = { epochs = 8, batch = 20, optimiser = { rule = 'adam' } }")
	result := runIn(t, t.TempDir(), recipe)
	plain, elongated := must.Get(result.Model.Predict("the film was awful"))(t), must.Get(result.Model.Predict("the film was awwwfulll"))(t)
	if !(result.Scores[0].Accuracy > 90) || plain.Label != "negative" || !slices.Equal(plain.Probabilities, elongated.Probabilities) {
		t.Errorf("accuracy is %v, and the predictions are %v and %v", result.Scores[0].Accuracy, plain, elongated)
	}
}

func TestChannelsCarryWordsThatTrainingNeverMet(t *testing.T) {
	recipe := with(t, withLexicon(t, supervisedRecipe(t)), "network = { channels = true, ignore = ['wonderful', 'great', 'awful'] }")
	model := runIn(t, t.TempDir(), recipe).Model
	for message, want := range map[string]string{"the film was splendid": "positive", "the film was dire": "negative"} {
		if got := must.Get(model.Predict(message))(t); got.Label != want {
			t.Errorf("%q: got %v", message, got)
		}
	}
}

func TestAveragingCalibrates(t *testing.T) {
	recipe := supervisedRecipe(t)
	recipe.Supervised.Epochs = 1
	model, set := runIn(t, t.TempDir(), recipe).Model, must.Get(train.ReadSet(datafile.Options{}, recipe.Data.Train...))(t)
	surprise := func(model *valence.Model) (sum float64) {
		for i, p := range must.Get(model.PredictAll(t.Context(), set.Texts))(t) {
			sum -= math.Log(float64(p.Probabilities[slices.Index(model.Labels(), set.Labels[i])]))
		}
		return sum
	}
	averaged := must.Get(train.Average(t.Context(), []*valence.Model{model, model}, []float32{1, 3}, set))(t)
	if before, after := surprise(model), surprise(averaged); !(after < 0.99*before) {
		t.Errorf("the loss went from %v to %v", before, after)
	}
}

func TestCrossValidationNeverScoresWhatItTrainedOn(t *testing.T) {
	recipe, folder := with(t, supervisedRecipe(t), "cross_validate = true\ndata = { fold_by_file = true, dev_share = 0 }\nsupervised.epochs = 12"), t.TempDir()
	lines := string(contentOf(t, "", recipe.Data.Train[0]))
	recipe.Data.Train = append(recipe.Data.Train, filepath.Join(folder, "swapped.tsv"))
	swapped := strings.NewReplacer("positive\t", "negative\t", "negative\t", "positive\t").Replace(lines)
	must.Succeed(t, os.WriteFile(recipe.Data.Train[1], []byte(swapped), 0o600))
	result := runIn(t, folder, recipe)
	if all := result.Scores[2]; all.N != 2*strings.Count(lines, "\n") || !(*all.F1PN < 10) || bytes.Count(contentOf(t, folder, train.OutOfFoldFile), []byte("\n")) != all.N {
		t.Errorf("got %+v", all)
	}
}

func TestAStudentLearnsFromItsTeacherAlone(t *testing.T) {
	recipe, teacher := smallRecipe(t), t.TempDir()
	recipe.Data.Unlabelled, recipe.Data.Corpus, recipe.Data.Distant = recipe.Data.Corpus, nil, nil
	runIn(t, teacher, with(t, recipe, "kind = 'svm'"))
	recipe.Data.Teacher = teacher
	student := with(t, recipe, "half_precision = true\nsupervised.epochs = 0\ndistillation = { epochs = 8, batch = 20, max_messages = 2000, spliced = 2000 }")
	if score := runIn(t, t.TempDir(), student).Scores[0]; !(score.Accuracy > 85) {
		t.Errorf("accuracy is %v", score.Accuracy)
	}
}

func TestFileBiasesStillLearn(t *testing.T) {
	recipe := with(t, supervisedRecipe(t), "data.bias_by_file = true\nsupervised = { keep_last = true, epochs = 8, optimiser.rate = 0.002 }")
	recipe.Data.Train = append(recipe.Data.Train, smallRecipe(t).Data.Train...)
	for _, recipe.Kind = range []string{"network", "svm"} {
		if score := runIn(t, t.TempDir(), recipe).Scores[0]; !(score.Accuracy > 90) {
			t.Errorf("%s: accuracy is %v", recipe.Kind, score.Accuracy)
		}
	}
}

func TestARunOfPartsGuardsItsFolder(t *testing.T) {
	for name, keys := range map[string]string{"ensemble": "kind = 'ensemble'\nensemble.members = [{}, { kind = 'svm' }]", "folds": "cross_validate = true\ndata.folds = 2"} {
		t.Run(name, func(t *testing.T) {
			recipe, folder := with(t, smallRecipe(t), keys), t.TempDir()
			ctx, cancel := context.WithCancel(t.Context())
			if _, err := train.Run(ctx, recipe, train.Options{Folder: folder, Threads: 1, Observer: &watcher{left: 50, cancel: cancel}}); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want an interrupted run", err)
			}
			before, empty := contentOf(t, folder, train.CheckpointFile), filepath.Join(t.TempDir(), "empty.txt")
			must.Succeed(t, os.WriteFile(empty, nil, 0o600))
			recipe.Data.Distant = append(recipe.Data.Distant, empty)
			for want, options := range map[string]train.Options{"have changed": {Folder: folder, Resume: true}, "empty.txt": {Folder: folder, Overwrite: true}} {
				_, err := train.Run(t.Context(), recipe, options)
				if !strings.Contains(fmt.Sprint(err), want) || !bytes.Equal(before, contentOf(t, folder, train.CheckpointFile)) {
					t.Errorf("got %v, want %q and the run untouched", err, want)
				}
			}
		})
	}
}

func TestAMemberMustSuitTheData(t *testing.T) {
	recipe := with(t, supervisedRecipe(t), "kind = 'ensemble'\ndata.init = 'builtin'\nensemble.members = [{}, { kind = 'svm' }]")
	if _, err := train.Run(t.Context(), recipe, train.Options{Folder: t.TempDir()}); !strings.Contains(fmt.Sprint(err), "member 2: an SVM cannot start") {
		t.Errorf("got %v", err)
	}
}
