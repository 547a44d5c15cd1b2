package train_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/train"
)

func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	files, _ := sample.Write(folder)

	recipe, err := train.LoadRecipe("default")
	if err != nil {
		log.Panic(err)
	}
	recipe.Data.Train = []string{files.Labelled}
	recipe.Network.Architecture, recipe.Supervised.Epochs = "L1B", 4
	result, err := train.Run(context.Background(), recipe, train.Options{Folder: filepath.Join(folder, "run")})
	if err != nil {
		log.Panic(err)
	}
	prediction, _ := result.Model.Predict("the concert was wonderful")
	fmt.Println(prediction.Label)
	// Output: positive
}

// smallRecipe has all three phases, with every feature of the default one.
func smallRecipe(t *testing.T) train.Recipe {
	t.Helper()
	files, recipe := must.Get(sample.Write(t.TempDir()))(t), must.Get(train.LoadRecipe("testdata/small.toml"))(t)
	recipe.Data.Corpus, recipe.Data.Distant, recipe.Data.Train = []string{files.Raw}, []string{files.Raw}, []string{files.Labelled}
	return recipe
}

func contentOf(t *testing.T, folder, name string) []byte {
	t.Helper()
	return must.Get(os.ReadFile(filepath.Join(folder, name)))(t)
}

// history is a run's log, less its speeds.
func history(t *testing.T, folder string) (lines []string) {
	t.Helper()
	for line := range bytes.Lines(contentOf(t, folder, train.MetricsFile)) {
		var report train.Report
		must.Succeed(t, json.Unmarshal(line, &report))
		report.Rate = 0
		lines = append(lines, string(must.Get(json.Marshal(report))(t)))
	}
	return lines
}

// watcher keeps warnings, and can cancel a run after so many signs of progress.
type watcher struct {
	train.Silent
	warnings []string
	left     int
	cancel   func()
}

func (w *watcher) Warning(message string) { w.warnings = append(w.warnings, message) }

func (w *watcher) Progress(phase string, _, _ int64) {
	if phase != train.EmbeddingPhase {
		if w.left--; w.left == 0 {
			w.cancel()
		}
	}
}

func TestOneRecipeGivesOneModel(t *testing.T) {
	recipe, first := smallRecipe(t), t.TempDir()
	result := must.Get(train.Run(t.Context(), recipe, train.Options{Folder: first, Threads: 1}))(t)
	if accuracy := result.Scores[0].Accuracy; !(accuracy > 90) {
		t.Errorf("the sample's patterns were learnt to only %v%%", accuracy)
	}
	sameModel := func(t *testing.T, folder string) {
		t.Helper()
		if !bytes.Equal(contentOf(t, folder, valence.FileName), contentOf(t, first, valence.FileName)) {
			t.Error("the models differ")
		}
	}

	t.Run("interrupted again and again", func(t *testing.T) {
		folder, interruptions := t.TempDir(), 0
		for err := context.Canceled; err != nil; interruptions++ {
			ctx, cancel := context.WithCancel(t.Context())
			_, err = train.Run(ctx, recipe, train.Options{Folder: folder, Threads: 1, Resume: true, Observer: &watcher{left: 37, cancel: cancel}})
			if !errors.Is(err, context.Canceled) {
				must.Succeed(t, err)
			}
		}
		if sameModel(t, folder); interruptions < 5 || !slices.Equal(history(t, folder), history(t, first)) {
			t.Errorf("after %d interruptions the log is\n%v\nwant\n%v", interruptions, history(t, folder), history(t, first))
		}
	})
	recipe.Data.Corpus, recipe.Data.Vectors = nil, filepath.Join(first, train.VectorsFile)
	for _, threads := range []int{2, 8} {
		t.Run(fmt.Sprint(threads, " threads"), func(t *testing.T) {
			folder := t.TempDir()
			must.Get(train.Run(t.Context(), recipe, train.Options{Folder: folder, Threads: threads}))(t)
			sameModel(t, folder)
		})
	}
	t.Run("with sets that are only scored", func(t *testing.T) {
		watched, folder := recipe, t.TempDir()
		watched.Data.Monitor, watched.Data.Test = recipe.Data.Train, recipe.Data.Train
		must.Get(train.Run(t.Context(), watched, train.Options{Folder: folder}))(t)
		sameModel(t, folder)
	})
}

func supervisedRecipe(t *testing.T) train.Recipe {
	t.Helper()
	recipe := smallRecipe(t)
	recipe.Data.Corpus, recipe.Data.Distant = nil, nil
	return recipe
}

func TestAFileSortedByLabelTrainsAsWell(t *testing.T) {
	recipe := supervisedRecipe(t)
	recipe.Supervised.Epochs = 10
	mixed := must.Get(train.Run(t.Context(), recipe, train.Options{Folder: t.TempDir()}))(t).Scores[0].Accuracy
	lines := slices.Sorted(strings.Lines(string(contentOf(t, "", recipe.Data.Train[0]))))
	must.Succeed(t, os.WriteFile(recipe.Data.Train[0], []byte(strings.Join(lines, "")), 0o600))
	sorted := must.Get(train.Run(t.Context(), recipe, train.Options{Folder: t.TempDir()}))(t).Scores[0].Accuracy
	if !(mixed > 80 && sorted > mixed-8) {
		t.Errorf("accuracy is %v from the mixed file, and %v from the sorted one", mixed, sorted)
	}
}

func TestTheBestWeightsAreKept(t *testing.T) {
	recipe, folder := supervisedRecipe(t), t.TempDir()
	recipe.Supervised.Optimiser.Rate, recipe.Supervised.Averaging, recipe.Supervised.ReportsPerEpoch = 0.03, 0, 10
	chosen := *must.Get(train.Run(t.Context(), recipe, train.Options{Folder: folder}))(t).Scores[0].F1PN
	var seen []float64
	for _, line := range history(t, folder) {
		var report train.Report
		if must.Succeed(t, json.Unmarshal([]byte(line), &report)); report.Phase == train.SupervisedPhase {
			seen = append(seen, *report.Scores[0].F1PN)
		}
	}
	if chosen != slices.Max(seen) || len(seen) != 10*recipe.Supervised.Epochs {
		t.Errorf("the model scores %v, after the reports %v", chosen, seen)
	}
}

func TestDivergenceStopsAndSavesNoNaN(t *testing.T) {
	for _, rule := range []string{"sgd", "adam"} {
		recipe, folder := smallRecipe(t), t.TempDir()
		recipe.Data.Corpus, recipe.Supervised.Optimiser = nil, train.Optimiser{Rule: rule, Rate: 1e6}
		_, err := train.Run(t.Context(), recipe, train.Options{Folder: folder})
		if !errors.Is(err, train.ErrDiverged) || !strings.Contains(err.Error(), "supervised.optimiser.rate") {
			t.Errorf("%s: got %v", rule, err)
		}
		_, err = os.Stat(filepath.Join(folder, valence.FileName))
		if err == nil || !bytes.Contains(contentOf(t, folder, train.CheckpointFile), []byte(`\"phase\":\"distant\"`)) {
			t.Errorf("%s: want no model, and the distant phase's checkpoint", rule)
		}
	}
}

func TestOneAnswerForEverythingIsWarnedOf(t *testing.T) {
	recipe, w := supervisedRecipe(t), new(watcher)
	recipe.Supervised.Optimiser, recipe.Supervised.Epochs = train.Optimiser{Rule: "frozen"}, 1
	must.Get(train.Run(t.Context(), recipe, train.Options{Folder: t.TempDir(), Observer: w}))(t)
	if len(w.warnings) != 1 || !strings.Contains(w.warnings[0], `predicts "negative" for every message`) {
		t.Errorf("got %q", w.warnings)
	}
}

// nested starts a second run from inside the first.
type nested struct {
	train.Silent
	start func()
}

func (n nested) Report(train.Report) { n.start() }

func TestTwoRunsCannotShareAFolder(t *testing.T) {
	recipe, folder := supervisedRecipe(t), t.TempDir()
	recipe.Supervised.Epochs = 1
	var second error
	must.Get(train.Run(t.Context(), recipe, train.Options{Folder: folder, Observer: nested{start: func() {
		_, second = train.Run(t.Context(), recipe, train.Options{Folder: folder, Overwrite: true})
	}}}))(t)
	if second == nil || !strings.Contains(second.Error(), "another run is using") {
		t.Errorf("got %v", second)
	}
}

func TestResumeRefusesOtherData(t *testing.T) {
	recipe, folder := supervisedRecipe(t), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := train.Run(ctx, recipe, train.Options{Folder: folder, Observer: &watcher{left: 5, cancel: cancel}}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	checkpoint := contentOf(t, folder, train.CheckpointFile)
	changed := bytes.Replace(contentOf(t, "", recipe.Data.Train[0]), []byte(" was "), []byte(" is "), 1)
	must.Succeed(t, os.WriteFile(recipe.Data.Train[0], changed, 0o600))
	_, err := train.Run(t.Context(), recipe, train.Options{Folder: folder, Resume: true})
	if err == nil || !strings.Contains(err.Error(), "training data") || !bytes.Equal(checkpoint, contentOf(t, folder, train.CheckpointFile)) {
		t.Errorf("got %v", err)
	}
}
