package kerneltest

import "github.com/valence-ml/valence/kernels"

var optimisers = []kernels.Optimiser{
	{Rule: kernels.SGD, Rate: 0.1},
	{Rule: kernels.AdaGrad, Rate: 0.1, Epsilon: 1e-10, L2: 0.01},
	{Rule: kernels.AdaDelta, Rate: 10, Epsilon: 1e-6, Decay1: 0.95, Averaging: 0.9},
	{Rule: kernels.Adam, Rate: 0.01, Epsilon: 1e-8, Decay1: 0.9, Decay2: 0.999, L2: 0.01, Averaging: 0.9},
}

func learningCases() (table cases) {
	for _, shape := range [][2]int{{1, 2}, {700, 3}, {9, 101}} {
		table.add(both(crossEntropy(shape[0], shape[1])), "CrossEntropy/%dx%d", shape[0], shape[1])
	}
	for _, optimiser := range optimisers {
		for _, shape := range [][3]int{{1, 1, 0}, {171, 53, 0}, {7, 3, 2}, {300, 52, 170}} {
			table.add(updates(optimiser, shape[0], shape[1], shape[2], 5),
				"Update/rule%d/%dx%d/touching%d", optimiser.Rule, shape[0], shape[1], shape[2])
		}
	}
	return table
}

func crossEntropy(rows, classes int) passes {
	return func(w *workspace) (forward, backward func()) {
		c := kernels.CrossEntropy{
			Logits: w.uniform(rows*classes, 200, 206), Classes: classes,
			Labels: w.ints(w.indices(rows, classes)...), Weights: w.uniform(rows, 0, 2),
		}
		losses, dSum, dLogits := w.output(rows), w.floats(0.5), w.output(rows*classes)
		return func() { w.CrossEntropy(losses, c) }, func() { w.CrossEntropyBackward(dLogits, dSum, c) }
	}
}

// updates takes some steps, each on so many random rows, or on all of them if touched is 0.
func updates(optimiser kernels.Optimiser, rows, columns, touched, steps int) func(w *workspace) func() {
	return func(w *workspace) func() {
		zeros := make([]float64, rows*columns)
		u := kernels.Update{Optimiser: optimiser, Weights: w.signed(len(zeros)), Columns: columns}
		for _, state := range []*kernels.Buffer{&u.First, &u.Second}[:optimiser.Rule.States()] {
			*state = w.floats(zeros...)
		}
		var averaged kernels.Buffer
		if optimiser.Averaging > 0 {
			u.Average, averaged = w.floats(zeros...), w.output(len(zeros))
		}
		if touched > 0 {
			u.LastStep = w.ints(make([]int32, rows)...)
		}
		all := generate(steps, func() kernels.Update {
			u.Step++
			if touched == 0 {
				u.Gradient = w.signed(len(zeros))
				return u
			}
			chosen := make([]int32, touched)
			for i, row := range w.random.Perm(rows)[:touched] {
				chosen[i] = int32(row)
			}
			u.Rows, u.Gradient = w.ints(chosen...), w.signed(touched*columns)
			return u
		})
		return func() {
			for _, step := range all {
				w.Update(step)
			}
			if averaged.Present() && steps > 1 {
				w.Averaged(averaged, u)
			}
		}
	}
}
