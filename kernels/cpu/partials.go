package cpu

import (
	"math"
	"math/bits"

	"github.com/valence-ml/valence/internal/simd"
)

// partials holds the gradients of a layer's weights and then of its bias, a row for
// each part of a batch. The batch alone decides the parts, so the sum's bits
// do not depend on the threads that take them.
type partials struct {
	simd.Matrix
	count, weights, filters int
}

const mostParts = 16

// takePartials balances the work that parts make, of clearing and adding them, against the threads that they can occupy.
func (b *Backend) takePartials(terms, weights, filters int) partials {
	count := min(1<<bits.Len(uint(math.Sqrt(float64(terms))/7)), mostParts)
	return partials{takeMatrix(&b.partials, count, weights+b.simd.Pad(filters)), count, weights, filters}
}

// start zeroes a part.
func (p *partials) start(part int) (weights, bias []float32) {
	row := p.Row(part, p.weights+p.filters)
	clear(row)
	return row[:p.weights], row[p.weights:]
}

// sum adds up the parts' elements from offset on.
func (p *partials) sum(w *worker, sums []float32, offset int) {
	clear(sums)
	w.addRows(sums, p.From(0, offset), p.count)
}
