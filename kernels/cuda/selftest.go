package cuda

import (
	"fmt"
	"math"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cpu"
)

// selfTest guards against a driver or a card on which the kernels go wrong. It
// runs three times, so that the launches are tried one by one and as a graph.
func selfTest(b *Backend) error {
	host, err := cpu.New(1)
	if err != nil {
		return err
	}
	want, _ := probe(host) // the CPU cannot fail
	for range 3 {
		got, err := probe(b)
		if err != nil {
			return err
		}
		for i := range want {
			if !(math.Abs(float64(got[i]-want[i])) <= 1e-4*(1+math.Abs(float64(want[i])))) {
				return fmt.Errorf("it fails the self-test: value %d is %v, and %v on the CPU", i, got[i], want[i])
			}
		}
	}
	return nil
}

// probe takes a layer forward and backward, and then a softmax, dropout and an
// optimiser step. Its numbers are so short that TF32 has nothing to round.
func probe(b interface {
	kernels.Backend
	kernels.BlockFuser
},
) ([]float32, error) {
	const words, channels, filters, width = 5, 20, 12, 3
	memory := b.Alloc(1 << 16)
	defer b.Free(memory)
	used := 0
	take := func(n int) kernels.Buffer {
		used += ceilDiv(n, 16) * 16 * 4
		return memory.Span(used-ceilDiv(n, 16)*16*4, 4*n)
	}
	ints := func(values ...int32) kernels.Buffer {
		buffer := take(len(values))
		b.Upload(buffer, kernels.Bytes(values))
		return buffer
	}
	floats := func(n int) kernels.Buffer {
		values := make([]int32, n)
		for i := range values {
			values[i] = int32(math.Float32bits(float32(int(kernels.Scramble(uint64(used+i))%9)-4) / 8))
		}
		return ints(values...)
	}

	ids, starts, members := []int32{4, 0, 2, 2, 1, 4, 0}, make([]int32, words+1), make([]int32, 7)
	kernels.Invert(starts, members, ids)
	in, convolved, pooled := kernels.Ragged{Count: 2, Rows: 7, Offsets: ints(0, 1, 7)},
		kernels.Ragged{Count: 2, Rows: 11, Offsets: ints(0, 3, 11)}, kernels.Ragged{Count: 2, Rows: 2, Offsets: ints(0, 1, 2)}
	block := kernels.Block{
		Conv: kernels.Conv{
			Slide:    kernels.Slide{Window: kernels.Window{Width: width, Stride: 1, Padding: width - 1}, In: in, Out: convolved},
			Channels: channels, Filters: filters, X: floats(words * channels), Weights: floats(width * channels * filters), Bias: floats(filters),
		},
		Pool: kernels.Pool{Slide: kernels.Slide{Window: kernels.Global, In: convolved, Out: pooled}, Channels: filters}, IDs: ints(ids...),
	}
	groups, dy, winners := kernels.Groups{Starts: ints(starts...), Members: ints(members...)}, floats(2*filters), take(2*filters)

	resultsStart := used
	y, probabilities, bias := take(2*filters), take(2*filters), floats(filters)
	d := kernels.ConvGradients{X: take(words * channels), Weights: take(width * channels * filters), Bias: take(filters)}
	b.Block(y, winners, block)
	b.BlockBackward(d, dy, winners, groups, block)
	b.Softmax(probabilities, y, filters)
	b.Dropout(probabilities, probabilities, kernels.Dropout{Rate: 0.25, Seed: kernels.Scramble(1)})
	b.Update(kernels.Update{Optimiser: kernels.Optimiser{Rule: kernels.SGD, Rate: 0.5}, Step: 1, Weights: bias, Gradient: d.Bias})

	results := make([]float32, (used-resultsStart)/4)
	return results, b.Download(kernels.Bytes(results), memory.Span(resultsStart, used-resultsStart))
}
