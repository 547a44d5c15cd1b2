package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// After ReLU and max-pooling, most of a convolution's output gradient is zero.
// So its backward pass is made of products that skip the zeros.
//
// It works on a few sequences at a time, in cache. Each has its zero rows, and an
// output's gradient lies in the row where its window starts. Rows are padded to
// whole vectors, so a window is one aligned slice.

// ConvBackward implements [kernels.Sliding].
func (b *Backend) ConvBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv) {
	b.convBackward(backwardJob{outputGradient: outputGradient{dy: matrixOf(dy, c.Filters)}}, d, c, c.Out.Rows)
}

// BlockBackward implements [kernels.BlockFuser].
func (b *Backend) BlockBackward(d kernels.ConvGradients, dy, winners kernels.Buffer, groups kernels.Groups, block kernels.Block) {
	c := block.Conv
	j := backwardJob{outputGradient: outputGradient{pool: poolingOf(block.Pool, dy, winners)}, ids: ints(block.IDs)}
	j.byWinners = block.Pool.Out.Rows == c.Out.Count && c.Out.Rows >= sparseEnough*c.Out.Count
	switch {
	case j.ids != nil && !j.byWinners:
		b.gatheredBackward(j.outputGradient, d, groups, c)
	case j.ids != nil && d.X.Present():
		byPosition := d
		byPosition.X = kernels.HostBuffer(b.gradients.take(c.In.Rows * c.Channels))
		b.convBackward(j, byPosition, c, block.Pool.Out.Rows)
		b.SumGroups(d.X, byPosition.X, groups, c.Channels)
	default:
		b.convBackward(j, d, c, block.Pool.Out.Rows)
	}
}

// convBackward expects about so many terms in the gradient of a weight.
func (b *Backend) convBackward(j backwardJob, d kernels.ConvGradients, c kernels.Conv, terms int) {
	j.slide, j.filters, j.x = slideOf(c.Slide), c.Filters, matrixOf(c.X, c.Channels)
	j.layout = newFilterLayout(b.simd, c)
	if d.X.Present() {
		j.dx, j.weights = matrixOf(d.X, c.Channels), b.transposed.take(j.layout.size())
		j.layout.arrange(b, j.weights, matrixOf(c.Weights, c.Filters))
	}
	j.partials = b.takePartials(terms, j.layout.size(), c.Filters)
	b.count(max(j.longest()+chunkRows, mostParts))
	run(b, j.partials.count, 1, j)
	j.layout.total(b, matrixOf(d.Weights, c.Filters), j.partials)
	j.partials.sum(b.team.workers[0], floats(d.Bias), j.layout.size())
}

// outputGradient is in dy, or comes through pool if dy is empty.
type outputGradient struct {
	slide
	filters int
	dy      simd.Matrix
	pool    pooling
}

// layOut writes the padded rows of sequence i.
func (g *outputGradient) layOut(w *worker, i int, rows simd.Matrix) {
	row, outputs := g.outputs(i)
	written := 0
	if g.Stride == 1 && rows.Stride == g.filters {
		written = outputs
	}
	clear(rows.Data[written*rows.Stride : g.padded(i)*rows.Stride])
	if rows.Stride *= g.Stride; g.dy.Data != nil {
		copyRows(rows, g.dy.From(row, 0), outputs, g.filters)
	} else {
		g.pool.backward(w, i, rows)
	}
}

// addRows adds the first rows of x to sum.
func (w *worker) addRows(sum []float32, x simd.Matrix, rows int) {
	all := w.starts.take(2)
	all[0], all[1] = 0, int32(rows)
	w.simd.SumRows(simd.Matrix{Data: sum}, x, len(sum), all, w.counting, sum)
}

// backwardJob's items are the parts of the batch.
type backwardJob struct {
	outputGradient
	byWinners bool
	x, dx     simd.Matrix // dx is optional
	ids       []int32     // optional: the row of x at each position
	layout    filterLayout
	weights   []float32
	partials  partials
}

// A chunk is sequences [first, end), padded and laid end to end.
type chunk struct {
	first, end, rows int
	x, dx            simd.Matrix
	dWeights, dBias  []float32
}

// chunkRows is about as many as fit the second-level cache, with their gradients.
const chunkRows = 3 * simd.MaskBits

func (j *backwardJob) do(w *worker, firstPart, endPart int) {
	rows, most, fewest := int(j.out[len(j.out)-1]), chunkRows, 1
	if j.byWinners {
		most, fewest = j.winnersChunk()
	}
	for part := firstPart; part < endPart; part++ {
		var c chunk
		c.dWeights, c.dBias = j.partials.start(part)
		first, end := j.starting(rows*part/j.partials.count, rows*(part+1)/j.partials.count)
		for c.end = first; c.end < end; {
			for c.first, c.rows = c.end, 0; c.end < end && (c.end-c.first < fewest || c.rows+j.padded(c.end) <= most); c.end++ {
				c.rows += j.padded(c.end)
			}
			j.stage(w, &c)
			if j.byWinners {
				j.followWinners(w, &c)
			} else {
				j.followMasks(w, &c)
			}
			j.unstage(&c)
		}
	}
}

func (j *backwardJob) stage(w *worker, c *chunk) {
	channels := j.x.Stride
	c.x = takeMatrix(&w.input, c.rows, w.simd.Pad(channels))
	clear(c.x.Data)
	for i, base := c.first, j.Padding; i < c.end; i, base = i+1, base+j.padded(i) {
		row, length := j.inputs(i)
		for position := range length {
			source := row + position
			if j.ids != nil {
				source = int(j.ids[source])
			}
			copy(c.x.Row(base+position, channels), j.x.Row(source, channels))
		}
	}
	if j.dx.Data != nil {
		c.dx = takeMatrix(&w.output, c.rows, c.x.Stride)
		clear(c.dx.Data)
	}
}

func (j *backwardJob) unstage(c *chunk) {
	for i, base := c.first, j.Padding; i < c.end && j.dx.Data != nil; i, base = i+1, base+j.padded(i) {
		row, length := j.inputs(i)
		copyRows(j.dx.From(row, 0), c.dx.From(base, 0), length, j.dx.Stride)
	}
}
