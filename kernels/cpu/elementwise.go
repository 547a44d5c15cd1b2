package cpu

import "github.com/valence-ml/valence/kernels"

// elementGrain is how many elements repay a hand-over to another thread.
const elementGrain = 8192

func elements(b kernels.Buffer, first, end int) kernels.Buffer { return rowSpan(b, 1, first, end) }

// Map implements [kernels.Elementwise].
func (b *Backend) Map(f kernels.Function, y, x kernels.Buffer) {
	run(b, len(floats(y)), elementGrain, mapJob{f, y, x})
}

type mapJob struct {
	f    kernels.Function
	y, x kernels.Buffer
}

func (j *mapJob) do(w *worker, first, end int) {
	y, x := elements(j.y, first, end), elements(j.x, first, end)
	if !w.simd.Map(j.f, floats(y), floats(x)) {
		w.reference.Map(j.f, y, x)
	}
}

// MapBackward implements [kernels.Elementwise].
func (b *Backend) MapBackward(f kernels.Function, dx, dy, x, y kernels.Buffer) {
	run(b, len(floats(y)), elementGrain, mapBackwardJob{f, dx, dy, x, y})
}

type mapBackwardJob struct {
	f            kernels.Function
	dx, dy, x, y kernels.Buffer
}

func (j *mapBackwardJob) do(w *worker, first, end int) {
	dx, dy, x, y := elements(j.dx, first, end), elements(j.dy, first, end), elements(j.x, first, end), elements(j.y, first, end)
	if !w.simd.MapBackward(j.f, floats(dx), floats(dy), floats(x), floats(y)) {
		w.reference.MapBackward(j.f, dx, dy, x, y)
	}
}

// Combine implements [kernels.Elementwise].
func (b *Backend) Combine(op kernels.Operator, z, x, y kernels.Buffer) {
	run(b, len(floats(z)), elementGrain, combineJob{op, z, x, y})
}

type combineJob struct {
	op      kernels.Operator
	z, x, y kernels.Buffer
}

func (j *combineJob) do(w *worker, first, end int) {
	z, x, y := elements(j.z, first, end), elements(j.x, first, end), elements(j.y, first, end)
	if !w.simd.Combine(j.op, floats(z), floats(x), floats(y)) {
		w.reference.Combine(j.op, z, x, y)
	}
}

// Affine implements [kernels.Elementwise].
func (b *Backend) Affine(y, x kernels.Buffer, scale, shift float64) {
	run(b, len(floats(y)), elementGrain, affineJob{y, x, scale, shift})
}

type affineJob struct {
	y, x         kernels.Buffer
	scale, shift float64
}

func (j *affineJob) do(w *worker, first, end int) {
	w.simd.Affine(floats(j.y)[first:end], float32(j.scale), floats(j.x)[first:end], float32(j.shift))
}

// Dropout implements [kernels.Elementwise].
func (b *Backend) Dropout(y, x kernels.Buffer, d kernels.Dropout) {
	run(b, len(floats(y)), elementGrain, dropoutJob{floats(y), floats(x), d})
}

type dropoutJob struct {
	y, x    []float32
	dropout kernels.Dropout
}

func (j *dropoutJob) do(w *worker, first, end int) {
	w.simd.Dropout(j.y[first:end], j.x[first:end], first, j.dropout)
}
