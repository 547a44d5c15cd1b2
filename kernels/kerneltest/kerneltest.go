// Package kerneltest holds a backend to the reference. One table of cases gives
// the conformance tests and the benchmarks:
//
//	func TestConformance(t *testing.T) { kerneltest.Run(t, mybackend.New()) }
package kerneltest

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
)

// Tolerance is how far a float32 result may be from the float64 reference, as a
// share of the largest value in its buffer.
const Tolerance = 2e-5

// A testCase makes its operands in a workspace and returns the call to test.
type testCase struct {
	name  string
	setUp func(w *workspace) (call func())
	flops int // of the plain definition, in a benchmark
}

// Run checks every operation against the float64 reference, on odd shapes and on
// aligned and unaligned buffers. It also checks that inputs are left alone, that
// nothing is written outside an output, and that a second run gives the same bits.
func Run(t *testing.T, backend kernels.Backend) {
	t.Helper()
	for _, c := range slices.Concat(queueCases(), elementwiseCases(), denseCases(), slidingCases(), learningCases()) {
		t.Run(c.name, func(t *testing.T) {
			want := execute(t, c, ref.Backend[float64]{}, 0)
			aligned := execute(t, c, backend, 0)
			compare(t, aligned, want, Tolerance)
			compare(t, execute(t, c, backend.Fork(), 0), aligned, 0)
			compare(t, execute(t, c, backend, 1), want, Tolerance)
		})
	}
}

// Benchmark times the operations at the network's shapes. GFLOP/s counts the
// arithmetic of the plain definition, so skipping work can exceed the hardware's peak.
func Benchmark(b *testing.B, backend kernels.Backend) {
	b.Helper()
	for _, c := range benchmarkCases() {
		b.Run(c.name, func(b *testing.B) {
			w := newWorkspace(backend, 0)
			defer w.free()
			call := c.setUp(w)
			for b.Loop() {
				call()
				if err := backend.Sync(); err != nil {
					b.Fatal(err)
				}
			}
			if c.flops > 0 {
				b.ReportMetric(float64(c.flops)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			}
		})
	}
}

// execute returns the contents of each of the case's buffers after its call.
func execute(t *testing.T, c testCase, backend kernels.Backend, skew int) [][]float64 {
	t.Helper()
	w := newWorkspace(backend, skew)
	defer w.free()
	c.setUp(w)()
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
