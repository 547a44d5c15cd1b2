package svm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A Validation is the outcome of cross-validation at one C.
type Validation struct {
	C         float64
	Predicted []int   // for each example, by the model that did not see it
	Accuracy  float64 // from 0 to 1
	Converged bool    // whether every solver did
}

// CrossValidate trains on all but each of some seeded random folds in turn, and predicts that one.
func CrossValidate(ctx context.Context, p *Problem, o Options, folds int) (Validation, error) {
	v, err := newValidator(p, o, folds)
	if err != nil {
		return Validation{}, err
	}
	result, _, err := v.validate(ctx)
	return result, err
}

// SearchC cross-validates at o.C, then at twice that, and so on up to 1024, and
// returns the best. Each fold starts from its last solution, and the search ends once
// those stop moving (Chu et al., "Warm Start for Parameter Selection of Linear
// Classifiers", 2015). With o.C at 0, it starts where the loss begins to matter.
// onStep may be nil.
func SearchC(ctx context.Context, p *Problem, o Options, folds int, onStep func(Validation)) (best Validation, _ error) {
	const greatestC, stillSteps = 1024, 3
	if o.Solver.isDual() {
		return best, fmt.Errorf("solver %d cannot start from an earlier solution; search with 0, 2, 5 or 6", int(o.Solver))
	}
	if o.C == 0 {
		o.C = smallestC(p, o)
	}
	v, err := newValidator(p, o, folds)
	if err != nil {
		return best, err
	}
	v.warm = true
	for still := 0; still < stillSteps && (v.C <= greatestC || best.Predicted == nil); v.C *= 2 {
		result, moved, err := v.validate(ctx)
		if err != nil {
			return best, err
		}
		if still++; moved {
			still = 0
		}
		if best.Predicted == nil || result.Accuracy > best.Accuracy {
			best = result
		}
		if onStep != nil {
			onStep(result)
		}
	}
	return best, nil
}

func smallestC(p *Problem, o Options) float64 {
	longest := 0.0
	for i := range p.X.Rows() {
		longest = max(longest, p.X.line(i).squares(nil))
	}
	bound := max(float64(p.X.Rows())*(longest+max(o.Bias, 0)*max(o.Bias, 0)), 1)
	if !o.Solver.HasProbabilities() {
		bound *= 2
	}
	return math.Exp2(math.Floor(-math.Log2(bound)))
}

type validator struct {
	*trainer
	foldOf []int
	models []*Model // of each fold, if warm
	warm   bool
}

func newValidator(p *Problem, o Options, folds int) (*validator, error) {
	if folds < 2 {
		return nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", folds)
	}
	t, err := newTrainer(p, o)
	if err != nil {
		return nil, err
	}
	v := &validator{trainer: t, foldOf: rand.New(rand.NewPCG(1, 0)).Perm(len(p.Labels)), models: make([]*Model, min(folds, len(p.Labels)))}
	for i := range v.foldOf {
		v.foldOf[i] %= len(v.models)
	}
	return v, nil
}

// validate also reports whether any fold's weights moved, or are all still 0.
func (v *validator) validate(ctx context.Context) (result Validation, moved bool, _ error) {
	result = Validation{C: v.C, Predicted: make([]int, len(v.Labels)), Converged: true}
	scores, correct := make([]float64, vectorsFor(v.Solver, len(v.labels))), 0
	for fold, before := range v.models {
		model, fits, err := v.train(ctx, func(i int) bool { return v.foldOf[i] == fold }, before)
		if err != nil {
			return result, false, err
		}
		for _, fit := range fits {
			result.Converged, moved = result.Converged && fit.Converged, moved || fit.NonZero == 0
		}
		moved = moved || before == nil || !slices.EqualFunc(before.Weights, model.Weights, slices.Equal)
		if v.warm {
			v.models[fold] = model
		}
		for i, label := range v.Labels {
			if v.foldOf[i] != fold {
				continue
			}
			for class, w := range model.Weights {
				scores[class] = v.design.score(v.X.line(i), w)
			}
			if result.Predicted[i] = model.Label(scores); result.Predicted[i] == label {
				correct++
			}
		}
	}
	result.Accuracy = float64(correct) / float64(len(v.Labels))
	return result, moved, nil
}
