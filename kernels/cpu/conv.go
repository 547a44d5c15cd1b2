package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// Conv implements [kernels.Sliding].
func (b *Backend) Conv(y kernels.Buffer, c kernels.Conv) {
	b.convolve(convJob{y: matrixOf(y, c.Filters)}, c)
}

// Block pools each task's convolution while it is in cache, so it is never written out.
func (b *Backend) Block(y, winners kernels.Buffer, block kernels.Block) {
	j := convJob{pool: poolingOf(block.Pool, y, winners), ids: ints(block.IDs)}
	j.pool.rectify = true
	b.convolve(j, block.Conv)
}

func (b *Backend) convolve(j convJob, c kernels.Conv) {
	j.slide, j.filters, j.bias = slideOf(c.Slide), c.Filters, floats(c.Bias)
	if j.ids != nil {
		j.x = b.tapProducts(c)
	} else {
		j.x = matrixOf(c.X, c.Channels)
		weights := factor{matrix: matrixOf(c.Weights, c.Filters), depth: c.Width * c.Channels, columns: c.Filters}
		j.weights = b.prepare(weights, c.Out.Rows)
	}
	run(b, c.Out.Rows, taskRows, j)
}

// tapProducts multiplies each row u of c.X by each tap k, into row u·Width+k.
func (b *Backend) tapProducts(c kernels.Conv) simd.Matrix {
	rows, stride := len(floats(c.X))/c.Channels, b.simd.Pad(c.Filters)
	products := takeMatrix(&b.products, rows, c.Width*stride)
	for k := range c.Width {
		tap := matrixOf(c.Weights, c.Filters).From(k*c.Channels, 0)
		b.matMul(product{
			c: products.From(0, k*stride), a: matrixOf(c.X, c.Channels), aStep: 1,
			b: factor{matrix: tap, depth: c.Channels, columns: c.Filters},
		}, rows)
	}
	return simd.Matrix{Data: products.Data, Stride: stride}
}

// convJob convolves into y, or into pool if y is empty.
type convJob struct {
	slide
	filters int
	x       simd.Matrix // with ids, the tap products
	ids     []int32
	weights factor
	bias    []float32
	y       simd.Matrix
	pool    pooling
}

func (j *convJob) do(w *worker, first, end int) {
	if first, end = j.starting(first, end); first == end {
		return
	}
	firstRow, rows := int(j.out[first]), int(j.out[end]-j.out[first])
	var y simd.Matrix
	if j.y.Data != nil {
		y = j.y.From(firstRow, 0)
	} else {
		y = takeMatrix(&w.output, rows, j.filters)
	}
	if j.ids != nil {
		j.addTaps(w, y, first, end, rows)
	} else {
		j.multiplyWindows(w, y, first, end, rows)
	}
	for i := first; i < end && j.y.Data == nil; i++ {
		j.pool.forward(w, i, y.From(int(j.out[i])-firstRow, 0).Data)
	}
}

// multiplyWindows is a matrix product whose rows overlap: with channels last, a
// window is one slice of the padded input.
func (j *convJob) multiplyWindows(w *worker, y simd.Matrix, first, end, rows int) {
	total := 0
	for i := first; i < end; i++ {
		total += j.padded(i)
	}
	channels := j.x.Stride
	x, windows := takeMatrix(&w.input, total, channels), w.members.take(rows)[:0]
	for i, base := first, 0; i < end; i++ {
		row, length := j.inputs(i)
		_, outputs := j.outputs(i)
		for t := range outputs {
			windows = append(windows, int32(base+t*j.Stride))
		}
		padded := x.Row(base, j.padded(i)*channels)
		before := j.Padding * channels
		clear(padded[:before])
		clear(padded[before+copy(padded[before:], j.x.Row(row, length*channels)):])
		base += j.padded(i)
	}
	p := product{c: y, a: x, aRows: windows, aStep: 1, b: j.weights, bias: j.bias}
	for panel := range p.b.panels.Count {
		p.multiply(w.simd, panel, 0, rows)
	}
}

// addTaps makes each output from the products of its window's tokens.
func (j *convJob) addTaps(w *worker, y simd.Matrix, first, end, rows int) {
	starts, members := w.starts.take(rows + 1)[:0], w.members.take(rows * j.Width)[:0]
	for i := first; i < end; i++ {
		row, length := j.inputs(i)
		_, outputs := j.outputs(i)
		for t := range outputs {
			starts = append(starts, int32(len(members)))
			from, to := j.Span(t, length)
			tap := int32(from - j.Start(t))
			for k, id := range j.ids[row+from : row+to] {
				members = append(members, id*int32(j.Width)+tap+int32(k))
			}
		}
	}
	w.simd.SumRows(y, j.x, j.filters, append(starts, int32(len(members))), members, j.bias)
}
