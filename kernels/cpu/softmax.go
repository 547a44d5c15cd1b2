package cpu

import (
	"math"

	"github.com/valence-ml/valence/kernels"
)

// softmaxGrain is how many rows repay a hand-over to another thread.
func softmaxGrain(columns int) int { return elementGrain / (columns + 32) }

// Softmax implements [kernels.Dense].
func (b *Backend) Softmax(y, x kernels.Buffer, columns int) {
	run(b, len(floats(y))/columns, softmaxGrain(columns), softmaxJob{y: y, x: x, columns: columns})
}

// SoftmaxBackward implements [kernels.Dense].
func (b *Backend) SoftmaxBackward(dx, dy, y kernels.Buffer, columns int) {
	run(b, len(floats(y))/columns, softmaxGrain(columns), softmaxJob{y, dx, dy, columns})
}

type softmaxJob struct {
	y, x, dy kernels.Buffer // with dy, x receives its gradient
	columns  int
}

func (j *softmaxJob) do(w *worker, first, end int) {
	for r := first; r < end; r++ {
		row := func(b kernels.Buffer) []float32 { return floats(rowSpan(b, j.columns, r, r+1)) }
		if y, x, dy := row(j.y), row(j.x), row(j.dy); dy == nil {
			_, total := w.simd.Exponentials(y, x)
			w.simd.Affine(y, 1/total, y, 0)
		} else {
			w.simd.Affine(x, 1, dy, -w.simd.Dot(dy, y))
			w.simd.Multiply(x, x, y)
		}
	}
}

// CrossEntropy implements [kernels.Learning].
func (b *Backend) CrossEntropy(losses kernels.Buffer, c kernels.CrossEntropy) {
	run(b, len(ints(c.Labels)), softmaxGrain(c.Classes), crossEntropyJob{CrossEntropy: c, out: losses})
}

// CrossEntropyBackward implements [kernels.Learning].
func (b *Backend) CrossEntropyBackward(dLogits, dSum kernels.Buffer, c kernels.CrossEntropy) {
	run(b, len(ints(c.Labels)), softmaxGrain(c.Classes), crossEntropyJob{c, dLogits, dSum})
}

type crossEntropyJob struct {
	kernels.CrossEntropy
	out, dSum kernels.Buffer
}

func (j *crossEntropyJob) do(w *worker, first, end int) {
	for r := first; r < end; r++ {
		logits, label, weight := matrixOf(j.Logits, j.Classes).Row(r, j.Classes), ints(j.Labels)[r], floats(j.Weights)[r]
		if !j.dSum.Present() {
			top, total := w.simd.Exponentials(w.local.take(j.Classes), logits)
			floats(j.out)[r] = weight * (float32(math.Log(float64(total))) - (logits[label] - top))
			continue
		}
		gradient, scale := matrixOf(j.out, j.Classes).Row(r, j.Classes), weight*floats(j.dSum)[0]
		_, total := w.simd.Exponentials(gradient, logits)
		w.simd.Affine(gradient, scale/total, gradient, 0)
		gradient[label] -= scale
	}
}
