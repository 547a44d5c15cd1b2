package train

import (
	"context"
	"errors"
	"fmt"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/svm"
)

// mostStackedLabels keeps a stack, which has a weight for each pair of labels, small.
const mostStackedLabels = 100

// Stack combines models by a linear SVM on their opinions of messages that none of them trained on.
// A fifth of those chooses its C, and calibrates it. The recipe gives the class weights and the measure.
func Stack(ctx context.Context, members []*valence.Model, unseen *Set, recipe Recipe) (*valence.Model, error) {
	checked, err := valence.FromEnsemble(valence.Ensemble{Members: members, Weights: make([]float32, len(members))})
	if err != nil {
		return nil, err
	}
	r, unseen := &run{Recipe: recipe, labelledData: labelledData{labels: checked.Labels()}}, unseen.withOpinions()
	if err := unseen.check(r.labels); err != nil {
		return nil, err
	}
	for _, member := range members {
		if err := member.Consult(ctx, unseen.Texts, unseen.opinions); err != nil {
			return nil, err
		}
	}
	learn, dev := unseen.split(0.2, r.seed())
	return r.stack(ctx, members, learn, dev)
}

func (r *run) stack(ctx context.Context, members []*valence.Model, learn, dev *Set) (*valence.Model, error) {
	if len(r.labels) > mostStackedLabels || len(learn.byLabel()) < len(r.labels) || len(dev.Texts) == 0 {
		return nil, fmt.Errorf("a stack needs development data, several messages of each label, and at most %d labels; average the members instead", mostStackedLabels)
	}
	problem, columns := &svm.Problem{Labels: learn.numbered(r.labels)}, make([]int32, len(learn.opinions[0]))
	for i := range columns {
		columns[i] = int32(i)
	}
	for _, opinions := range learn.opinions {
		problem.X.Append(columns, opinions)
	}
	weights, err := r.SVM.ClassWeights.Weights(problem.Labels)
	e, factor, failure := tune(r, []float64{0.001, 0.01, 0.1, 1, 10}, dev, func(c float64) (e valence.Ensemble, scores []float32, _ error) {
		linear, _, err := svm.Train(ctx, problem, svm.Options{Solver: svm.SquaredHinge, C: c, Epsilon: 1e-3, Bias: 1, Weights: weights, Threads: r.Threads})
		if err != nil {
			return e, nil, err
		}
		for column := range columns {
			e.Stack = append(e.Stack, linear.ByClass(column)...)
		}
		e.Members, e.Stack = members, append(e.Stack, linear.BiasByClass()...)
		for _, opinions := range dev.opinions {
			scores = append(scores, e.Combine(opinions)...)
		}
		return e, scores, nil
	})
	if err := errors.Join(err, failure); err != nil {
		return nil, err
	}
	scale(e.Stack, factor)
	return valence.FromEnsemble(e)
}
