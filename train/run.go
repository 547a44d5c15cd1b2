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
	"os"
	"slices"
	"time"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/kernels/profile"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text/corpus"
)

// Options say where and how a run happens. None of them changes what it is asked to make.
type Options struct {
	Folder string
	// Without one of these, a folder that holds a run is refused.
	Resume, Overwrite bool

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
	Model *valence.Model
	// Scores has the development set, if there is one, and then each test set.
	Scores []SetScore
}

type run struct {
	Recipe
	Options
	labelledData
	folder folder
	device *tensor.Device

	raw, weak *corpus.Corpus // for the embeddings and for the distant phase; nil if not needed
}

// Run trains a model and saves it in the run folder. It reads and checks all the
// data before it starts on the phases, or changes anything in the folder.
func Run(ctx context.Context, recipe Recipe, options Options) (_ *Result, err error) {
	r := &run{Recipe: recipe, Options: options, folder: folder{dir: options.Folder}}
	r.Observer, r.CheckpointEvery = cmp.Or[Observer](r.Observer, Silent{}), cmp.Or(r.CheckpointEvery, time.Minute)
	if err := errors.Join(recipe.Validate(), recipe.Data.check(), r.checkKind(), options.check(), r.request().Validate()); err != nil {
		return nil, err
	}
	if r.labelledData, err = readLabelledData(r.Data, r.seed(), r.Observer); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.raw.Close(), r.weak.Close(), r.folder.release()) }()
	if err := r.folder.claim(recipe, options); err != nil {
		return nil, err
	}

	var model *valence.Model
	if r.Resume && r.folder.has(valence.FileName) {
		r.Observer.Note("The run had already finished.")
		model, err = r.loadOnCPU(r.Folder)
	} else {
		model, err = r.trainModel(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.score(ctx, model)
}

// request weighs the work on the data that has been read so far.
func (r *run) request() tensor.Request {
	const messageTime = 50 * time.Microsecond // for one core to train L3A on a tweet
	messages := 1
	if r.train != nil && r.Kind == networkKind {
		messages += r.Supervised.Epochs * len(r.train.Texts)
	}
	if r.weak != nil {
		messages += r.Distant.Epochs * 2 * distantEach(r.weak, r.Distant.MaxMessages)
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

func (r *run) note(format string, arguments ...any) {
	r.Observer.Note(fmt.Sprintf(format, arguments...))
}

func (r *run) report(report Report) error {
	r.Observer.Report(report)
	return r.folder.log(report)
}

func (o Options) check() error {
	if o.Folder == "" || o.Resume && o.Overwrite {
		return errors.New("a run needs a folder, and cannot both resume and overwrite it")
	}
	return nil
}

func (r *run) checkKind() error {
	if r.Kind == svmKind && (len(r.Data.Train) == 0 || r.Data.Init != "") {
		return errors.New("an SVM needs --train, and cannot start from --init")
	} else if r.Kind != svmKind && r.FeatureFile != "" {
		return errors.New("only an SVM has features to write; add --recipe svm")
	}
	return nil
}

func (d Data) check() error {
	switch {
	case len(d.Train)+len(d.Distant) == 0:
		return errors.New("there is nothing to train on; give labelled messages with --train, or raw ones with --distant")
	case min(len(d.Corpus), 1)+min(len(d.Vectors), 1)+min(len(d.Init), 1) > 1:
		return errors.New("the embeddings can come from only one of --corpus, --vectors and --init")
	case len(d.Train) == 0 && len(d.Dev)+len(d.Monitor) > 0:
		return errors.New("--dev and --monitor are for the supervised phase, which needs --train")
	}
	paths := []string{d.Vectors, d.Init}
	for _, list := range d.lists() {
		paths = append(paths, *list...)
	}
	var missing []error
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != "" && path != "-" {
			missing = append(missing, fmt.Errorf("%s: %w", path, errors.Unwrap(err)))
		}
	}
	if i := slices.Index(paths, "-"); i >= 0 && slices.Contains(paths[i+1:], "-") {
		missing = append(missing, errors.New("standard input can be read only once; save it to a file"))
	}
	return errors.Join(missing...)
}

func (r *run) trainModel(ctx context.Context) (*valence.Model, error) {
	start, err := r.readInputs(ctx)
	if err != nil {
		return nil, err
	}
	if r.device, err = r.request().Open(); err != nil {
		return nil, err
	}
	if err := r.folder.begin(r.Recipe, r.Overwrite); err != nil {
		return nil, err
	}
	if r.raw != nil {
		if start.vectors, err = r.trainVectors(ctx); err != nil {
			return nil, err
		}
	}
	train := r.trainNetwork
	if r.Kind == svmKind {
		train = r.trainSVM
	}
	model, err := train(ctx, start)
	if err != nil {
		return nil, err
	}
	return model, model.Save(r.folder.path(valence.FileName))
}

func (r *run) trainNetwork(ctx context.Context, start start) (*valence.Model, error) {
	network, err := r.newNetwork(start)
	if err != nil {
		return nil, err
	}
	if network.Network, err = r.descend(ctx, network, start); err != nil {
		return nil, err
	}
	return valence.FromNetwork(network, r.Tokenizer, r.labels)
}

func (r *run) score(ctx context.Context, model *valence.Model) (*Result, error) {
	scores, err := evaluate(ctx, model, append([]*Set{r.dev}, r.test...))
	if err != nil || len(scores) == 0 {
		return &Result{Model: model}, err
	}
	if label, only := scores[0].OnlyPrediction(); only {
		r.Observer.Warning(fmt.Sprintf("the model predicts %q for every message in %s; "+
			"it may need more data, more epochs or another learning rate", label, scores[0].File))
	}
	if err := r.folder.rewindLog(func(report Report) bool { return report.Phase != TestPhase }); err != nil {
		return nil, err
	}
	return &Result{model, scores}, r.folder.log(Report{Phase: TestPhase, Scores: scores})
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
