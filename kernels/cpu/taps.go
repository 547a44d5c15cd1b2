package cpu

import (
	"sync/atomic"

	"github.com/valence-ml/valence/internal/memory"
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

// A tapTable keeps the products of the rows that are worth it. Those of any other
// row are made when they are needed, and used while they are in cache.
type tapTable struct {
	taps   factor
	kept   simd.Matrix
	places []atomic.Int32 // by id: the row in kept plus one, or minus the times that it has been met
	learns bool           // whether kept fills as rows are met
	used   atomic.Int64

	memory, packed scratch[float32]
	repeated       scratch[int32]
	numbering      scratch[atomic.Int32]
}

const (
	// meetings keeps out the many rows that are met once or twice.
	meetings = 3
	// learntBytes holds 10,000 words of L3A. The memory is touched only as it fills.
	learntBytes = 32 << 20
)

func (t *tapTable) reset(b *Backend, c kernels.Conv) {
	t.taps, t.places = b.pack(&t.packed, b.sideBySide(c, inOrder)), t.numbering.take(len(floats(c.X))/c.Channels)
}

// keepRepeated suits a table of only the batch's rows, as in training. Two thirds of them occur once.
func (t *tapTable) keepRepeated(b *Backend, c kernels.Conv, ids []int32) method {
	t.reset(b, c)
	clear(t.places)
	counts := t.repeated.take(len(t.places))
	clear(counts)
	for _, id := range ids {
		counts[id]++
	}
	repeated := counts[:0]
	for id, count := range counts {
		if count > 1 {
			repeated = append(repeated, int32(id))
			t.places[id].Store(int32(len(repeated)))
		}
	}
	if t.kept = takeMatrix(&t.memory, len(repeated), t.taps.columns); len(repeated) > 0 {
		b.share(product{c: t.kept, a: matrixOf(c.X, c.Channels), aRows: repeated, aStep: 1, b: t.taps})
	}
	return t
}

// keepFirst suits a large table that does not change, as in prediction. The
// first rows that it meets again are soon all the frequent ones.
func (t *tapTable) keepFirst(b *Backend, c kernels.Conv) method {
	t.reset(b, c)
	columns := t.taps.columns
	t.kept, t.learns = simd.Matrix{Data: memory.Aligned[float32](min(len(t.places), learntBytes/(4*columns)) * columns), Stride: columns}, true
	return t
}

func (t *tapTable) convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece) {
	places, columns := w.places[:0], t.kept.Stride
	for _, p := range pieces { // nothing here waits for a place, so their cache misses overlap
		for _, id := range j.ids[p.row:][:p.inside] {
			places = append(places, t.places[id].Load())
		}
	}
	fresh, missing := takeMatrix(&w.local, len(places), columns), w.members.take(len(places))[:0]
	w.places, w.rows = places, w.rows[:0]
	for _, p := range pieces {
		for position := -p.before; position < p.span-p.before; position++ {
			products := j.zeros
			if 0 <= position && position < p.inside {
				if place := places[position]; place > 0 {
					products = t.kept.Row(int(place-1), columns)
				} else {
					products, missing = fresh.Row(len(missing), columns), append(missing, j.ids[p.row+position])
				}
			}
			w.rows = append(w.rows, products)
		}
		places = places[p.inside:]
	}
	p := product{c: fresh, a: j.x, aRows: missing, aStep: 1, b: t.taps}
	p.multiplyAll(w.simd)
	for i := 0; t.learns && i < len(missing); i++ {
		t.keep(missing[i], fresh.Row(i, columns))
	}
	j.addTaps(w, y, pieces, w.rows)
}

// keep counts a meeting with a row, and keeps its products at the last that it needs.
func (t *tapTable) keep(id int32, products []float32) {
	state := t.places[id].Load()
	if state > 0 || state == -meetings || !t.places[id].CompareAndSwap(state, state-1) || state-1 > -meetings {
		return
	}
	if place := int(t.used.Add(1)); place*len(products) <= len(t.kept.Data) {
		copy(t.kept.Row(place-1, len(products)), products)
		t.places[id].Store(int32(place))
	}
}
