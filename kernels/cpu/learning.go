package cpu

import "github.com/valence-ml/valence/kernels"

// Update implements [kernels.Learning].
func (b *Backend) Update(u kernels.Update) {
	if u.Rows.Present() {
		run(b, len(ints(u.Rows)), elementGrain/2/u.Columns, updateJob{u})
	} else {
		run(b, len(floats(u.Weights)), elementGrain/2, updateJob{u})
	}
}

type updateJob struct{ kernels.Update }

func (j *updateJob) do(w *worker, first, end int) {
	if !j.Rows.Present() {
		j.step(w, first, floats(j.Gradient)[first:end], 0)
		return
	}
	lastStep, gradient := ints(j.LastStep), matrixOf(j.Gradient, j.Columns)
	rows := ints(j.Rows)[first:end]
	for i, row := range rows {
		if ahead := i + rowsAhead; ahead < len(rows) {
			prefetchRow(int(rows[ahead]), j.Columns, j.Weights, j.First, j.Second, j.Average)
			prefetchRow(int(rows[ahead]), 1, j.LastStep)
		}
		j.step(w, int(row)*j.Columns, gradient.Row(first+i, j.Columns), j.Step-1-int(lastStep[row]))
		lastStep[row] = int32(j.Step)
	}
}

func (j *updateJob) step(w *worker, offset int, gradient []float32, idle int) {
	part := func(b kernels.Buffer) []float32 { return floats(elements(b, offset, offset+len(gradient))) }
	weights, average := part(j.Weights), part(j.Average)
	w.coefficients = kernels.CoefficientsAt[float32](&j.Update, idle)
	if kept := w.coefficients.AverageIdle; average != nil && idle > 0 {
		w.simd.Mix(average, kept, average, 1-kept, weights)
	}
	w.simd.Step(j.Rule, &w.coefficients, weights, gradient, part(j.First), part(j.Second))
	if kept := float32(j.Averaging); average != nil {
		w.simd.Mix(average, kept, average, 1-kept, weights)
	}
}

// Averaged implements [kernels.Learning].
func (b *Backend) Averaged(y kernels.Buffer, u kernels.Update) {
	run(b, len(floats(y))/u.Columns, elementGrain/u.Columns, averagedJob{u, y})
}

type averagedJob struct {
	kernels.Update
	y kernels.Buffer
}

func (j *averagedJob) do(w *worker, first, end int) {
	part := j.Update
	part.Weights, part.Average = rowSpan(j.Weights, j.Columns, first, end), rowSpan(j.Average, j.Columns, first, end)
	part.LastStep = elements(j.LastStep, first, end)
	w.reference.Averaged(rowSpan(j.y, j.Columns, first, end), part)
}
