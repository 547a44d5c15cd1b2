package ref_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/kerneltest"
	"github.com/valence-ml/valence/kernels/ref"
)

func TestFloat32AgreesWithFloat64(t *testing.T) { kerneltest.Run(t, ref.Backend[float32]{}) }

func TestSparseStepsEqualDenseOnes(t *testing.T) {
	const rows, steps = 6, 60
	backend := ref.Backend[float64]{}
	zeros := func() kernels.Buffer { return kernels.HostBuffer(make([]float64, rows)) }
	for _, rule := range []kernels.Rule{kernels.SGD, kernels.AdaGrad, kernels.AdaDelta} {
		var results [2][]float64
		for i, sparse := range []bool{false, true} {
			u := kernels.Update{
				Optimiser: kernels.Optimiser{Rule: rule, Rate: 1, Epsilon: 1e-6, Decay1: 0.95, Averaging: 0.9},
				Weights:   kernels.HostBuffer([]float64{1, 2, 3, 4, 5, 6}), Columns: 1,
				First: zeros(), Second: zeros(), Average: zeros(),
			}
			if sparse {
				u.LastStep = kernels.HostBuffer(make([]int32, rows))
			}
			random := rand.New(rand.NewPCG(1, 1))
			for range steps {
				row, gradient := random.IntN(rows-1), random.NormFloat64()
				u.Step, u.Gradient = u.Step+1, zeros()
				kernels.View[float64](u.Gradient)[row] = gradient
				if sparse {
					u.Rows, u.Gradient = kernels.HostBuffer([]int32{int32(row)}), kernels.HostBuffer([]float64{gradient})
				}
				backend.Update(u)
			}
			averaged := zeros()
			backend.Averaged(averaged, u)
			results[i] = append(kernels.View[float64](averaged), kernels.View[float64](u.Weights)...)
		}
		if diff := cmp.Diff(results[0], results[1], cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("rule %d (-dense +sparse):\n%s", rule, diff)
		}
		if untouched := results[1][rows-1]; !(math.Abs(untouched-6) < 1e-12) {
			t.Errorf("rule %d: an untouched weight of 6 averages %v", rule, untouched)
		}
	}
}
