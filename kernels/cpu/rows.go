package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// SumRows adds in a tree, whose rounding error grows far slower than a running sum's.
func (b *Backend) SumRows(y, x kernels.Buffer, columns int) {
	const fanIn = 64
	rows, level := len(floats(x))/columns, matrixOf(x, columns)
	spare := takeMatrix(&b.sums, 2*ceilDiv(rows, fanIn), columns)
	for {
		groups := ceilDiv(rows, fanIn)
		starts := b.spans.take(groups + 1)
		for g := range starts {
			starts[g] = int32(min(g*fanIn, rows))
		}
		if groups == 1 {
			b.sumGroups(matrixOf(y, columns), level, columns, starts, b.count(rows))
			return
		}
		b.sumGroups(spare, level, columns, starts, b.count(rows))
		rows, level, spare = groups, spare, spare.From(groups, 0)
	}
}

// SumGroups implements [kernels.Dense].
func (b *Backend) SumGroups(y, x kernels.Buffer, groups kernels.Groups, columns int) {
	b.sumGroups(matrixOf(y, columns), matrixOf(x, columns), columns, ints(groups.Starts), ints(groups.Members))
}

func (b *Backend) sumGroups(y, x simd.Matrix, width int, starts, members []int32) {
	groups := len(starts) - 1
	floatsInGroup := width * (1 + len(members)/groups)
	run(b, groups, 8*elementGrain/floatsInGroup, sumJob{y, x, width, starts, members})
}

type sumJob struct {
	y, x            simd.Matrix
	width           int
	starts, members []int32
}

func (j *sumJob) do(w *worker, first, end int) {
	w.simd.SumRows(j.y.From(first, 0), j.x, j.width, j.starts[first:end+1], j.members, nil)
}

// Gather implements [kernels.Dense].
func (b *Backend) Gather(y, table, ids kernels.Buffer, columns int) {
	run(b, len(ints(ids)), elementGrain/columns, gatherJob{y, table, ids, columns})
}

type gatherJob struct {
	y, table, ids kernels.Buffer
	columns       int
}

func (j *gatherJob) do(_ *worker, first, end int) {
	y, table, ids := matrixOf(j.y, j.columns), matrixOf(j.table, j.columns), ints(j.ids)[:end]
	for i := first; i < end; i++ {
		if i+rowsAhead < end {
			prefetchRow(int(ids[i+rowsAhead]), j.columns, j.table)
		}
		copy(y.Row(i, j.columns), table.Row(int(ids[i]), j.columns))
	}
}

// rowsAhead is how early the rows of a large table are sent for.
const rowsAhead = 4

func prefetchRow(row, columns int, tables ...kernels.Buffer) {
	for _, table := range tables {
		simd.Prefetch(kernels.View[byte](rowSpan(table, columns, row, row+1)))
	}
}
