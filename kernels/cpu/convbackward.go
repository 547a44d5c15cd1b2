package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// After ReLU and max-pooling, most of a convolution's output gradient is zero.
// So its backward pass is made of masked products, which skip the zeros.
//
// It works on the padded batch: each sequence has its zero rows, and an
// output's gradient lies in the row where its window starts. Rows are padded to
// whole vectors, so a window is one aligned slice.

// ConvBackward implements [kernels.Sliding].
func (b *Backend) ConvBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv) {
	b.convBackward(spreadJob{dy: matrixOf(dy, c.Filters)}, d, c)
}

// BlockBackward implements [kernels.BlockFuser].
func (b *Backend) BlockBackward(d kernels.ConvGradients, dy, winners kernels.Buffer, groups kernels.Groups, block kernels.Block) {
	j := spreadJob{pool: poolingOf(block.Pool, dy, winners)}
	if block.IDs.Present() {
		b.gatheredBackward(j, d, groups, block.Conv)
	} else {
		b.convBackward(j, d, block.Conv)
	}
}

func (b *Backend) convBackward(j spreadJob, d kernels.ConvGradients, c kernels.Conv) {
	channels := b.simd.Pad(c.Channels)
	// An odd number of vectors in a row spreads a panel over all the cache's sets.
	stride := (c.Width*channels/b.simd.Lanes() | 1) * b.simd.Lanes()
	byFilter := takeMatrix(&b.transposed, c.Filters, stride)
	taps := matrixOf(c.Weights, c.Filters)
	if d.X.Present() {
		clear(byFilter.Data)
		for k := range c.Width {
			b.transpose(byFilter.From(0, k*channels), taps.From(k*c.Channels, 0), c.Channels, c.Filters)
		}
		j.dx, j.weights = matrixOf(d.X, c.Channels), byFilter
	}
	padded := b.spread(j, c)

	groups := ceilDiv(c.Filters, filterGroup)
	run(b, groups, ceilDiv(groups, b.threads()), weightGradientJob{padded, c, byFilter, matrixOf(d.Weights, c.Filters)})
	b.SumRows(d.Bias, kernels.HostBuffer(padded.sums.Data), c.Filters)
}

// paddedGradient is a convolution's output gradient over the padded batch.
type paddedGradient struct {
	rows    simd.Matrix // Width-1 rows of zeros come first
	spans   []int32     // the first row of each sequence
	sources []int32     // the input row at each row, or noSource
	sums    simd.Matrix // of each sequence's rows
}

const noSource = -1

// spread lays out the gradient that j holds, and finds the input's gradient if j asks for it.
func (b *Backend) spread(j spreadJob, c kernels.Conv) paddedGradient {
	j.slide, j.filters = slideOf(c.Slide), c.Filters
	j.spans = b.spans.take(c.In.Count + 1)
	j.spans[0] = int32(c.Width - 1)
	longest := 0
	for i := range c.In.Count {
		longest = max(longest, j.padded(i))
		j.spans[i+1] = j.spans[i] + int32(j.padded(i))
	}
	total := int(j.spans[c.In.Count])
	j.rows, j.sources = takeMatrix(&b.gradients, total, b.simd.Pad(c.Filters)), b.sources.take(total)
	j.sums = takeMatrix(&b.partials, c.In.Count, c.Filters)
	clear(j.rows.Row(0, (c.Width-1)*j.rows.Stride))
	b.count(longest)
	run(b, c.Out.Rows, taskRows, j)
	return j.paddedGradient
}

// spreadJob takes the output's gradient from dy, or through pool if dy is empty.
type spreadJob struct {
	slide
	paddedGradient
	filters     int
	dy          simd.Matrix
	pool        pooling
	dx, weights simd.Matrix // optional; weights has a row for each filter
}

func (j *spreadJob) do(w *worker, first, end int) {
	first, end = j.starting(first, end)
	for i := first; i < end; i++ {
		j.layOut(w, i)
	}
	if j.dx.Data != nil && first < end {
		j.inputGradient(w, first, end)
	}
}

func (j *spreadJob) layOut(w *worker, i int) {
	base, count := int(j.spans[i]), j.padded(i)
	rows := j.rows.From(base, 0)
	clear(rows.Row(0, count*rows.Stride))
	windows := simd.Matrix{Data: rows.Data, Stride: j.Stride * rows.Stride}
	row, outputs := j.outputs(i)
	if j.dy.Data != nil {
		copyRows(windows, j.dy.From(row, 0), outputs, j.filters)
	} else {
		j.pool.backward(w, i, windows)
	}
	all := w.starts.take(2)
	all[0], all[1] = 0, int32(outputs)
	w.simd.SumRows(j.sums.From(i, 0), windows, j.filters, all, w.counting, nil)

	row, length := j.inputs(i)
	for r := range count {
		j.sources[base+r] = noSource
		if position := r - j.Padding; 0 <= position && position < length {
			j.sources[base+r] = int32(row + position)
		}
	}
}

func (j *spreadJob) inputGradient(w *worker, first, end int) {
	base, count := int(j.spans[first]), int(j.spans[end]-j.spans[first])
	channels := j.dx.Stride
	dx := takeMatrix(&w.input, count, w.simd.Pad(channels))
	clear(dx.Data)
	masks, panels := w.masks.take(count-j.Width+1), w.simd.RowPanels(j.Width*dx.Stride)
	for filter := 0; filter < j.filters; filter += simd.MaskBits {
		dy := j.rows.From(base, filter)
		w.simd.RowMasks(masks, dy, min(simd.MaskBits, j.filters-filter))
		for i := range panels.Count {
			panel := panels.At(i)
			w.simd.MaskedProduct(simd.MaskedProduct{
				C: dx.From(0, panel.Start), A: dy, AStep: 1, Masks: masks,
				B: j.weights.From(filter, panel.Start), Width: panel.Width,
			})
		}
	}
	for r, source := range j.sources[base:][:count] {
		if source != noSource {
			copy(j.dx.Row(int(source), channels), dx.Row(r, channels))
		}
	}
}

// filterGroup is the unit in which threads share out filters.
const filterGroup = 4

// weightGradientJob gives each thread some filters and the whole batch, so
// there are no partial sums to add up afterwards.
type weightGradientJob struct {
	paddedGradient
	conv           kernels.Conv
	byFilter, taps simd.Matrix
}

func (j *weightGradientJob) do(w *worker, first, end int) {
	first, end = first*filterGroup, min(end*filterGroup, j.conv.Filters)
	width, channels := j.conv.Width, j.conv.Channels
	sums := j.byFilter.From(first, 0)
	clear(sums.Row(0, (end-first)*sums.Stride))
	x, staged := matrixOf(j.conv.X, channels), takeMatrix(&w.input, simd.MaskBits+width-1, w.simd.Pad(channels))
	clear(staged.Data)
	masks, panels := w.masks.take(end-first), w.simd.RowPanels(width*staged.Stride)

	for row, stop := int(j.spans[0]), len(j.sources)-width+1; row < stop; row += simd.MaskBits {
		count := min(simd.MaskBits, stop-row)
		for r, source := range j.sources[row:][:count+width-1] {
			if source == noSource {
				clear(staged.Row(r, channels))
			} else {
				copy(staged.Row(r, channels), x.Row(int(source), channels))
			}
		}
		dy := j.rows.From(row, first)
		w.simd.ColumnMasks(masks, dy, count)
		for i := range panels.Count {
			panel := panels.At(i)
			w.simd.MaskedProduct(simd.MaskedProduct{
				C: sums.From(0, panel.Start), A: simd.Matrix{Data: dy.Data, Stride: 1}, AStep: dy.Stride, Masks: masks,
				B: staged.From(0, panel.Start), Width: panel.Width,
			})
		}
	}
	for k := range width {
		w.simd.Transpose(j.taps.From(k*channels, first), sums.From(0, k*staged.Stride), end-first, channels)
	}
}
