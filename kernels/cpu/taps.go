package cpu

import (
	"sync/atomic"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// Where a block's input repeats the rows of a table, each row is multiplied by
// every tap once. An output is then the sum of Width such products.

// sideBySide lays out the taps as one matrix with a row for each channel, each padded to whole vectors.
func (b *Backend) sideBySide(c kernels.Conv, place func(tap int) int) factor {
	stride := b.simd.Pad(c.Filters)
	all := takeMatrix(&b.transposed, c.Channels, c.Width*stride)
	clear(all.Data)
	for k := range c.Width {
		copyRows(all.From(0, place(k)*stride), matrixOf(c.Weights, c.Filters).From(k*c.Channels, 0), c.Channels, c.Filters)
	}
	return factor{matrix: all, depth: c.Channels, columns: all.Stride}
}

func inOrder(tap int) int { return tap }

// addTaps takes the products of each position of the pieces' spans.
func (j *convJob) addTaps(w *worker, y simd.Matrix, pieces []piece, products [][]float32) {
	row := 0
	for _, p := range pieces {
		if j.Stride == 1 {
			w.simd.SumDiagonals(y.From(row, 0), products[:p.span], w.simd.Pad(j.filters), j.Width, j.bias)
		}
		for t := 0; j.Stride > 1 && t < p.outputs; t++ {
			w.simd.SumDiagonals(y.From(row+t, 0), products[t*j.Stride:][:j.Width], w.simd.Pad(j.filters), j.Width, j.bias)
		}
		row, products = row+p.outputs, products[p.span:]
	}
}

// lookUp lists the products of each position of the pieces' spans.
func (j *convJob) lookUp(w *worker, pieces []piece, productsOf func(id int32) []float32) [][]float32 {
	w.rows = w.rows[:0]
	for _, p := range pieces {
		for position := -p.before; position < p.span-p.before; position++ {
			products := j.zeros
			if 0 <= position && position < p.inside {
				products = productsOf(j.ids[p.row+position])
			}
			w.rows = append(w.rows, products)
		}
	}
	return w.rows
}

// tapProducts suits a table of only the batch's rows, as in training.
type tapProducts struct {
	products simd.Matrix
	memory   scratch[float32]
}

func (t *tapProducts) multiplyAll(b *Backend, c kernels.Conv) method {
	rows, taps := len(floats(c.X))/c.Channels, b.sideBySide(c, inOrder)
	t.products = takeMatrix(&t.memory, rows, taps.columns)
	b.matMul(product{c: t.products, a: matrixOf(c.X, c.Channels), aStep: 1, b: taps}, rows)
	return t
}

func (t *tapProducts) convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece) {
	j.addTaps(w, y, pieces, j.lookUp(w, pieces, func(id int32) []float32 { return t.products.Row(int(id), t.products.Stride) }))
}

// A tapCache suits a large table that does not change, as in prediction. It keeps
// the products of the rows that it meets first, among which are soon all the frequent ones.
type tapCache struct {
	taps   factor
	kept   simd.Matrix
	used   atomic.Int64
	places []atomic.Int32 // by id: the row in kept plus one, or 0, or claimed
}

const (
	claimed = -1
	// tapCacheBytes holds 20,000 words of L3A. The memory is touched only as it fills.
	tapCacheBytes = 64 << 20
)

func newTapCache(b *Backend, c kernels.Conv) *tapCache {
	rows, taps := len(floats(c.X))/c.Channels, b.pack(new(scratch[float32]), b.sideBySide(c, inOrder))
	kept := simd.Aligned[float32](min(rows, tapCacheBytes/(4*taps.columns)) * taps.columns)
	return &tapCache{taps: taps, kept: simd.Matrix{Data: kept, Stride: taps.columns}, places: make([]atomic.Int32, rows)}
}

func (t *tapCache) convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece) {
	most, columns := 0, t.kept.Stride
	for _, p := range pieces {
		most += p.inside
	}
	fresh, missing := takeMatrix(&w.local, most, columns), w.members.take(most)[:0]
	products := j.lookUp(w, pieces, func(id int32) []float32 {
		if place := t.places[id].Load(); place > 0 {
			return t.kept.Row(int(place-1), columns)
		}
		missing = append(missing, id)
		return fresh.Row(len(missing)-1, columns)
	})
	p := product{c: fresh, a: j.x, aRows: missing, aStep: 1, b: t.taps}
	p.multiplyAll(w.simd)
	for i, id := range missing {
		t.keep(id, fresh.Row(i, columns))
	}
	j.addTaps(w, y, pieces, products)
}

func (t *tapCache) keep(id int32, products []float32) {
	if !t.places[id].CompareAndSwap(0, claimed) {
		return
	}
	if place := int(t.used.Add(1)); place*len(products) <= len(t.kept.Data) {
		copy(t.kept.Row(place-1, len(products)), products)
		t.places[id].Store(int32(place))
	}
}
