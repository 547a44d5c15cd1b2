package cpu

import (
	"sort"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// gatheredBackward is the backward pass of a block whose input repeats the rows
// of c.X. It first sums the output's gradient by row and tap, so that each row
// is multiplied once.
//
// In the padded gradient, the outputs that a position feeds are the Width rows
// that end at its own: one slice, with the taps in reverse.
func (b *Backend) gatheredBackward(g outputGradient, d kernels.ConvGradients, groups kernels.Groups, c kernels.Conv) {
	g.slide, g.filters = slideOf(c.Slide), c.Filters
	reversed := func(tap int) int { return c.Width - 1 - tap }
	j := byRowJob{spreadJob: b.spread(g, d.Bias), x: matrixOf(c.X, c.Channels), starts: ints(groups.Starts), members: ints(groups.Members)}
	columns := c.Width * j.rows.Stride
	if d.X.Present() {
		taps := b.sideBySide(c, reversed)
		taps.depth, taps.columns, taps.transposed = columns, c.Channels, true
		j.dx, j.taps = matrixOf(d.X, c.Channels), b.pack(&b.packed, taps)
	}
	j.partials = b.takePartials(len(j.starts), c.Channels*columns, 0)
	b.count(max(c.Channels, rowsAtOnce, mostParts))
	run(b, j.partials.count, 1, j)
	run(b, c.Width*c.Channels, elementGrain/c.Filters, tapTotalJob{j.partials, matrixOf(d.Weights, c.Filters), c.Width, c.Channels})
}

// spreadJob lays out the output's gradient for the whole padded batch.
type spreadJob struct {
	outputGradient
	rows    simd.Matrix // Width-1 rows of zeros come first
	bases   []int32     // the first row of each sequence
	windows []int32     // the first row that each position feeds
	sums    simd.Matrix // of each sequence's rows
}

// spread also finds the gradient of the bias.
func (b *Backend) spread(g outputGradient, dBias kernels.Buffer) spreadJob {
	count := len(g.in) - 1
	indices := b.occurrences.take(count + 1 + int(g.in[count]))
	j := spreadJob{outputGradient: g, bases: indices[:count+1], windows: indices[count+1:], sums: takeMatrix(&b.partials, count, g.filters)}
	j.bases[0] = int32(g.Width - 1)
	for i := range count {
		j.bases[i+1] = j.bases[i] + int32(g.padded(i))
	}
	j.rows = takeMatrix(&b.gradients, int(j.bases[count]), b.simd.Pad(g.filters))
	clear(j.rows.Row(0, (g.Width-1)*j.rows.Stride))
	b.count(g.longest())
	run(b, int(g.out[count]), taskRows, j)
	b.SumRows(dBias, kernels.HostBuffer(j.sums.Data), g.filters)
	return j
}

func (j *spreadJob) do(w *worker, first, end int) {
	first, end = j.starting(first, end)
	for i := first; i < end; i++ {
		rows, sum := j.rows.From(int(j.bases[i]), 0), j.sums.Row(i, j.filters)
		j.layOut(w, i, rows)
		clear(sum)
		w.addRows(sum, rows, j.padded(i)-j.Width+1)
		row, length := j.inputs(i)
		for position := range length {
			j.windows[row+position] = j.bases[i] + int32(j.Padding+position-j.Width+1)
		}
	}
}

// byRowJob's items are parts of the table.
type byRowJob struct {
	spreadJob
	starts, members []int32
	x, dx           simd.Matrix // dx is optional
	taps            factor
	partials        partials
}

// rowsAtOnce have sums that stay in the second-level cache for both products.
const rowsAtOnce = 4 * simd.TileRows

// firstRow divides the table into parts of equal work, though some rows occur far more often than others.
func (j *byRowJob) firstRow(part int) int {
	const channelsWorthOneTerm = 4
	rows := len(j.starts) - 1
	work := func(row int) int { return row*j.x.Stride + int(j.starts[row])*channelsWorthOneTerm }
	return sort.Search(rows, func(row int) bool { return work(row)*j.partials.count >= work(rows)*part })
}

func (j *byRowJob) do(w *worker, firstPart, endPart int) {
	channels, columns := j.x.Stride, j.Width*j.rows.Stride
	for part := firstPart; part < endPart; part++ {
		dTaps := simd.Matrix{Stride: columns}
		dTaps.Data, _ = j.partials.start(part)
		for first, end := j.firstRow(part), j.firstRow(part+1); first < end; first += rowsAtOnce {
			rows := min(rowsAtOnce, end-first)
			sums := j.sumByTap(w, first, rows, columns)
			p := product{
				c: dTaps, init: dTaps, a: simd.Matrix{Data: j.x.From(first, 0).Data, Stride: 1}, aRows: w.counting[:channels], aStep: channels,
				b: factor{matrix: sums, depth: rows, columns: columns}.inPlace(w.simd),
			}
			if p.multiplyAll(w.simd); j.dx.Data != nil {
				p = product{c: j.dx.From(first, 0), a: sums, aRows: w.counting[:rows], aStep: 1, b: j.taps}
				p.multiplyAll(w.simd)
			}
		}
	}
}

func (j *byRowJob) sumByTap(w *worker, first, rows, columns int) simd.Matrix {
	starts, members := w.starts.take(rows+1), j.members[j.starts[first]:j.starts[first+rows]]
	for r := range starts {
		starts[r] = j.starts[first+r] - j.starts[first]
	}
	windows := w.members.take(len(members) + 1)
	for i, position := range members {
		windows[i] = j.windows[position]
	}
	// An odd number of vectors in a row spreads a panel over all the cache's sets.
	sums := takeMatrix(&w.local, rows, (columns/w.simd.Lanes()|1)*w.simd.Lanes())
	w.simd.SumRows(sums, j.rows, columns, starts, windows, nil)
	return sums
}

// tapTotalJob sums the parts into rows of the weights' gradient.
type tapTotalJob struct {
	parts           partials
	dWeights        simd.Matrix
	width, channels int
}

func (j *tapTotalJob) do(w *worker, first, end int) {
	for row := first; row < end; row++ {
		tap, channel := row/j.channels, row%j.channels
		j.parts.sum(w, j.dWeights.Row(row, j.dWeights.Stride), (channel*j.width+j.width-1-tap)*w.simd.Pad(j.dWeights.Stride))
	}
}
