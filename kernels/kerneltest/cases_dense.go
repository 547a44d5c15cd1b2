package kerneltest

import (
	"fmt"
	"math"

	"github.com/valence-ml/valence/kernels"
)

// cases collects a table.
type cases []testCase

func (c *cases) add(setUp func(w *workspace) func(), format string, arguments ...any) {
	*c = append(*c, testCase{name: fmt.Sprintf(format, arguments...), setUp: setUp})
}

func queueCases() (table cases) {
	table.add(func(w *workspace) func() {
		x, copied, cleared := w.signed(37), w.output(37), w.output(5)
		return func() { w.Copy(copied, x); w.Clear(cleared) }
	}, "CopyAndClear")
	return table
}

func elementwiseCases() (table cases) {
	for _, n := range []int{1, 31, 64, 20011} {
		for f := kernels.ReLU; f <= kernels.Sqrt; f++ {
			low := -3.0
			if f == kernels.Log || f == kernels.Sqrt {
				low = 0.1
			}
			table.add(func(w *workspace) func() {
				x, dy, y, dx := w.uniform(n, low, 3), w.signed(n), w.output(n), w.output(n)
				return func() { w.Map(f, y, x); w.MapBackward(f, dx, dy, x, y) }
			}, "Map/function%d/%d", f, n)
		}
		for op := kernels.Add; op <= kernels.Divide; op++ {
			table.add(func(w *workspace) func() {
				x, y, z, inPlace := w.signed(n), w.uniform(n, 2, 3), w.output(n), w.signed(n)
				return func() { w.Combine(op, z, x, y); w.Combine(op, inPlace, inPlace, y) }
			}, "Combine/operator%d/%d", op, n)
		}
		table.add(func(w *workspace) func() {
			x, y := w.signed(n), w.output(n)
			return func() { w.Affine(y, x, -1.5, 4) }
		}, "Affine/%d", n)
		for _, rate := range []float64{0, 0.3} {
			table.add(func(w *workspace) func() {
				x, y := w.signed(n), w.output(n)
				return func() { w.Dropout(y, x, kernels.Dropout{Rate: rate, Seed: 0x9e3779b9fffffff0}) }
			}, "Dropout/%v/%d", rate, n)
		}
	}
	table.add(func(w *workspace) func() {
		x, y := w.floats(math.NaN(), math.Inf(-1), math.Inf(1), 0, -1), w.output(5)
		return func() { w.Map(kernels.ReLU, y, x) }
	}, "Map/NotFinite")
	table.add(func(w *workspace) func() {
		x, y := w.floats(1, math.NaN(), 2, math.Inf(-1), 0, -200), w.output(6)
		return func() { w.Softmax(y, x, 3) }
	}, "Softmax/NotFinite")
	return table
}

func matMul(shape kernels.MatMul, bias bool) func(w *workspace) func() {
	return func(w *workspace) func() {
		m := shape
		m.A, m.B, m.C = w.signed(m.M*m.K), w.signed(m.K*m.N), w.output(m.M*m.N)
		if bias {
			m.Bias = w.signed(m.N)
		}
		return func() { w.MatMul(m) }
	}
}

func gather(rows, columns, words int) passes {
	return func(w *workspace) (forward, backward func()) {
		ids := w.indices(rows, words)
		onDevice, groups := w.ints(ids...), w.groups(ids, words)
		table, y, dy, dTable := w.signed(words*columns), w.output(rows*columns), w.signed(rows*columns), w.output(words*columns)
		return func() { w.Gather(y, table, onDevice, columns) }, func() { w.SumGroups(dTable, dy, groups, columns) }
	}
}

func denseCases() (table cases) {
	for _, shape := range [][3]int{{1, 1, 1}, {1, 200, 52}, {7, 3, 33}, {13, 65, 17}, {101, 73, 40}, {5, 48, 1301}} {
		for variant := range 4 {
			m := kernels.MatMul{M: shape[0], N: shape[1], K: shape[2], TransposeA: variant&1 != 0, TransposeB: variant&2 != 0}
			table.add(matMul(m, variant%3 == 0), "MatMul/%dx%dx%d/%v,%v", m.M, m.N, m.K, m.TransposeA, m.TransposeB)
		}
	}
	for _, shape := range [][2]int{{1, 1}, {5, 3}, {70, 52}, {9, 301}, {4500, 2}} {
		rows, columns := shape[0], shape[1]
		n := rows * columns
		table.add(func(w *workspace) func() {
			x, sum, repeated := w.uniform(n, -1, 2), w.output(columns), w.output(n)
			return func() { w.SumRows(sum, x, columns); w.RepeatRow(repeated, sum) }
		}, "SumRows/%dx%d", rows, columns)
		table.add(both(gather(rows, columns, 11)), "Gather/%dx%d", rows, columns)
		table.add(func(w *workspace) func() {
			x, dy, y, dx := w.uniform(n, 200, 204), w.signed(n), w.output(n), w.output(n)
			return func() { w.Softmax(y, x, columns); w.SoftmaxBackward(dx, dy, y, columns) }
		}, "Softmax/%dx%d", rows, columns)
	}
	return table
}
