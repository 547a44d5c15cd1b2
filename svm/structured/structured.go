// Package structured is the structural SVM with a weight for each example, from
// section 4.3 of Deriu's thesis. With ψᵢ(y) = Φ(xᵢ, yᵢ) − Φ(xᵢ, y), it minimises
//
//	λ/2·‖w‖² + 1/n · Σᵢ Cᵢ · max over y of (L(yᵢ, y) − w·ψᵢ(y))
//
// by block-coordinate Frank-Wolfe on the dual (Lacoste-Julien et al., 2013). A
// weight Cᵢ only scales example i's corners of the dual's domain.
package structured

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// A Task maps inputs X to outputs Y.
type Task[X, Y any] interface {
	// Dimension is the length of w.
	Dimension() int
	// Features passes add the entries of Φ(x, y). An index may come more than once.
	Features(x X, y Y, add func(index int, value float64))
	// Loss is the cost of answering y. It is 0 for the truth, and never negative.
	Loss(truth, y Y) float64
	// Decode is the oracle: the y with the greatest w·Φ(x, y), plus Loss(*truth, y) if truth is not nil.
	Decode(w []float64, x X, truth *Y) Y
}

// An Example is an input and its true output.
type Example[X, Y any] struct {
	X X
	Y Y
}

// Options are the settings of training.
type Options struct {
	Lambda  float64
	Weights []float64 // Cᵢ for each example; all 1 if nil
	Passes  int       // the most over the examples
	Gap     float64   // ends training when the duality gap is no more
	Seed    uint64
}

// A Result is trained weights. The best possible objective is between Dual and Primal.
type Result struct {
	Weights      []float64
	Primal, Dual float64
	Passes       int
	Converged    bool
}

// gapEvery is the number of passes between measurements of the gap, each of which costs two.
const gapEvery = 10

// Train learns the weights for a task.
func Train[X, Y any](ctx context.Context, task Task[X, Y], examples []Example[X, Y], o Options) (Result, error) {
	if err := o.validate(len(examples)); err != nil {
		return Result{}, err
	}
	t := trainer[X, Y]{task: task, examples: examples, Options: o, w: make([]float64, task.Dimension()), blocks: make([]block, len(examples))}
	t.scratch = sparseSum{values: make([]float64, len(t.w)), listed: make([]bool, len(t.w))}
	random, average := rand.New(rand.NewPCG(o.Seed, 0)), make([]float64, len(t.w))
	for pass := 1; ; pass++ {
		for _, i := range random.Perm(len(examples)) {
			t.step(i)
		}
		// The iterates' average, weighted toward the late ones, is often far nearer the optimum than the last.
		floats.Scale(1-3/float64(pass+2), average)
		floats.AddScaled(average, 3/float64(pass+2), t.w)
		if err := ctx.Err(); err != nil {
			return Result{}, err
		} else if pass%gapEvery != 0 && pass < o.Passes {
			continue
		}
		r := Result{Weights: t.w, Primal: t.primal(t.w), Dual: t.loss - o.Lambda/2*floats.Dot(t.w, t.w), Passes: pass}
		if primal := t.primal(average); primal < r.Primal {
			r.Weights, r.Primal = average, primal
		}
		if r.Converged = r.Primal-r.Dual <= o.Gap; r.Converged || pass >= o.Passes {
			return r, nil
		}
	}
}

func (o Options) validate(examples int) error {
	if examples == 0 || !(o.Lambda > 0) || o.Passes < 1 {
		return errors.New("training needs an example, a lambda above 0, and a pass")
	}
	if o.Weights != nil && len(o.Weights) != examples {
		return fmt.Errorf("%d weights for %d examples", len(o.Weights), examples)
	}
	for i, weight := range o.Weights {
		if !(weight >= 0) || math.IsInf(weight, 0) {
			return fmt.Errorf("example %d has the weight %v, which must be at least 0", i, weight)
		}
	}
	return nil
}

type trainer[X, Y any] struct {
	task     Task[X, Y]
	examples []Example[X, Y]
	Options
	w       []float64
	loss    float64
	blocks  []block // whose sums are w and loss
	scratch sparseSum
}

// A block is one example's share of the weights, and of the dual's linear term.
type block struct {
	w    []entry
	loss float64
}

type entry struct {
	index int
	value float64
}

// share is Cᵢ/n.
func (t *trainer[X, Y]) share(i int) float64 {
	if t.Weights == nil {
		return 1 / float64(len(t.examples))
	}
	return t.Weights[i] / float64(len(t.examples))
}

// step moves block i as far as is best toward the corner of its most violating output.
func (t *trainer[X, Y]) step(i int) {
	e, b, toward := &t.examples[i], &t.blocks[i], &t.scratch
	worst, scale := t.task.Decode(t.w, e.X, &e.Y), t.share(i)/t.Lambda
	t.task.Features(e.X, e.Y, func(index int, value float64) { toward.add(index, scale*value) })
	t.task.Features(e.X, worst, func(index int, value float64) { toward.add(index, -scale*value) })
	for _, own := range b.w {
		toward.add(own.index, -own.value)
	}
	lossChange := t.share(i)*t.task.Loss(e.Y, worst) - b.loss

	var along, squares float64
	for _, index := range toward.indices {
		along, squares = along+toward.values[index]*t.w[index], squares+toward.values[index]*toward.values[index]
	}
	step := 0.0
	if gap := lossChange - t.Lambda*along; gap > 0 {
		step = min(gap/(t.Lambda*squares), 1)
	}
	for _, index := range toward.indices {
		toward.values[index] *= step
		t.w[index] += toward.values[index]
	}
	for _, own := range b.w {
		toward.values[own.index] += own.value
	}
	b.w, b.loss, t.loss = toward.drain(b.w[:0]), b.loss+step*lossChange, t.loss+step*lossChange
}

func (t *trainer[X, Y]) primal(w []float64) float64 {
	objective := t.Lambda / 2 * floats.Dot(w, w)
	for i := range t.examples {
		e := &t.examples[i]
		worst := t.task.Decode(w, e.X, &e.Y)
		slack := t.task.Loss(e.Y, worst)
		t.task.Features(e.X, worst, func(index int, value float64) { slack += w[index] * value })
		t.task.Features(e.X, e.Y, func(index int, value float64) { slack -= w[index] * value })
		objective += t.share(i) * slack
	}
	return objective
}

// A sparseSum is a long vector that knows which few of its elements are in use.
type sparseSum struct {
	values  []float64
	listed  []bool
	indices []int
}

func (s *sparseSum) add(index int, value float64) {
	if s.values[index] += value; !s.listed[index] {
		s.listed[index], s.indices = true, append(s.indices, index)
	}
}

// drain appends the elements that are not zero, and empties the sum.
func (s *sparseSum) drain(entries []entry) []entry {
	for _, index := range s.indices {
		if s.values[index] != 0 {
			entries = append(entries, entry{index, s.values[index]})
		}
		s.values[index], s.listed[index] = 0, false
	}
	s.indices = s.indices[:0]
	return entries
}
