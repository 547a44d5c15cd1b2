package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// pooling is the pooled side of a max-pooling: its values or their gradients.
type pooling struct {
	slide
	channels int
	values   []float32
	winners  []int32
	rectify  bool
}

func poolingOf(p kernels.Pool, values, winners kernels.Buffer) pooling {
	return pooling{slide: slideOf(p.Slide), channels: p.Channels, values: floats(values), winners: ints(winners)}
}

// forward pools sequence i, which is the first rows of x.
func (p *pooling) forward(w *worker, i int, x simd.Matrix) {
	_, length := p.inputs(i)
	row, outputs := p.outputs(i)
	for t := range outputs {
		at, winners := (row+t)*p.channels, p.winners
		if winners != nil {
			winners = winners[at:]
		}
		first, end := p.Span(t, length)
		w.simd.MaxRows(p.values[at:][:p.channels], winners, x, first, end, p.rectify)
	}
}

// backward writes the gradient of sequence i's input to the first rows of dx.
func (p *pooling) backward(w *worker, i int, dx simd.Matrix) {
	_, length := p.inputs(i)
	row, outputs := p.outputs(i)
	for position := range length {
		first, end := p.Covering(position, outputs)
		from, to := (row+first)*p.channels, (row+end)*p.channels
		w.simd.RouteRows(dx.Row(position, p.channels), p.values[from:to], p.winners[from:to], position)
	}
}

// MaxPool implements [kernels.Sliding].
func (b *Backend) MaxPool(y, winners, x kernels.Buffer, p kernels.Pool) {
	b.pool(poolJob{poolingOf(p, y, winners), matrixOf(x, p.Channels), false}, p)
}

// MaxPoolBackward implements [kernels.Sliding].
func (b *Backend) MaxPoolBackward(dx, dy, winners kernels.Buffer, p kernels.Pool) {
	b.pool(poolJob{poolingOf(p, dy, winners), matrixOf(dx, p.Channels), true}, p)
}

func (b *Backend) pool(j poolJob, p kernels.Pool) {
	run(b, p.Out.Rows, taskRows*p.Out.Rows/p.In.Rows, j)
}

type poolJob struct {
	pooling
	x        simd.Matrix
	reversed bool
}

func (j *poolJob) do(w *worker, first, end int) {
	first, end = j.starting(first, end)
	for i := first; i < end; i++ {
		if x := j.x.From(int(j.in[i]), 0); j.reversed {
			j.backward(w, i, x)
		} else {
			j.forward(w, i, x)
		}
	}
}
