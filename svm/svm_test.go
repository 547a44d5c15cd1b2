package svm_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/svm"
)

func Example() {
	var p svm.Problem
	p.X.Append([]int32{0, 2}, []float32{1, 0.5})
	p.X.Append([]int32{1, 2}, nil)
	p.Labels = []int{7, 9}
	model, _, err := svm.Train(context.Background(), &p, svm.Defaults())
	fmt.Println(model.Predict([]int32{1}, []float64{1}), err)
	// Output: 9 <nil>
}

func train(t *testing.T, p *svm.Problem, o svm.Options) (*svm.Model, []svm.Fit) {
	t.Helper()
	model, fits, err := svm.Train(t.Context(), p, o)
	return must.Get(model, err)(t), fits
}

var solvers = []svm.Solver{svm.Logistic, svm.SquaredHingeDual, svm.SquaredHinge, svm.HingeDual, svm.L1SquaredHinge, svm.L1Logistic}

// randomProblem has noisy labels that follow the first features. A sparse one has rare and empty columns, and empty rows,
// and one like text has features that only one example has.
func randomProblem(seed uint64, kind string, rows, labels int) *svm.Problem {
	random, p := rand.New(rand.NewPCG(seed, 0)), new(svm.Problem)
	for range rows {
		var indices []int32
		var values []float32
		signal := random.Float64()
		for j := range int32(40) {
			if kind == "dense" && j < 9 || kind != "dense" && random.Float64() < 0.6/float64(1+j) {
				value := float32(1)
				if kind != "binary" {
					value = float32(random.NormFloat64())
				}
				indices, values, signal = append(indices, j), append(values, value), signal+float64(value)*float64(j%3)
			}
		}
		if own := int32(40 + 2*len(p.Labels)); kind == "text" && own%3 != 0 {
			indices, values = append(indices, own, own+1), append(values, 1.5, -0.5)
		}
		p.X.Append(indices, values)
		p.Labels = append(p.Labels, min(max(int(signal), 0), labels-1))
	}
	return p
}

// A oneAgainstRest is one weight vector's problem, written out plainly.
type oneAgainstRest struct {
	x          [][]float64
	y, cost, w []float64
}

func problemOf(p *svm.Problem, o svm.Options, m *svm.Model, vector int) (b oneAgainstRest) {
	b.w = m.Weights[vector]
	for i, label := range p.Labels {
		x, y, cost := make([]float64, len(b.w)), -1.0, o.C
		if o.Bias >= 0 {
			x[len(x)-1] = o.Bias
		}
		p.X.Row(i, func(index int32, value float32) { x[index] = float64(value) })
		if label == m.Labels[vector] {
			y = 1
		}
		if weight, ok := o.Weights[label]; ok && (y == 1 || len(m.Labels) == 2) {
			cost *= weight
		}
		b.x, b.y, b.cost = append(b.x, x), append(b.y, y), append(b.cost, cost)
	}
	return b
}

func (b oneAgainstRest) objective(solver svm.Solver, w []float64) (sum float64) {
	for _, weight := range w {
		if solver >= svm.L1SquaredHinge {
			sum += math.Abs(weight)
		} else {
			sum += weight * weight / 2
		}
	}
	for i, x := range b.x {
		margin := 0.0
		for j := range x {
			margin += b.y[i] * x[j] * w[j]
		}
		switch slack := max(1-margin, 0); {
		case solver.HasProbabilities():
			sum += b.cost[i] * math.Log1p(math.Exp(-margin))
		case solver == svm.HingeDual:
			sum += b.cost[i] * slack
		default:
			sum += b.cost[i] * slack * slack
		}
	}
	return sum
}

// A convex function is least where it rises in every direction. For all but the
// hinge, the axes are enough; for that one, random directions are tried too.
func (b oneAgainstRest) steepestDescent(solver svm.Solver) (slope float64) {
	const step = 1e-5
	random, here := rand.New(rand.NewPCG(1, 1)), b.objective(solver, b.w)
	for trial := range 2*len(b.w) + 100 {
		w := slices.Clone(b.w)
		if trial < 2*len(w) {
			w[trial/2] += step * float64(1-trial%2*2)
		} else {
			for j := range w {
				w[j] += step * random.NormFloat64() / math.Sqrt(float64(len(w)))
			}
		}
		slope = max(slope, (here-b.objective(solver, w))/step)
	}
	return slope
}

func TestSolutionsAreOptimal(t *testing.T) {
	for seed, kind := range []string{"binary", "real", "dense", "real", "text"} {
		p := randomProblem(uint64(seed), kind, 120, 2+seed%2)
		for _, solver := range solvers {
			o := svm.Options{Solver: solver, C: 0.3, Epsilon: 1e-7, Bias: []float64{2, -1, 1, 0, 1}[seed], Weights: map[int]float64{0: 3, 1: 0.5}}
			model, fits := train(t, p, o)
			for vector, fit := range fits {
				b := problemOf(p, o, model, vector)
				slope, objective := b.steepestDescent(solver), b.objective(solver, b.w)
				if !fit.Converged && solver != svm.HingeDual || !(slope < 5e-3) || !(math.Abs(objective-fit.Objective) < 1e-8) {
					t.Errorf("%s, %v, vector %d: %+v; the objective is %v, and falls at %v", kind, solver, vector, fit, objective, slope)
				}
			}
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	for _, kind := range []string{"binary", "dense", "text"} {
		p := randomProblem(1, kind, 40_000, 2)
		for _, solver := range solvers {
			one, _ := train(t, p, svm.Options{Solver: solver, C: 0.01, Bias: 1, Threads: 1})
			if many, _ := train(t, p, svm.Options{Solver: solver, C: 0.01, Bias: 1, Threads: 5}); !cmp.Equal(one, many) {
				t.Errorf("%s, %v: the models differ", kind, solver)
			}
		}
	}
}

func TestTheLimitOfIterationsIsReported(t *testing.T) {
	if _, fits := train(t, randomProblem(1, "dense", 300, 2), svm.Options{Solver: svm.HingeDual, C: 1e6, Epsilon: 1e-9}); fits[0].Converged {
		t.Errorf("got %+v", fits)
	}
}

func TestCrossValidationDoesNotSeeItsOwnExamples(t *testing.T) {
	// Each example has a feature of its own, from which nothing can be learnt about another.
	var p svm.Problem
	for i := range 200 {
		p.X.Append([]int32{int32(i)}, nil)
		p.Labels = append(p.Labels, i%2)
	}
	for _, solver := range solvers {
		if v := must.Get(svm.CrossValidate(t.Context(), &p, svm.Options{Solver: solver, C: 10, Bias: -1}, 5))(t); v.Accuracy != 0.5 {
			t.Errorf("%v: accuracy is %v", solver, v.Accuracy)
		}
	}
}

func TestTheSearchForCAgreesWithColdStarts(t *testing.T) {
	p := randomProblem(2, "real", 400, 3)
	for _, solver := range []svm.Solver{svm.Logistic, svm.L1SquaredHinge} {
		o, first := svm.Options{Solver: solver, Epsilon: 1e-5, Bias: 1}, 0.0
		best := must.Get(svm.SearchC(t.Context(), p, o, 4, func(v svm.Validation) {
			if first == 0 {
				first = v.Accuracy
			}
		}))(t)
		o.C = best.C
		if cold := must.Get(svm.CrossValidate(t.Context(), p, o, 4))(t); !(best.Accuracy > first+0.1 && math.Abs(cold.Accuracy-best.Accuracy) < 0.01) {
			t.Errorf("%v: from %v to %v at C = %v, where a cold start gives %v", solver, first, best.Accuracy, best.C, cold.Accuracy)
		}
	}
}
