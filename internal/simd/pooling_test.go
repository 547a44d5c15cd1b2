package simd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/valence-ml/valence/kernels"
)

func TestPoolingMatchesItsPlainFormForAnyWindow(t *testing.T) {
	for seed := range uint64(500) {
		run := func(set Set) *Pooling {
			random := rand.New(rand.NewPCG(seed, 1))
			width := 1 + random.IntN(6)
			p := &Pooling{
				Window: kernels.Window{Width: width, Stride: 1 + random.IntN(6), Padding: random.IntN(width)},
				Length: 1 + random.IntN(20), Columns: 1 + random.IntN(90), Rectify: seed%2 == 0,
			}
			p.X = Matrix{make([]float32, p.Length*(p.Columns+3)), p.Columns + 3}
			for i := range p.X.Data {
				p.X.Data[i] = float32(random.IntN(7) - 4) // with many ties
			}
			p.Y, p.Winners = make([]float32, p.Outputs(p.Length)*p.Columns), make([]int32, p.Outputs(p.Length)*p.Columns)
			set.MaxPool(p)
			set.Unpool(p)
			return p
		}
		want := run(Set{})
		for _, set := range accelerated() {
			if got := run(set); !slices.Equal(got.Y, want.Y) || !slices.Equal(got.Winners, want.Winners) || !slices.Equal(got.X.Data, want.X.Data) {
				t.Fatalf("%v differs for %v on %d rows of %d", set, got.Window, got.Length, got.Columns)
			}
		}
	}
}
