package kerneltest

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
)

// benchmarkCases are the parts of an L3A step on 1,000 tweets of 22 tokens, 4,300 of them distinct.
func benchmarkCases() (table cases) {
	const tweets, distinct = 1000, 4300
	for _, m := range []kernels.MatMul{{M: 8000, N: 200, K: 600}, {M: tweets, N: 200, K: 200}, {M: 1, N: 200, K: 200}} {
		table = append(table, testCase{fmt.Sprintf("MatMul/%dx%dx%d", m.M, m.N, m.K), matMul(m, true), 2 * m.M * m.N * m.K})
	}

	lengths := make([]int, tweets)
	for i := range lengths {
		lengths[i] = 10 + i*7%25
	}
	for i, l := range []layer{
		{channels: 52, filters: 200, conv: window(4, 1, 3), pool: window(4, 2, 0)},
		{channels: 200, filters: 200, conv: window(3, 1, 0), pool: window(3, 1, 0)},
		{channels: 200, filters: 200, conv: window(2, 1, 0), pool: kernels.Global},
	} {
		l.lengths, lengths = lengths, nil
		flops, words := 0, 0
		for _, length := range l.lengths {
			flops += 2 * l.conv.Outputs(length) * l.conv.Width * l.channels * l.filters
			lengths = append(lengths, l.pool.Outputs(l.conv.Outputs(length)))
		}
		if i == 0 {
			words = distinct
		}
		table = append(table, testCase{fmt.Sprint("Block/layer", i+1), func(w *workspace) func() {
			forward, _ := l.block(words)(w)
			return forward
		}, flops}, testCase{fmt.Sprint("BlockBackward/layer", i+1), func(w *workspace) func() {
			forward, backward := l.block(words)(w)
			forward()
			return backward
		}, 2 * flops})
	}

	table.add(updates(optimisers[kernels.Adam], 600, 200, 0, 1), "Update/Adam/600x200")
	table.add(updates(optimisers[kernels.AdaDelta], 100_000, 52, distinct, 1), "Update/AdaDelta/sparse")
	return table
}
