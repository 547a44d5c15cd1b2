package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// Conv implements [kernels.Sliding].
func (b *Backend) Conv(y kernels.Buffer, c kernels.Conv) {
	b.convolve(convJob{method: b.prepared.floats(b, c), y: matrixOf(y, c.Filters)}, c)
}

// Block pools each task's convolution while it is in cache, so it is never written out.
func (b *Backend) Block(y, winners kernels.Buffer, block kernels.Block) {
	j := convJob{pool: poolingOf(block.Pool, y, winners), ids: ints(block.IDs)}
	switch j.pool.rectify = true; {
	case b.frozen != nil:
		j.method = b.frozen.method(b, block)
	case j.ids != nil:
		j.method = b.prepared.taps.keepRepeated(b, block.Conv, j.ids)
	default:
		j.method = b.prepared.floats(b, block.Conv)
	}
	b.convolve(j, block.Conv)
}

func (b *Backend) convolve(j convJob, c kernels.Conv) {
	j.slide, j.filters, j.bias, j.x = slideOf(c.Slide), c.Filters, floats(c.Bias), matrixOf(c.X, c.Channels)
	j.zeros = b.zeros.take(max(c.Channels, c.Width*b.simd.Pad(c.Filters)))
	b.count(2*(taskRows+pieceRows) + c.Width)
	run(b, c.Out.Rows, taskRows, j)
}

// A method is one way to convolve, and the weights in the form that it needs.
// Which one runs depends on a layer's shape and never on the batch, or a sequence's bits would.
type method interface {
	// convolve writes the pieces' outputs to consecutive rows of y. Goroutines may call it at once.
	convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece)
}

// methods is the memory in which they are prepared.
type methods struct {
	direct   direct
	winograd winograd
	taps     tapTable
}

func (m *methods) floats(b *Backend, c kernels.Conv) method {
	if suitsWinograd(c) {
		return m.winograd.prepare(b, c)
	}
	return m.direct.prepare(b, c)
}

// A piece is consecutive outputs of a sequence, and the span of positions that their windows cover.
type piece struct {
	outputs, span  int
	before, inside int // positions before the sequence starts, and in it
	row            int // of the first one inside
}

// pieceRows is the most outputs in a piece, so that a long sequence is also done in cache.
// Every size of Winograd's tiles divides it.
const pieceRows = 60

// convJob convolves into y, or into pool if y is empty.
type convJob struct {
	slide
	method      method
	filters     int
	x           simd.Matrix
	ids         []int32
	bias, zeros []float32
	y           simd.Matrix
	pool        pooling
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
		y = takeMatrix(&w.output, rows+simd.ByteTileRows, w.simd.Pad(j.filters))
	}
	pieces, done, cut := w.pieces[:0], 0, 0
	for i := first; i < end; i++ {
		_, outputs := j.outputs(i)
		for t := 0; t < outputs; t += pieceRows {
			pieces = append(pieces, j.piece(i, t, min(pieceRows, outputs-t)))
			if cut += pieces[len(pieces)-1].outputs; cut == rows || cut-done >= taskRows && rows-cut >= pieceRows {
				j.method.convolve(w, j, y.From(done, 0), pieces)
				pieces, done = pieces[:0], cut
			}
		}
	}
	w.pieces = pieces
	for i := first; i < end && j.y.Data == nil; i++ {
		j.pool.forward(w, i, y.From(int(j.out[i])-firstRow, 0))
	}
}

func (j *convJob) piece(i, first, outputs int) piece {
	row, length := j.inputs(i)
	start, span := j.Start(first), (outputs-1)*j.Stride+j.Width
	from := max(start, 0)
	return piece{outputs: outputs, span: span, before: from - start, inside: min(start+span, length) - from, row: row + from}
}

// windows lists the position at which each output's window starts, once the pieces' spans are laid end to end.
func (j *convJob) windows(w *worker, pieces []piece) (starts []int32, positions int) {
	starts = w.members.take(len(pieces)*pieceRows + simd.ByteTileRows)[:0]
	for _, p := range pieces {
		for t := range p.outputs {
			starts = append(starts, int32(positions+t*j.Stride))
		}
		positions += p.span
	}
	return starts, positions
}

// direct is a matrix product whose rows overlap: with channels last, a window is one slice of the padded input.
type direct struct {
	weights factor
	memory  scratch[float32]
}

func (d *direct) prepare(b *Backend, c kernels.Conv) method {
	d.weights = b.pack(&d.memory, factor{matrix: matrixOf(c.Weights, c.Filters), depth: c.Width * c.Channels, columns: c.Filters})
	return d
}

func (d *direct) convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece) {
	windows, positions := j.windows(w, pieces)
	channels := j.x.Stride
	x := takeMatrix(&w.input, positions, channels)
	rest := x.Data
	for _, p := range pieces {
		clear(rest[:p.span*channels])
		copy(rest[p.before*channels:], j.x.Row(p.row, p.inside*channels))
		rest = rest[p.span*channels:]
	}
	p := product{c: y, a: x, aRows: windows, aStep: 1, b: d.weights, init: simd.Matrix{Data: j.bias}}
	p.multiplyAll(w.simd)
}
