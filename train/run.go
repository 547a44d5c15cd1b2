// Package train makes models in three phases: word vectors from raw text, a
// network on messages labelled by their emoticons, and then on labelled ones.
//
// Given the word vectors, a recipe gives the same model to the bit on one kind
// of device, with any number of threads, and however often it is resumed.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/kernels/profile"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text/corpus"
)

// Options say where and how a run happens. They do not change what it is asked to make.
type Options struct {
	Folder string
	// Without one of these, a folder that holds a run is refused.
	Resume, Overwrite bool
	// Shared, if set, is a folder in which runs keep what they have in common: word vectors, distant phases,
	// ensembles' members and folds. An ensemble or a cross-validation otherwise has PartsFolder for them.
	Shared string

	// Device, Precision and Threads are as in [tensor.Request].
	Device, Precision string
	Threads           int
	// CheckpointEvery is a minute by default. The end of a phase and the end of
	// the context also save a checkpoint.
	CheckpointEvery time.Duration
	// FeatureFile, if set, receives an SVM's training features in LIBSVM's format.
	FeatureFile string
	// Profile, if set, receives the time of each step of gradient descent.
	Profile  *profile.Profile
	Observer Observer
}

// A Result is a finished run.
type Result struct {
	Model *valence.Model // nil after cross-validation
	// Scores has the development set, if there is one, and then each test set; or each fold, and then all of them.
	Scores []SetScore
}

type run struct {
	Recipe
	Options
	labelledData
	folder folder
	device *tensor.Device

	isPart    bool
	borrowed  string         // the folder of the distant phase, if that is a part
	raw, weak *corpus.Corpus // for the embeddings and for the distant phase; nil if not needed
}

// Run trains a model and saves it in the run folder. It reads and checks all the
// data before it starts on the phases, or changes anything in the folder.
func Run(ctx context.Context, recipe Recipe, options Options) (_ *Result, err error) {
	if d := &recipe.Data; d.Hashtags > 0 && len(d.Train) == 0 {
		d.Train = d.Corpus
	}
	r := &run{Recipe: recipe, Options: options, folder: folder{dir: options.Folder}}
	r.Observer, r.CheckpointEvery = cmp.Or[Observer](r.Observer, Silent{}), cmp.Or(r.CheckpointEvery, time.Minute)
	if err := errors.Join(recipe.Validate(), recipe.checkData(), options.check(recipe), r.request().Validate()); err != nil {
		return nil, err
	}
	if r.labelledData, err = readLabelledData(r.Recipe, r.Observer); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.folder.claim(recipe, options); err != nil {
		return nil, err
	}
	if r.Shared == "" && r.needsParts() {
		r.Shared = r.folder.path(PartsFolder)
	}
	switch {
	case r.CrossValidate:
		return r.crossValidate(ctx)
	case r.Resume && r.finished():
		r.Observer.Note("The run had already finished.")
	default:
		if err := r.produce(ctx); err != nil {
			return nil, err
		}
	}
	return r.score(ctx)
}

func (r *run) close() error { return errors.Join(r.raw.Close(), r.weak.Close(), r.folder.release()) }

func (r *run) finished() bool {
	return r.folder.has(valence.FileName) || r.Kind == vectorsKind && r.folder.has(VectorsFile)
}

// request weighs the work on the data that has been read so far.
func (r *run) request() tensor.Request {
	const messageTime = 50 * time.Microsecond // for one core to train L3A on a tweet
	messages := 1
	if r.train != nil && r.Kind == networkKind {
		messages += r.Supervised.Epochs * len(r.train.Texts)
	}
	if r.weak != nil {
		messages += r.Distant.Epochs * r.weak.Parts[0].Len() * len(r.weak.Parts)
	}
	if r.Data.Teacher != "" {
		messages += r.Distillation.Epochs * r.Distillation.Spliced
	}
	return tensor.Request{
		Name: r.Device, Precision: r.Precision, Threads: r.Threads, Work: time.Duration(messages) * messageTime, Profile: r.Profile,
		OnFallback: func(reason error) { r.Observer.Warning(fmt.Sprint("using the CPU: ", reason)) },
	}
}

func (r *run) loadOnCPU(path string) (*valence.Model, error) {
	device, err := tensor.Open("cpu", r.Threads)
	if err != nil {
		return nil, err
	}
	return valence.LoadOn(device, path)
}

func (r *run) seed() uint64 { return uint64(r.Seed) }

func (r *run) startSeed() uint64 { return uint64(cmp.Or(r.Distant.Seed, r.Seed)) }

func (r *run) note(format string, arguments ...any) {
	r.Observer.Note(fmt.Sprintf(format, arguments...))
}

func (r *run) report(report Report) error {
	r.Observer.Report(report)
	return r.folder.log(report)
}

// produce trains the model and saves it.
func (r *run) produce(ctx context.Context) error {
	train := r.trainAlone
	if r.Kind == ensembleKind {
		train = r.trainEnsemble
	}
	model, err := train(ctx)
	if err != nil || r.Kind == vectorsKind {
		return err
	}
	if network, ok := model.Network(); ok {
		defer network.Free()
	}
	if r.Half {
		return model.SaveHalf(r.folder.path(valence.FileName))
	}
	return model.Save(r.folder.path(valence.FileName))
}

func (r *run) trainAlone(ctx context.Context) (*valence.Model, error) {
	given := r.Recipe
	if r.Shared != "" {
		if err := r.borrowPhases(ctx); err != nil {
			return nil, err
		}
	}
	start, err := r.readInputs(ctx)
	if err != nil {
		return nil, err
	}
	if r.device, err = r.request().Open(); err != nil {
		return nil, err
	}
	if err := r.folder.begin(given, r.Overwrite); err != nil {
		return nil, err
	}
	if err := r.adoptHistory(); err != nil {
		return nil, err
	}
	if r.raw != nil {
		if start.vectors, err = r.trainVectors(ctx); err != nil || r.Kind == vectorsKind {
			return nil, err
		}
	}
	if r.Kind == svmKind {
		return r.trainSVM(ctx, start)
	}
	network, err := r.newNetwork(start)
	if err != nil {
		return nil, err
	}
	return r.descend(ctx, network, start)
}

// score takes the model from its file, which is what users will have.
func (r *run) score(ctx context.Context) (*Result, error) {
	model, err := r.loadOnCPU(r.folder.path(valence.FileName))
	if err != nil {
		return nil, err
	}
	scores, err := evaluate(ctx, model, append([]*Set{r.dev}, r.test...))
	if err != nil || len(scores) == 0 {
		return &Result{Model: model}, err
	}
	if label, only := scores[0].OnlyPrediction(); only {
		r.Observer.Warning(fmt.Sprintf("the model predicts %q for every message in %s; "+
			"it may need more data, more epochs or another learning rate", label, scores[0].File))
	}
	return &Result{model, scores}, r.logScores(scores)
}

func (r *run) logScores(scores []SetScore) error {
	if err := r.folder.rewindLog(func(report Report) bool { return report.Phase != TestPhase }); err != nil {
		return err
	}
	return r.folder.log(Report{Phase: TestPhase, Scores: scores})
}

// evaluate passes over empty sets.
func evaluate(ctx context.Context, model *valence.Model, sets []*Set) (scores []SetScore, _ error) {
	for _, set := range sets {
		if len(set.Texts) == 0 {
			continue
		}
		score, err := set.Evaluate(ctx, model)
		if err != nil {
			return nil, err
		}
		scores = append(scores, SetScore{set.Name, score})
	}
	return scores, nil
}
