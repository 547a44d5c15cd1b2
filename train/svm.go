package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/svm/features"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/w2v"
)

// SVM is the settings of the feature-based classifier.
type SVM struct {
	Solver int     `toml:"solver"`
	C      float64 `toml:"c"`
	// Choices, if any, replace C: the best on the development data is kept.
	Choices      []float64          `toml:"c_choices,omitempty"`
	Epsilon      float64            `toml:"epsilon"`
	Bias         float64            `toml:"bias"`
	ClassWeights features.Weighting `toml:"class_weights"`
	Without      []features.Group   `toml:"without,omitempty"`
	features.Lengths
	// ReadsEarlier, in a stack, adds the opinions of the members before it to the features.
	ReadsEarlier bool `toml:"reads_earlier"`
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
	f.require(!slices.ContainsFunc(s.Choices, func(c float64) bool { return !(c > 0) }), "c_choices", "above 0")
	_, err := s.ClassWeights.Weights(nil)
	return errors.Join(append(f, err, s.options().Validate(), (&features.Extractor{Without: s.Without}).Validate())...)
}

// trainSVM takes seconds, so it has no checkpoint.
func (r *run) trainSVM(ctx context.Context, s start) (*valence.Model, error) {
	extractor := &features.Extractor{Without: r.SVM.Without, Lengths: r.SVM.Lengths, Lexicons: s.lexicons, Vectors: scaled(s.vectors, r.SVM.VectorScale)}
	table, err := extractor.Tabulate(ctx, r.Tokenizer, r.train.Texts, r.train.numbered(r.labels), !r.SVM.KeepSingletons, r.Threads)
	if err != nil {
		return nil, err
	}
	if r.train.opinions != nil {
		table.AddInputs(r.train.opinions)
	}
	if r.Data.BiasByFile {
		table.AddInputs(r.train.origins())
	}
	r.note("SVM: %d messages, with %d features and %d lexicons; %d for development.",
		table.X.Rows(), table.X.Columns(), len(s.lexicons), len(r.dev.Texts))
	if r.FeatureFile != "" {
		if err := datafile.Create(r.FeatureFile, table.Write); err != nil {
			return nil, err
		}
	}

	costs, dev := r.SVM.Choices, r.dev
	if len(costs) == 0 {
		costs = []float64{r.SVM.C}
	}
	if len(dev.Texts) == 0 {
		const enoughToCalibrate = 2000
		_, dev = r.train.split(min(enoughToCalibrate/float64(len(r.train.Texts)), 0.9), r.seed())
	}
	classifier, factor, err := tune(r, costs, dev, func(cost float64) (*features.Classifier, []float32, error) {
		return r.fitSVM(ctx, table, cost, dev.withOpinions())
	})
	if err != nil {
		return nil, err
	}
	classifier.Scale(factor)
	return valence.FromSVM(classifier, r.Tokenizer, r.labels, r.device)
}

// fitSVM also returns the scores of a set, to whose opinions it adds.
func (r *run) fitSVM(ctx context.Context, table *features.Table, cost float64, dev *Set) (_ *features.Classifier, scores []float32, _ error) {
	options := r.SVM.options()
	options.C, options.Threads = cost, r.Threads
	options.Weights, _ = r.SVM.ClassWeights.Weights(table.Labels) // checked with the recipe
	linear, fits, err := svm.Train(ctx, &table.Problem, options)
	if err != nil {
		return nil, nil, err
	}
	for _, fit := range fits {
		if len(r.SVM.Choices) == 0 {
			r.note("  %s: class weight %.4f, %d features with a weight, objective %.2f", r.labels[fit.Label], options.Weights[fit.Label], fit.NonZero, fit.Objective)
		}
		if !fit.Converged {
			r.Observer.Warning(fmt.Sprintf("the solver for %q reached its limit of %d iterations; lower svm.c, or raise svm.epsilon", r.labels[fit.Label], fit.Iterations))
		}
	}
	classifier := table.Classifier(linear)
	if r.train.opinions == nil {
		classifier.InputWeights = nil
	} else {
		classifier.InputWeights = classifier.InputWeights[:len(r.train.opinions[0])*len(r.labels)] // without the files' biases
	}
	model, err := valence.FromSVM(classifier, r.Tokenizer, r.labels, r.device)
	if err == nil {
		err = model.Consult(ctx, dev.Texts, dev.opinions)
	}
	for i := 0; err == nil && i < len(dev.opinions); i++ {
		scores = append(scores, dev.opinions[i][len(dev.opinions[i])-len(r.labels):]...)
	}
	return classifier, scores, err
}

func scaled(v *w2v.Vectors, factor float64) *w2v.Vectors {
	if v != nil {
		scale(v.Data, float32(factor))
	}
	return v
}
