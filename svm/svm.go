// Package svm trains linear classifiers on sparse data: support vector machines
// and logistic regression, with L1 or L2 regularisation. It solves LIBLINEAR's
// problems, with its numbering and its defaults, and reads and writes its files.
//
// A result does not depend on the number of threads.
package svm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
)

// A Solver is a problem and a way to solve it, by LIBLINEAR's number. With the
// margin z = y·w·x, each minimises a penalty on w plus C times the sum of a loss.
type Solver int

// The solvers.
const (
	Logistic         Solver = 0 // ½‖w‖² and log(1+e⁻ᶻ), by Newton's method
	SquaredHingeDual Solver = 1 // ½‖w‖² and max(0, 1−z)², by coordinate descent on the dual
	SquaredHinge     Solver = 2 // the same, by Newton's method
	HingeDual        Solver = 3 // ½‖w‖² and max(0, 1−z), by coordinate descent on the dual
	L1SquaredHinge   Solver = 5 // ‖w‖₁ and max(0, 1−z)², by proximal Newton on a working set
	L1Logistic       Solver = 6 // ‖w‖₁ and log(1+e⁻ᶻ), likewise

	crammerSinger Solver = 4
	logisticDual  Solver = 7
)

var solverNames = map[Solver]string{
	Logistic: "L2R_LR", SquaredHingeDual: "L2R_L2LOSS_SVC_DUAL", SquaredHinge: "L2R_L2LOSS_SVC", HingeDual: "L2R_L1LOSS_SVC_DUAL",
	crammerSinger: "MCSVM_CS", L1SquaredHinge: "L1R_L2LOSS_SVC", L1Logistic: "L1R_LR", logisticDual: "L2R_LR_DUAL",
	11: "L2R_L2LOSS_SVR", 12: "L2R_L2LOSS_SVR_DUAL", 13: "L2R_L1LOSS_SVR_DUAL", 21: "ONECLASS_SVM",
}

// String returns LIBLINEAR's name.
func (s Solver) String() string { return cmp.Or(solverNames[s], "unknown") }

// HasProbabilities reports whether the solver is logistic regression.
func (s Solver) HasProbabilities() bool { return s == Logistic || s == L1Logistic || s == logisticDual }

func (s Solver) isDual() bool { return s == SquaredHingeDual || s == HingeDual }

func (s Solver) isL1() bool { return s == L1SquaredHinge || s == L1Logistic }

// A Problem is examples and their labels.
type Problem struct {
	X      Matrix
	Labels []int
}

// Options are the settings of training. Start from [Defaults].
type Options struct {
	Solver Solver
	C      float64
	// Epsilon is the tolerance, as LIBLINEAR defines it for each solver. At 0 it
	// is 0.1 for the dual solvers and 0.01 for the others.
	Epsilon float64
	// Bias, unless it is negative, is one more feature of every example. Its weight is penalised like any.
	Bias float64
	// Weights multiply C for some labels. With more than two labels, each is trained
	// against the rest, and its weight counts only for its own examples in its own problem.
	Weights map[int]float64
	Threads int // all cores for 0
}

// Defaults returns LIBLINEAR's.
func Defaults() Options { return Options{Solver: SquaredHingeDual, C: 1, Bias: -1} }

// Validate reports the first setting that cannot be used.
func (o Options) Validate() error {
	finite := func(x float64) bool { return math.Abs(x) <= math.MaxFloat32 }
	switch {
	case o.Solver != Logistic && o.Solver != SquaredHinge && !o.Solver.isDual() && !o.Solver.isL1():
		return fmt.Errorf("solver %d (%v) is not in Valence; it has 0, 1, 2, 3, 5 and 6", int(o.Solver), o.Solver)
	case !(o.C > 0) || !finite(o.C):
		return fmt.Errorf("the cost C is %v, but must be above 0", o.C)
	case !(o.Epsilon >= 0) || !finite(o.Bias):
		return errors.New("the tolerance must be above 0, and the bias a number")
	}
	for label, weight := range o.Weights {
		if !(weight >= 0) || !finite(weight) {
			return fmt.Errorf("the weight of label %d is %v, but must be at least 0", label, weight)
		}
	}
	return nil
}

// A Fit says how one two-class problem was solved.
type Fit struct {
	Label      int
	Objective  float64
	Iterations int
	NonZero    int
	// Converged is false if the solver reached its limit of iterations first.
	Converged bool
}

// Train returns a model, and a Fit for each of its weight vectors.
func Train(ctx context.Context, p *Problem, o Options) (*Model, []Fit, error) {
	t, err := newTrainer(p, o)
	if err != nil {
		return nil, nil, err
	}
	return t.train(ctx, nil, nil)
}

// A trainer can solve one problem many times, with other costs or examples.
type trainer struct {
	Options
	*Problem
	design    *design
	reduction *reduction // may be nil
	labels    []int
}

// MaxWeights is the most features times weight vectors that a model may have.
const MaxWeights = 1 << 30

// MaxEntries is the most that a problem may have.
const MaxEntries = math.MaxInt32

var errTooManyEntries = fmt.Errorf("the problem has more than %d entries; train on a sample, or on fewer features", MaxEntries)

func newTrainer(p *Problem, o Options) (*trainer, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if len(p.Labels) != p.X.Rows() || p.X.Rows() > math.MaxInt32 {
		return nil, fmt.Errorf("%d labels for %d examples, of which there can be 2³¹", len(p.Labels), p.X.Rows())
	}
	if p.X.Entries() > MaxEntries {
		return nil, errTooManyEntries
	}
	t, seen := &trainer{Options: o, Problem: p}, map[int]bool{}
	for _, label := range p.Labels {
		if !seen[label] {
			seen[label], t.labels = true, append(t.labels, label)
		}
	}
	if len(t.labels) < 2 {
		return nil, fmt.Errorf("the examples have the labels %v; training needs at least two", t.labels)
	}
	if slices.Equal(t.labels, []int{-1, 1}) {
		t.labels = []int{1, -1} // so that a positive score means +1
	}
	if vectors := vectorsFor(o.Solver, len(t.labels)); (p.X.Columns()+1)*vectors > MaxWeights {
		return nil, fmt.Errorf("%d features and %d labels need more than the limit of %d weights; number the features without gaps",
			p.X.Columns(), len(t.labels), MaxWeights)
	}
	t.Threads = cmp.Or(max(o.Threads, 0), runtime.GOMAXPROCS(0))
	t.design = newDesign(&p.X, o.Bias, t.Threads)
	if !o.Solver.isL1() {
		t.reduction = reduce(t.design, t.Threads)
	}
	return t, nil
}

// train leaves out the examples that heldOut picks, and starts from an earlier model. Either may be nil.
func (t *trainer) train(ctx context.Context, heldOut func(example int) bool, start *Model) (*Model, []Fit, error) {
	m := &Model{Solver: t.Solver, Labels: t.labels, Features: t.X.Columns(), Bias: t.Bias, Weights: make([][]float64, vectorsFor(t.Solver, len(t.labels)))}
	fits := make([]Fit, len(m.Weights))
	// With a few classes, all run at once and share the cores, so none is left idle at the end.
	parallel(2*t.Threads-1, len(fits), 1, func(class, _ int) {
		b := t.binary(ctx, class, heldOut)
		b.threads = (t.Threads + len(fits) - 1) / len(fits)
		var from []float64
		if start != nil {
			from = start.Weights[class]
		}
		if t.reduction != nil {
			m.Weights[class], fits[class] = t.reduction.solve(b, t.Solver, from)
		} else {
			m.Weights[class] = newVector(t.design.width())
			copy(m.Weights[class], from)
			fits[class] = b.solve(t.Solver, m.Weights[class])
		}
		for _, weight := range m.Weights[class] {
			fits[class].NonZero += choose(weight != 0, 1, 0)
		}
		fits[class].Label = t.labels[class]
	})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(fits, func(f Fit) bool { return math.IsNaN(f.Objective) || math.IsInf(f.Objective, 0) }) {
		return nil, nil, errors.New("the solver overflowed; scale the features, or lower C")
	}
	return m, fits, nil
}

func (t *trainer) binary(ctx context.Context, class int, heldOut func(int) bool) *binary {
	cost := func(label int) float64 {
		if weight, ok := t.Weights[label]; ok {
			return t.C * weight
		}
		return t.C
	}
	own, others := cost(t.labels[class]), t.C
	if len(t.labels) == 2 {
		others = cost(t.labels[1])
	}
	b := &binary{ctx: ctx, design: t.design, signs: make([]float64, len(t.Labels)), costs: make([]float64, len(t.Labels))}
	positives, negatives := 0, 0
	for i, label := range t.Labels {
		switch {
		case heldOut != nil && heldOut(i):
		case label == t.labels[class]:
			b.signs[i], b.costs[i], positives = 1, own, positives+1
		default:
			b.signs[i], b.costs[i], negatives = -1, others, negatives+1
		}
	}
	b.epsilon, b.balance = t.Epsilon, float64(max(min(positives, negatives), 1))/float64(max(positives+negatives, 1))
	return b
}
