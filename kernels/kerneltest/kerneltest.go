// Package kerneltest holds a backend to the reference. One table of cases gives
// the conformance tests and the benchmarks:
//
//	func TestConformance(t *testing.T) { kerneltest.Run(t, mybackend.New()) }
package kerneltest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
)

// Tolerance is how far a float32 result may be from the float64 reference, as a
// share of the largest value in its buffer.
const Tolerance = 2e-5

// A TF32 backend gets operands that it need not round, so that a wrong index
// still shows. What is left is that tensor cores truncate as they add.
const toleranceTF32 = 1e-4

// A testCase makes its operands in a workspace and returns the call to test.
type testCase struct {
	name  string
	setUp func(w *workspace) (call func())
}

func (c testCase) hasProducts() bool {
	operation, _, _ := strings.Cut(c.name, "/")
	return slices.Contains([]string{"MatMul", "Conv", "Block", "GatheredBlock"}, operation)
}

// Run checks every operation against the float64 reference, on odd shapes and on
// aligned and unaligned buffers. It also checks that inputs are left alone, that
// nothing is written outside an output, and that a second run gives the same bits.
func Run(t *testing.T, backend kernels.Backend) {
	t.Helper()
	fork := backend.Fork()
	for _, c := range slices.Concat(queueCases(), elementwiseCases(), denseCases(), slidingCases(), learningCases()) {
		t.Run(c.name, func(t *testing.T) {
			tolerance, short := Tolerance, backend.Traits().TF32 && c.hasProducts()
			if short {
				tolerance = toleranceTF32
			}
			want := execute(t, c, workspace{Backend: ref.Backend[float64]{}, short: short})
			aligned := execute(t, c, workspace{Backend: backend, short: short})
			compare(t, aligned, want, tolerance)
			compare(t, execute(t, c, workspace{Backend: fork, short: short}), aligned, 0)
			compare(t, execute(t, c, workspace{Backend: backend, short: short, skew: 1}), want, tolerance)
		})
	}
}

// execute returns the contents of each of the case's buffers after its call.
func execute(t *testing.T, c testCase, w workspace) [][]float64 {
	t.Helper()
	defer w.free()
	c.setUp(w.seeded())()
	contents, err := w.contents()
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func compare(t *testing.T, got, want [][]float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if err := agree(got[i], want[i], tolerance); err != nil {
			t.Fatalf("buffer %d: %v", i, err)
		}
	}
}

// agree accepts a NaN only where the reference has one, which is where a case put it.
func agree(got, want []float64, tolerance float64) error {
	scale := 0.0
	for _, value := range want {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			scale = max(scale, math.Abs(value))
		}
	}
	for i := range want {
		same := got[i] == want[i] || math.Abs(got[i]-want[i]) <= tolerance*scale
		if !same && (!math.IsNaN(want[i]) || !math.IsNaN(got[i])) {
			return fmt.Errorf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
	return nil
}
