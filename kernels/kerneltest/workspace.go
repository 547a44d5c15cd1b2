package kerneltest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence/kernels"
)

// guardByte fills the memory round each buffer. As a float it is NaN, so a
// stray read shows in the results, and a stray write in the guard.
const guardByte = 0xff

// unwritten is what an output holds before the call.
const unwritten = 12345

// A workspace makes the same operands on any backend.
type workspace struct {
	kernels.Backend
	random  *rand.Rand
	skew    int  // elements by which buffers miss their alignment
	short   bool // whether floats have only TF32's 10 bits of fraction
	buffers []guarded
}

type guarded struct {
	whole       kernels.Buffer
	start, size int
	decode      func(kernels.Buffer) []float64 // nil if the contents are the backend's own affair
}

func (w *workspace) seeded() *workspace {
	w.random = rand.New(rand.NewPCG(1, 2))
	return w
}

func (w *workspace) free() {
	for _, b := range w.buffers {
		w.Free(b.whole)
	}
}

func place[T kernels.Element](w *workspace, values []T) kernels.Buffer {
	data := kernels.Bytes(values)
	start := 4*kernels.Alignment + w.skew*len(data)/len(values)
	guard := bytes.Repeat([]byte{guardByte}, start)
	whole := w.Alloc(len(data) + 2*start)
	w.Upload(whole, slices.Concat(guard, data, guard))
	decode := func(b kernels.Buffer) []float64 { return convert[float64](kernels.View[T](b)) }
	w.buffers = append(w.buffers, guarded{whole, start, len(data), decode})
	return whole.Span(start, len(data))
}

func convert[To, From kernels.Element](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

func (w *workspace) floats(values ...float64) kernels.Buffer {
	rounded := convert[float32](values)
	for i := 0; w.short && i < len(rounded); i++ {
		rounded[i] = math.Float32frombits(math.Float32bits(rounded[i]) &^ (1<<13 - 1))
	}
	if w.Float() == kernels.Float32 {
		return place(w, rounded)
	}
	return place(w, convert[float64](rounded))
}

func (w *workspace) ints(values ...int32) kernels.Buffer { return place(w, values) }

func generate[T any](n int, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

func (w *workspace) uniform(n int, low, high float64) kernels.Buffer {
	return w.floats(generate(n, func() float64 { return low + (high-low)*w.random.Float64() })...)
}

func (w *workspace) signed(n int) kernels.Buffer { return w.uniform(n, -1, 1) }

// coarse values multiply and add without rounding, so every backend meets the
// same maxima, and many ties.
func (w *workspace) coarse(n int) kernels.Buffer {
	return w.floats(generate(n, func() float64 { return float64(w.random.IntN(9)-4) / 4 })...)
}

func (w *workspace) indices(n, limit int) []int32 {
	return generate(n, func() int32 { return w.random.Int32N(int32(limit)) })
}

func (w *workspace) output(n int) kernels.Buffer {
	return w.floats(slices.Repeat([]float64{unwritten}, n)...)
}

func (w *workspace) intOutput(n int) kernels.Buffer {
	return w.ints(slices.Repeat([]int32{unwritten}, n)...)
}

// private marks the newest buffer as one whose contents are not compared.
func (w *workspace) private(newest kernels.Buffer) kernels.Buffer {
	w.buffers[len(w.buffers)-1].decode = nil
	return newest
}

func (w *workspace) groups(ids []int32, count int) kernels.Groups {
	starts, members := make([]int32, count+1), make([]int32, len(ids))
	kernels.Invert(starts, members, ids)
	return kernels.Groups{Starts: w.ints(starts...), Members: w.ints(members...)}
}

func (w *workspace) ragged(lengths []int) kernels.Ragged {
	offsets := make([]int32, len(lengths)+1)
	for i, length := range lengths {
		offsets[i+1] = offsets[i] + int32(length)
	}
	return kernels.Ragged{Count: len(lengths), Rows: int(offsets[len(lengths)]), Offsets: w.ints(offsets...)}
}

// slide also returns the lengths of the outputs.
func (w *workspace) slide(window kernels.Window, lengths []int) (kernels.Slide, []int) {
	outputs := make([]int, len(lengths))
	for i, length := range lengths {
		outputs[i] = window.Outputs(length)
	}
	return kernels.Slide{Window: window, In: w.ragged(lengths), Out: w.ragged(outputs)}, outputs
}

func (w *workspace) contents() ([][]float64, error) {
	var all [][]float64
	for i, b := range w.buffers {
		whole := make([]float64, b.whole.Size/8+1) // aligned for any element
		data := kernels.Bytes(whole)[:b.whole.Size]
		if err := w.Download(data, b.whole); err != nil {
			return nil, err
		}
		guards := slices.Concat(data[:b.start], data[b.start+b.size:])
		if bytes.Count(guards, []byte{guardByte}) != len(guards) {
			return nil, fmt.Errorf("buffer %d: written outside its bounds", i)
		}
		if b.decode != nil {
			all = append(all, b.decode(kernels.HostBuffer(data).Span(b.start, b.size)))
		}
	}
	return all, nil
}
