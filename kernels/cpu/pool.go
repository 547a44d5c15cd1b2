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

// of sets up sequence i, whose other side is the first rows of x.
func (p *pooling) of(i int, x simd.Matrix) (s simd.Pooling) {
	s.Window, s.X, s.Columns, s.Rectify = p.Window, x, p.channels, p.rectify
	_, s.Length = p.inputs(i)
	from, to := int(p.out[i])*p.channels, int(p.out[i+1])*p.channels
	if s.Y = p.values[from:to]; p.winners != nil {
		s.Winners = p.winners[from:to]
	}
	return s
}

func (p *pooling) forward(w *worker, i int, x simd.Matrix) {
	sequence := p.of(i, x)
	w.simd.MaxPool(&sequence)
}

func (p *pooling) backward(w *worker, i int, dx simd.Matrix) {
	sequence := p.of(i, dx)
	w.simd.Unpool(&sequence)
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
