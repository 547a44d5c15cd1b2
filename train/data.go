package train

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/text/datafile"
)

// Data names a run's files. Each phase runs if it has some.
type Data struct {
	// The embeddings come from at most one of these.
	Corpus  []string `toml:"corpus,omitempty,multiline"`
	Vectors string   `toml:"vectors,omitempty"`
	Init    string   `toml:"init,omitempty"` // a model to go on training

	Distant []string `toml:"distant,omitempty,multiline"`
	// Teacher is a model whose probabilities a network learns, on Unlabelled and on Train.
	Teacher    string   `toml:"teacher,omitempty"`
	Unlabelled []string `toml:"unlabelled,omitempty,multiline"`
	Drills     []string `toml:"drills,omitempty,multiline"` // learnt among those, with their own labels

	Train   []string `toml:"train,omitempty,multiline"`
	Dev     []string `toml:"dev,omitempty,multiline"`     // chooses the weights
	Monitor []string `toml:"monitor,omitempty,multiline"` // scored along the way; chooses nothing
	Test    []string `toml:"test,omitempty,multiline"`    // scored once, at the end

	Lexicons []string `toml:"lexicons,omitempty,multiline"` // the most reliable first

	// Hashtags, unless it is 0, labels raw messages by so many frequent tags. Train is then Corpus by default.
	Hashtags int `toml:"hashtags,omitempty"`

	DevShare   float64 `toml:"dev_share"`    // of Train, held out if there is no Dev
	Folds      int     `toml:"folds"`        // of Train, for a stack or cross-validation
	FoldByFile bool    `toml:"fold_by_file"` // makes each file of Train a fold instead
	// BiasByFile allows for files of Train whose labellers drew the lines differently. The model keeps their mean.
	BiasByFile bool     `toml:"bias_by_file,omitempty"`
	Classes    []string `toml:"classes,omitempty"` // if set, any other label is an error
	datafile.Options
}

func (d *Data) lists() []*[]string {
	return []*[]string{&d.Corpus, &d.Distant, &d.Unlabelled, &d.Drills, &d.Train, &d.Dev, &d.Monitor, &d.Test, &d.Lexicons}
}

func (d *Data) singles() []*string { return []*string{&d.Vectors, &d.Init, &d.Teacher} }

// Paths lists every file and model.
func (d *Data) Paths() (paths []string) {
	for _, list := range d.lists() {
		paths = append(paths, *list...)
	}
	for _, path := range d.singles() {
		if *path != "" {
			paths = append(paths, *path)
		}
	}
	return paths
}

// isFile is false for standard input and for the built-in model.
func isFile(path string) bool { return path != "" && path != "-" && path != valence.BuiltinName }

// Resolve makes the paths absolute, taking relative ones from folder, and
// expands any wildcards in lists. A pattern that matches nothing stays as it is.
func (d *Data) Resolve(folder string) error {
	folder, err := filepath.Abs(folder)
	resolve := func(path string) string {
		if !isFile(path) || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(folder, path)
	}
	for _, path := range d.singles() {
		*path = resolve(*path)
	}
	for _, list := range d.lists() {
		var paths []string
		for _, pattern := range *list {
			pattern = resolve(pattern)
			matches, _ := filepath.Glob(pattern) // a malformed pattern is a plain name
			if _, err := os.Stat(pattern); err == nil || matches == nil {
				matches = []string{pattern}
			}
			paths = append(paths, matches...)
		}
		*list = paths
	}
	return err
}

func (o Options) check(r Recipe) error {
	if o.Folder == "" || o.Resume && o.Overwrite {
		return errors.New("a run needs a folder, and cannot both resume and overwrite it")
	} else if r.Kind != svmKind && o.FeatureFile != "" {
		return errors.New("only an SVM has features to write; add --recipe svm")
	}
	return nil
}

// checkData reports data that is missing, or that does not suit the settings.
func (r Recipe) checkData() error {
	if err := r.checkSuitability(); err != nil {
		return err
	}
	if r.Kind == ensembleKind {
		members, _ := r.members() // Validate reports their faults
		for i, member := range members {
			if err := member.checkSuitability(); err != nil {
				return fmt.Errorf("member %d: %w", i+1, err)
			}
		}
	}
	return r.Data.checkPaths()
}

func (r Recipe) checkSuitability() error {
	d, usesFolds := r.Data, r.CrossValidate || r.Kind == ensembleKind && r.Ensemble.Stack
	switch {
	case len(d.Train) == 0 && (len(d.Distant) == 0 || r.Distant.Epochs == 0):
		return errors.New("there is nothing to train on; give labelled messages with --train, or raw ones with --distant")
	case min(len(d.Corpus), 1)+min(len(d.Vectors), 1)+min(len(d.Init), 1) > 1:
		return errors.New("the embeddings can come from only one of --corpus, --vectors and --init")
	case len(d.Train) == 0 && (r.Kind != networkKind || r.CrossValidate || len(d.Dev)+len(d.Monitor)+len(d.Teacher) > 0):
		return errors.New("an SVM, an ensemble, cross-validation, --teacher, --dev and --monitor all need --train")
	case r.Kind == svmKind && d.Init != "":
		return errors.New("an SVM cannot start from --init")
	case r.Kind == networkKind && len(d.Train) > 0 && r.Supervised.Epochs == 0 && d.Teacher == "":
		return errors.New("with 0 supervised epochs, a network can learn the labels only from --teacher")
	case usesFolds && d.FoldByFile && len(d.Train) < 2:
		return errors.New("data.fold_by_file needs two or more files for --train")
	case len(d.Dev) == 0 && d.DevShare == 0 && r.Kind == svmKind && len(r.SVM.Choices) > 0:
		return errors.New("svm.c_choices needs development data; give --dev, or set data.dev_share")
	}
	return nil
}

func (d *Data) checkPaths() error {
	var missing []error
	paths := d.Paths()
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && isFile(path) {
			missing = append(missing, fmt.Errorf("%s: %w", path, errors.Unwrap(err)))
		}
	}
	if i := slices.Index(paths, "-"); i >= 0 && slices.Contains(paths[i+1:], "-") {
		missing = append(missing, errors.New("standard input can be read only once; save it to a file"))
	}
	return errors.Join(missing...)
}
