package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/valence-ml/valence/kernels"
)

func TestFunctionsAreCloseOverAllOfFloat32(t *testing.T) {
	infinity := float32(math.Inf(1))
	x := []float32{0, float32(math.Copysign(0, -1)), 1, -1, infinity, -infinity, float32(math.NaN()), math.MaxFloat32, math.SmallestNonzeroFloat32, 88.72, 88.73, -103}
	for random := rand.New(rand.NewPCG(1, 1)); len(x) < 30_001; {
		x = append(x, math.Float32frombits(random.Uint32()), 220*random.Float32()-110, 4*random.Float32()-2)
	}
	y := make([]float32, len(x))
	for f, exact := range map[kernels.Function]func(float64) float64{
		kernels.Tanh: math.Tanh, kernels.Exp: math.Exp, kernels.Log: math.Log, kernels.Sqrt: math.Sqrt,
		kernels.Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	} {
		for _, set := range accelerated() {
			set.Map(f, y, x)
			for i, got := range y {
				const fourUnits, smallestNormal = 0x1p-21, 0x1p-126
				want := float64(float32(exact(float64(x[i]))))
				near := !math.IsInf(want, 0) && math.Abs(float64(got)-want) <= fourUnits*math.Abs(want)+smallestNormal
				if !near && float64(got) != want && (!math.IsNaN(want) || !math.IsNaN(float64(got))) {
					t.Fatalf("%v: function %d of %v is %v, want %v", set, f, x[i], got, want)
				}
			}
		}
	}
}
