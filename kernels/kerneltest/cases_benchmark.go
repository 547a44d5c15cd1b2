package kerneltest

import (
	"fmt"
	"slices"

	"github.com/valence-ml/valence/kernels"
)

// The shapes are those of an L3A step on 1,000 tweets of 22 tokens, 4,300 of them distinct.
const tweets, tokens, distinct, dimension, units = 1000, 22_000, 4300, 52, 200

func benchmarks() []benchmark {
	return slices.Concat(productBenchmarks(), layerBenchmarks(), elementBenchmarks(), tableBenchmarks())
}

func productBenchmarks() (all []benchmark) {
	for _, m := range []kernels.MatMul{
		{M: 8000, N: units, K: 600},
		{M: tweets, N: units, K: units},
		{M: 1, N: units, K: units},
		{M: tweets, N: units, K: units, TransposeB: true},
		{M: units, N: units, K: tweets, TransposeA: true},
	} {
		name := fmt.Sprintf("MatMul/%dx%dx%d", m.M, m.N, m.K)
		if m.TransposeA {
			name += "/transposeA"
		} else if m.TransposeB {
			name += "/transposeB"
		}
		all = append(all, benchmark{name: name, setUp: matMul(m, true), flops: 2 * m.M * m.N * m.K})
	}
	return all
}

// apart times the two passes of an operation separately. Its backward pass has twice the arithmetic.
func apart(operation, shape string, p passes, flops, bytes int) []benchmark {
	return []benchmark{{operation + "/" + shape, func(w *workspace) func() {
		forward, _ := p(w)
		return forward
	}, flops, bytes}, {operation + "Backward/" + shape, func(w *workspace) func() {
		forward, backward := p(w)
		forward()
		return backward
	}, 2 * flops, bytes}}
}

func layerBenchmarks() (all []benchmark) {
	lengths := make([]int, tweets)
	for i := range lengths {
		lengths[i] = 10 + i*7%25
	}
	for i, l := range []layer{
		{channels: dimension, filters: units, conv: window(4, 1, 3), pool: window(4, 2, 0)},
		{channels: units, filters: units, conv: window(3, 1, 0), pool: window(3, 1, 0)},
		{channels: units, filters: units, conv: window(2, 1, 0), pool: kernels.Global},
	} {
		l.lengths, lengths = lengths, nil
		flops, poolBytes, words, name := 0, 0, 0, fmt.Sprint("layer", i+1)
		for _, length := range l.lengths {
			flops += 2 * l.conv.Outputs(length) * l.conv.Width * l.channels * l.filters
			poolBytes += 4 * l.filters * (length + 2*l.pool.Outputs(length))
			lengths = append(lengths, l.pool.Outputs(l.conv.Outputs(length)))
		}
		if i == 0 {
			words = distinct
		}
		all = slices.Concat(all, apart("Block", name, l.block(words), flops, 0),
			apart("Conv", name, l.convolution, flops, 0), apart("MaxPool", name, l.pooling, 0, poolBytes))
	}
	return all
}

func elementBenchmarks() (all []benchmark) {
	const n = tweets * units
	add := func(name string, matrices int, call func(w *workspace, z, x, y kernels.Buffer)) {
		all = append(all, benchmark{name: name, bytes: 4 * n * matrices, setUp: func(w *workspace) func() {
			z, x, y := w.output(n), w.signed(n), w.signed(n)
			return func() { call(w, z, x, y) }
		}})
	}
	row := func(w *workspace, b kernels.Buffer) kernels.Buffer { return b.Span(0, units*int(w.Float())) }
	add("Map/ReLU", 2, func(w *workspace, z, x, _ kernels.Buffer) { w.Map(kernels.ReLU, z, x) })
	add("Map/Tanh", 2, func(w *workspace, z, x, _ kernels.Buffer) { w.Map(kernels.Tanh, z, x) })
	add("MapBackward/ReLU", 3, func(w *workspace, z, x, y kernels.Buffer) { w.MapBackward(kernels.ReLU, z, x, y, y) })
	add("Combine/Multiply", 3, func(w *workspace, z, x, y kernels.Buffer) { w.Combine(kernels.Multiply, z, x, y) })
	add("Affine", 2, func(w *workspace, z, x, _ kernels.Buffer) { w.Affine(z, x, 2, 1) })
	add("Dropout", 2, func(w *workspace, z, x, _ kernels.Buffer) { w.Dropout(z, x, kernels.Dropout{Rate: 0.2}) })
	add("SumRows", 1, func(w *workspace, z, x, _ kernels.Buffer) { w.SumRows(row(w, z), x, units) })
	add("RepeatRow", 1, func(w *workspace, z, x, _ kernels.Buffer) { w.RepeatRow(z, row(w, x)) })
	add("Softmax", 2, func(w *workspace, z, x, _ kernels.Buffer) { w.Softmax(z, x, units) })
	add("SoftmaxBackward", 3, func(w *workspace, z, x, y kernels.Buffer) { w.SoftmaxBackward(z, x, y, units) })
	return append(all, apart("CrossEntropy", "1000x200", crossEntropy(tweets, units), 0, 4*n)...)
}

func tableBenchmarks() []benchmark {
	const weights = 600 * units
	return append(apart("Gather", "22000x52", gather(tokens, dimension, distinct), 0, 4*(tokens+distinct)*dimension),
		benchmark{name: "Update/Adam/600x200", setUp: updates(optimisers[kernels.Adam], 600, units, 0, 1), bytes: 4 * 9 * weights},
		benchmark{name: "Update/AdaDelta/sparse", setUp: updates(optimisers[kernels.AdaDelta], 100_000, dimension, distinct, 1), bytes: 4 * 9 * distinct * dimension})
}
