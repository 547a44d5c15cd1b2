package cpu

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/kerneltest"
)

// The suite also compares each backend with its one-thread fork, to the bit.
func TestConformance(t *testing.T) {
	for _, set := range simd.Supported() {
		t.Run(set.String(), func(t *testing.T) { kerneltest.Run(t, newBackend(set, 3)) })
	}
}

func TestEnvironmentPicksTheInstructionSet(t *testing.T) {
	t.Setenv(simd.LevelVariable, "portable")
	if b, err := New(1); err != nil || b.Name() != "cpu (portable, 1 thread)" {
		t.Errorf("got %v, %v", b, err)
	}
	t.Setenv(simd.LevelVariable, "mmx")
	if _, err := New(1); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("the error should list what can run; got %v", err)
	}
}

// The two ways to keep products, and to have kept none, must not differ by a bit.
func TestAFrozenBlockGivesTheSameBits(t *testing.T) {
	for _, set := range simd.Supported() {
		b, block := newBackend(set, 2), randomBlock(true)
		want, frozen := forward(b, block), b.Frozen(false)
		for range meetings + 1 {
			if got := forward(frozen, block); !slices.Equal(got, want) {
				t.Errorf("%v: the frozen block differs", set)
			}
		}
	}
}

func TestInt8IsCloseAndAlikeOnEverySet(t *testing.T) {
	block := randomBlock(false)
	sets := simd.Supported()
	portable := newBackend(sets[len(sets)-1], 1)
	exact, want := forward(portable, block), forward(portable.Frozen(true), block)
	if !cmp.Equal(want, exact, cmpopts.EquateApprox(0, 0.02*float64(slices.Max(exact)))) {
		t.Error("int8 is far from float32")
	}
	for _, set := range sets {
		if got := forward(newBackend(set, 1).Frozen(true), block); !cmp.Equal(got, want, cmpopts.EquateApprox(1e-6, 1e-6)) {
			t.Errorf("%v differs from plain Go", set)
		}
	}
}

func randomBlock(gathered bool) (b kernels.Block) {
	const channels, filters, width = 45, 77, 3
	random := rand.New(rand.NewPCG(1, 1))
	uniform := func(n int, low float32) kernels.Buffer {
		values := make([]float32, n)
		for i := range values {
			values[i] = low + random.Float32()
		}
		return kernels.HostBuffer(values)
	}
	ragged := func(offsets ...int32) kernels.Ragged {
		return kernels.Ragged{Count: len(offsets) - 1, Rows: int(offsets[len(offsets)-1]), Offsets: kernels.HostBuffer(offsets)}
	}
	in, out := ragged(0, 1, 10, 200), ragged(0, 1, 8, 196)
	b.Conv = kernels.Conv{
		Slide: kernels.Slide{Window: kernels.Window{Width: width, Stride: 1}, In: in, Out: out}, Channels: channels, Filters: filters,
		X: uniform(in.Rows*channels, 0), Weights: uniform(width*channels*filters, -0.5), Bias: uniform(filters, -0.5),
	}
	b.Pool = kernels.Pool{Slide: kernels.Slide{Window: kernels.Window{Width: 1, Stride: 1}, In: out, Out: out}, Channels: filters}
	if ids := make([]int32, in.Rows); gathered {
		for i := range ids {
			ids[i] = random.Int32N(int32(in.Rows))
		}
		b.IDs = kernels.HostBuffer(ids)
	}
	return b
}

func forward(backend kernels.Backend, b kernels.Block) []float32 {
	y := make([]float32, b.Pool.Out.Rows*b.Pool.Channels)
	backend.(kernels.BlockFuser).Block(kernels.HostBuffer(y), kernels.Buffer{}, b)
	return y
}
