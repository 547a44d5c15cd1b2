package ref

import (
	"math"
	"slices"

	"github.com/valence-ml/valence/kernels"
)

// CrossEntropy implements [kernels.Learning].
func (Backend[T]) CrossEntropy(losses kernels.Buffer, c kernels.CrossEntropy) {
	logits, weights := rowsOf[T](c.Logits, c.Classes), kernels.View[T](c.Weights)
	for r, label := range kernels.View[int32](c.Labels) {
		row := logits.row(r)
		top, sum := slices.Max(row), 0.0
		for _, logit := range row {
			sum += math.Exp(float64(logit - top))
		}
		kernels.View[T](losses)[r] = weights[r] * (T(math.Log(sum)) - (row[label] - top))
	}
}

// CrossEntropyBackward implements [kernels.Learning].
func (b Backend[T]) CrossEntropyBackward(dLogits, dSum kernels.Buffer, c kernels.CrossEntropy) {
	b.Softmax(dLogits, c.Logits, c.Classes)
	for r, label := range kernels.View[int32](c.Labels) {
		row, scale := rowsOf[T](dLogits, c.Classes).row(r), kernels.View[T](dSum)[0]*kernels.View[T](c.Weights)[r]
		row[label]--
		for i := range row {
			row[i] *= scale
		}
	}
}

// Update implements [kernels.Learning].
func (b Backend[T]) Update(u kernels.Update) {
	if !u.Rows.Present() {
		b.step(&u, 0, kernels.View[T](u.Gradient), 0)
		return
	}
	lastStep := kernels.View[int32](u.LastStep)
	for i, row := range kernels.View[int32](u.Rows) {
		b.step(&u, int(row)*u.Columns, rowsOf[T](u.Gradient, u.Columns).row(i), u.Step-1-int(lastStep[row]))
		lastStep[row] = int32(u.Step)
	}
}

// step updates the weights that start at offset and have sat out idle steps.
func (Backend[T]) step(u *kernels.Update, offset int, gradient []T, idle int) {
	part := func(b kernels.Buffer) []T {
		if !b.Present() {
			return nil
		}
		return kernels.View[T](b)[offset:][:len(gradient)]
	}
	weights, average := part(u.Weights), part(u.Average)
	c := kernels.CoefficientsAt[T](u, idle)
	mix(average, c.AverageIdle, average, 1-c.AverageIdle, weights)
	c.Step(u.Rule, weights, gradient, part(u.First), part(u.Second))
	mix(average, T(u.Averaging), average, 1-T(u.Averaging), weights)
}

// Averaged implements [kernels.Learning].
func (Backend[T]) Averaged(y kernels.Buffer, u kernels.Update) {
	out, average, weights := rowsOf[T](y, u.Columns), rowsOf[T](u.Average, u.Columns), rowsOf[T](u.Weights, u.Columns)
	for r := range out.rows() {
		idle := 0
		if u.LastStep.Present() {
			idle = u.Step - int(kernels.View[int32](u.LastStep)[r])
		}
		a, b := u.AverageFactors(idle)
		mix(out.row(r), T(a), average.row(r), T(b), weights.row(r))
	}
}

func mix[T float32 | float64](z []T, a T, x []T, b T, y []T) {
	for i := range z {
		z[i] = a*x[i] + b*y[i]
	}
}
