package structured_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/svm/structured"
)

// Only the first position says anything, so the other tags must follow from it.
func Example() {
	task := structured.Chain{Tags: 2, Width: 2}
	examples := []structured.Example[[][]int32, []int]{
		{X: [][]int32{{0}, {}, {}}, Y: []int{0, 1, 0}},
		{X: [][]int32{{1}, {}, {}}, Y: []int{1, 0, 1}},
	}
	result, _ := structured.Train(context.Background(), task, examples, structured.Options{Lambda: 0.01, Passes: 1000, Gap: 1e-3})
	fmt.Println(task.Decode(result.Weights, [][]int32{{1}, {}, {}, {}, {}}, nil))
	// Output: [1 0 1 0 1]
}

type classified = []structured.Example[structured.Vector, int]

// overlapping has one example in ten of class 1, which is a little apart from class 0.
func overlapping(n int, seed uint64) (examples classified) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		class := i % 10 / 9
		values := []float64{float64(float32(random.NormFloat64() + 1.2*float64(class))), float64(float32(random.NormFloat64())), 1}
		examples = append(examples, structured.Example[structured.Vector, int]{X: structured.Vector{Indices: []int32{0, 1, 2}, Values: values}, Y: class})
	}
	return examples
}

var twoClasses = structured.Multiclass{Classes: 2, Width: 3}

func train[X, Y any](t *testing.T, task structured.Task[X, Y], examples []structured.Example[X, Y], weights []float64) structured.Result {
	t.Helper()
	result, err := structured.Train(t.Context(), task, examples, structured.Options{Lambda: 0.05, Weights: weights, Passes: 100_000, Gap: 1e-4})
	if gap := result.Primal - result.Dual; err != nil || !result.Converged || !(-1e-9 <= gap && gap <= 1e-4) {
		t.Fatalf("the gap is %v after %d passes (%v)", gap, result.Passes, err)
	}
	return result
}

// With two classes and w = ±v/2, the problem is the plain hinge SVM on v, at C = 2/(λn), times λ/2.
func TestUnitWeightsGiveTheStandardProblem(t *testing.T) {
	examples := overlapping(200, 1)
	plain := train(t, twoClasses, examples, nil)
	if unit := train(t, twoClasses, examples, structured.ClassWeights(examples, []float64{1, 1})); !slices.Equal(unit.Weights, plain.Weights) {
		t.Errorf("unit weights give %v, and none %v", unit.Weights, plain.Weights)
	}
	var p svm.Problem
	for _, e := range examples {
		p.X.Append(e.X.Indices, []float32{float32(e.X.Values[0]), float32(e.X.Values[1]), 1})
		p.Labels = append(p.Labels, e.Y)
	}
	_, fits, err := svm.Train(t.Context(), &p, svm.Options{Solver: svm.HingeDual, C: 2 / (0.05 * 200), Epsilon: 1e-6, Bias: -1})
	if err != nil || !(math.Abs(fits[0].Objective*0.05/2-plain.Primal) < 2e-4) {
		t.Errorf("the objective is %v, and the hinge SVM's %v (%v)", plain.Primal, fits, err)
	}
}

func TestWeightsRaiseTheRareClassesRecall(t *testing.T) {
	examples := overlapping(300, 1)
	recall := func(weights ...float64) (share float64) {
		w := train(t, twoClasses, examples, structured.ClassWeights(examples, weights)).Weights
		for _, e := range overlapping(1000, 2) {
			share += float64(e.Y*twoClasses.Decode(w, e.X, nil)) / 100
		}
		return share
	}
	if plain, weighted := recall(1, 1), recall(0.5, 4.5); !(plain < 0.3 && weighted > 0.6) {
		t.Errorf("recall goes from %v to %v", plain, weighted)
	}
}

func TestChainFindsTheBestTagsAndClosesItsGap(t *testing.T) {
	random, task := rand.New(rand.NewPCG(1, 1)), structured.Chain{Tags: 3, Width: 5}
	var examples []structured.Example[[][]int32, []int]
	for range 12 {
		var e structured.Example[[][]int32, []int]
		for range 4 {
			e.X, e.Y = append(e.X, []int32{random.Int32N(5), random.Int32N(5)}), append(e.Y, random.IntN(3))
		}
		examples = append(examples, e)
	}
	train(t, task, examples, nil)

	w := make([]float64, task.Dimension())
	for i := range w {
		w[i] = random.NormFloat64()
	}
	for _, e := range examples {
		value := func(tags []int) float64 {
			sum := task.Loss(e.Y, tags)
			task.Features(e.X, tags, func(index int, value float64) { sum += w[index] * value })
			return sum
		}
		found := value(task.Decode(w, e.X, &e.Y))
		for n := range 81 {
			if tags := []int{n % 3, n / 3 % 3, n / 9 % 3, n / 27}; !(value(tags) <= found+1e-12) {
				t.Fatalf("%v beats what Decode found", tags)
			}
		}
	}
}
