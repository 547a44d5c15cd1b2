package ref

import (
	"iter"
	"math"

	"github.com/valence-ml/valence/kernels"
)

// A placement is one position of a window. It gives output row out, and covers
// positions [first, end) of the sequence that begins at input row base.
type placement struct{ out, base, start, first, end int }

func placements(s kernels.Slide) iter.Seq[placement] {
	return func(yield func(placement) bool) {
		in, out := kernels.View[int32](s.In.Offsets), kernels.View[int32](s.Out.Offsets)
		for i := range s.In.Count {
			for t := range int(out[i+1] - out[i]) {
				first, end := s.Span(t, int(in[i+1]-in[i]))
				if !yield(placement{int(out[i]) + t, int(in[i]), s.Start(t), first, end}) {
					return
				}
			}
		}
	}
}

// eachTap pairs every row of x with its places in windows, which has one row for each output.
func eachTap[T float32 | float64](c kernels.Conv, windows, x kernels.Buffer, visit func(tap, row []T)) {
	taps, rows := rowsOf[T](windows, c.Channels), rowsOf[T](x, c.Channels)
	for p := range placements(c.Slide) {
		for position := p.first; position < p.end; position++ {
			visit(taps.row(p.out*c.Width+position-p.start), rows.row(p.base+position))
		}
	}
}

// unfold writes out each output's window as a row, which turns c into a matrix product.
func unfold[T float32 | float64](c kernels.Conv) kernels.Buffer {
	windows := kernels.HostBuffer(make([]T, c.Out.Rows*c.Width*c.Channels))
	eachTap(c, windows, c.X, func(tap, row []T) { copy(tap, row) })
	return windows
}

// Conv implements [kernels.Sliding].
func (b Backend[T]) Conv(y kernels.Buffer, c kernels.Conv) {
	b.MatMul(kernels.MatMul{
		C: y, A: unfold[T](c), B: c.Weights, Bias: c.Bias,
		M: c.Out.Rows, N: c.Filters, K: c.Width * c.Channels,
	})
}

// ConvBackward implements [kernels.Sliding].
func (b Backend[T]) ConvBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv) {
	windows, depth := unfold[T](c), c.Width*c.Channels
	b.SumRows(d.Bias, dy, c.Filters)
	b.MatMul(kernels.MatMul{C: d.Weights, A: windows, B: dy, M: depth, N: c.Filters, K: c.Out.Rows, TransposeA: true})
	if !d.X.Present() {
		return
	}
	b.MatMul(kernels.MatMul{C: windows, A: dy, B: c.Weights, M: c.Out.Rows, N: depth, K: c.Filters, TransposeB: true})
	b.Clear(d.X)
	eachTap(c, windows, d.X, func(tap, row []T) { addTo(row, tap) })
}

// MaxPool implements [kernels.Sliding].
func (Backend[T]) MaxPool(y, winners, x kernels.Buffer, pool kernels.Pool) {
	out, positions, in := rowsOf[T](y, pool.Channels), rowsOf[int32](winners, pool.Channels), rowsOf[T](x, pool.Channels)
	for p := range placements(pool.Slide) {
		best, winner := out.row(p.out), positions.row(p.out)
		for position := p.first; position < p.end; position++ {
			for c, value := range in.row(p.base + position) {
				if position == p.first || value > best[c] || math.IsNaN(float64(value)) {
					best[c], winner[c] = value, int32(position)
				}
			}
		}
	}
}

// MaxPoolBackward implements [kernels.Sliding].
func (b Backend[T]) MaxPoolBackward(dx, dy, winners kernels.Buffer, pool kernels.Pool) {
	b.Clear(dx)
	out, gradients := rowsOf[T](dx, pool.Channels), rowsOf[T](dy, pool.Channels)
	for p := range placements(pool.Slide) {
		for c, winner := range rowsOf[int32](winners, pool.Channels).row(p.out) {
			out.row(p.base + int(winner))[c] += gradients.row(p.out)[c]
		}
	}
}
