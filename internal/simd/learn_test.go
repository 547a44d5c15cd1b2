package simd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/valence-ml/valence/internal/memory"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The other routines are tested through the CPU backend's conformance suite.
func TestLearnAgreesWithItsPlainForm(t *testing.T) {
	for _, shape := range [][2]int{{1, 16}, {5, 64}, {LessonInputs, 304}} {
		inputs, width := shape[0], shape[1]
		learn := func(set Set) []float32 {
			const rows = 9 // so few that some repeat
			random, both := rand.New(rand.NewPCG(1, 1)), make([]float32, 2*rows*(width+16))
			for i := range both {
				both[i] = float32(random.NormFloat64() / 2)
			}
			lesson, in := &memory.Aligned[Lesson](1)[0], Matrix{both, width + 16}
			for i := range lesson.Inputs {
				lesson.Inputs[i] = random.Int32N(rows)
			}
			for j := range LessonOutputs {
				lesson.Outputs[j] = random.Int32N(rows)
				lesson.Teach(j, float32(j%2), 0.02*float32(j%3))
			}
			set.Learn(lesson, in, in.From(rows, 0), inputs, width)
			return slices.Concat(both, lesson.Scores[inputs-1][:LessonOutputs], []float32{float32(lesson.Loss(inputs))})
		}
		for _, set := range accelerated() {
			if diff := cmp.Diff(learn(Set{}), learn(set), cmpopts.EquateApprox(1e-5, 3e-5)); diff != "" {
				t.Errorf("%v, %d inputs of width %d:\n%s", set, inputs, width, diff)
			}
		}
	}
}
