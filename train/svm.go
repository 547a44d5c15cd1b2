package train

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/svm/features"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/text/lexicon"
	"github.com/valence-ml/valence/w2v"
)

// SVM is the settings of the feature-based classifier.
type SVM struct {
	Solver       int                `toml:"solver"`
	C            float64            `toml:"c"`
	Epsilon      float64            `toml:"epsilon"`
	Bias         float64            `toml:"bias"`
	ClassWeights features.Weighting `toml:"class_weights"`
	Without      []features.Group   `toml:"without,omitempty"`
	// KeepSingletons keeps the n-grams that occur once, which need far more memory and seldom get a weight.
	KeepSingletons bool `toml:"keep_singletons"`
	// VectorScale multiplies the word vectors. The larger a feature, the less its weight is penalised.
	VectorScale float64 `toml:"vector_scale"`
}

func (s SVM) options() svm.Options {
	return svm.Options{Solver: svm.Solver(s.Solver), C: s.C, Epsilon: s.Epsilon, Bias: s.Bias}
}

func (s SVM) validate() error {
	var f faults
	f.require(s.VectorScale > 0 && s.VectorScale <= 1e6, "vector_scale", "above 0, and at most a million")
	_, err := s.ClassWeights.Weights(nil)
	return errors.Join(append(f, err, s.options().Validate(), (&features.Extractor{Without: s.Without}).Validate())...)
}

func readLexicons(paths []string) ([]*lexicon.Lexicon, error) {
	lexicons, errs := make([]*lexicon.Lexicon, len(paths)), make([]error, len(paths))
	var reading sync.WaitGroup
	for i, path := range paths {
		reading.Go(func() { lexicons[i], errs[i] = lexicon.Read(path) })
	}
	reading.Wait()
	return lexicons, errors.Join(errs...)
}

// numbered returns the place of each of the set's labels among the run's.
func (r *run) numbered(s *Set) []int {
	numbers := make([]int, len(s.Labels))
	for i, label := range s.Labels {
		numbers[i], _ = slices.BinarySearch(r.labels, label)
	}
	return numbers
}

// trainSVM takes seconds, so it has no checkpoint.
func (r *run) trainSVM(ctx context.Context, s start) (*valence.Model, error) {
	extractor := &features.Extractor{Without: r.SVM.Without, Lexicons: s.lexicons, Vectors: scaled(s.vectors, r.SVM.VectorScale)}
	table, err := extractor.Tabulate(ctx, r.Tokenizer, r.train.Texts, r.numbered(r.train), !r.SVM.KeepSingletons, r.Threads)
	if err != nil {
		return nil, err
	}
	r.note("SVM: %d messages, with %d features and %d lexicons; %d for development.",
		table.X.Rows(), table.X.Columns(), len(s.lexicons), len(r.dev.Texts))
	if r.FeatureFile != "" {
		if err := datafile.Create(r.FeatureFile, table.Write); err != nil {
			return nil, err
		}
	}

	options := r.SVM.options()
	options.Threads = r.Threads
	options.Weights, _ = r.SVM.ClassWeights.Weights(table.Labels) // checked with the recipe
	linear, fits, err := svm.Train(ctx, &table.Problem, options)
	if err != nil {
		return nil, err
	}
	for _, fit := range fits {
		r.note("  %s: class weight %.4f, %d features with a weight, objective %.2f", r.labels[fit.Label], options.Weights[fit.Label], fit.NonZero, fit.Objective)
		if !fit.Converged {
			r.Observer.Warning(fmt.Sprintf("the solver for %q reached its limit of %d iterations; lower svm.c, or raise svm.epsilon", r.labels[fit.Label], fit.Iterations))
		}
	}

	classifier, calibration := table.Classifier(linear), r.dev
	if len(calibration.Texts) == 0 {
		const enough = 2000
		_, calibration = r.train.split(min(enough/float64(len(r.train.Texts)), 0.9), r.seed())
	}
	classifier.Calibrate(r.Tokenizer, calibration.Texts, r.numbered(calibration))
	return valence.FromSVM(classifier, r.Tokenizer, r.labels, r.device)
}

func scaled(v *w2v.Vectors, factor float64) *w2v.Vectors {
	for i := 0; v != nil && i < len(v.Data); i++ {
		v.Data[i] *= float32(factor)
	}
	return v
}
