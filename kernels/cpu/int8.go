package cpu

import (
	"math"

	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// quantised is the direct method in bytes. Each filter has a scale, and so has each
// piece of input, so that a sequence's result still does not depend on its batch.
type quantised struct {
	weights []byte // each panel in turn
	scales  []float32
	panels  simd.Panels
	depth   int
}

func newQuantised(set simd.Set, c kernels.Conv) *quantised {
	rows, columns := c.Width*c.Channels, set.Pad(c.Filters)
	q := &quantised{scales: make([]float32, c.Filters), panels: set.BytePanels(columns), depth: ceilDiv(rows, simd.ByteGroup) * simd.ByteGroup}
	q.weights = memory.Aligned[byte](q.depth * columns)
	filters := simd.Matrix{Data: make([]float32, c.Filters*q.depth), Stride: q.depth}
	set.Transpose(filters, matrixOf(c.Weights, c.Filters), rows, c.Filters)
	for i := range q.panels.Count {
		panel := q.panels.At(i)
		for f := panel.Start; f < min(panel.Start+panel.Width, c.Filters); f++ {
			filter := filters.Row(f, q.depth)
			q.scales[f] = roundFilter(filter)
			for k, weight := range filter {
				q.weights[panel.Start*q.depth+simd.ByteIndex(k, f-panel.Start, panel.Width)] = byte(int8(weight))
			}
		}
	}
	return q
}

// roundFilter replaces weights by the largest integers that a ByteProduct takes, and returns their scale.
func roundFilter(filter []float32) (scale float32) {
	for _, weight := range filter {
		scale = max(scale, weight/math.MaxInt8, -weight/math.MaxInt8)
	}
	// Rounding adds at most a half to each of the terms of a sum.
	if scale = max(scale, largestGroupSum(filter)/(simd.ByteGroupSum-simd.ByteGroup/4)); scale > 0 {
		for k, weight := range filter {
			filter[k] = float32(math.RoundToEven(float64(weight / scale)))
		}
	}
	return scale
}

func largestGroupSum(filter []float32) (largest float32) {
	for start := 0; start < len(filter); start += simd.ByteGroup {
		var positive, negative [2]float32
		for k, weight := range filter[start:][:simd.ByteGroup] {
			positive[k/2%2] += max(weight, 0)
			negative[k/2%2] += max(-weight, 0)
		}
		largest = max(largest, positive[0], positive[1], negative[0], negative[1])
	}
	return largest
}

func (q *quantised) convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece) {
	windows, positions := j.windows(w, pieces)
	for len(windows)%simd.ByteTileRows != 0 { // y has rows to spare
		windows = append(windows, 0)
	}
	channels := j.x.Stride
	x, scales := w.bytes.take(positions*channels+simd.ByteGroup), w.local.take(len(pieces))
	clear(x)
	rest := x
	for i, p := range pieces {
		inside := j.x.Row(p.row, p.inside*channels)
		const tiny = 1e-30 // whose inverse is still finite
		scales[i] = max(w.simd.Largest(inside)/simd.LargestByte, tiny)
		w.simd.Quantise(rest[p.before*channels:], inside, 1/scales[i])
		rest = rest[p.span*channels:]
	}

	clear(y.Row(0, len(windows)*y.Stride))
	for i := range q.panels.Count {
		panel := q.panels.At(i)
		w.simd.ByteProduct(simd.ByteProduct{
			C: y.From(0, panel.Start), A: x, ARows: windows, AStride: channels,
			B: q.weights[panel.Start*q.depth:], Depth: q.depth, Width: panel.Width,
		})
	}
	for i, p := range pieces {
		w.simd.Dequantise(y, p.outputs, scales[i], q.scales, j.bias)
		y = y.From(p.outputs, 0)
	}
}
