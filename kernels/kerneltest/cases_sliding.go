package kerneltest

import (
	"fmt"
	"math"

	"github.com/valence-ml/valence/kernels"
)

// A layer is the shape of a convolution and of the pooling after it.
type layer struct {
	lengths           []int
	channels, filters int
	conv, pool        kernels.Window
}

func window(width, stride, padding int) kernels.Window {
	return kernels.Window{Width: width, Stride: stride, Padding: padding}
}

func (l layer) String() string {
	return fmt.Sprintf("%dx%dx%d/conv%d.%d.%d/pool%d.%d.%d", len(l.lengths), l.channels, l.filters,
		l.conv.Width, l.conv.Stride, l.conv.Padding, l.pool.Width%math.MaxInt32, l.pool.Stride, l.pool.Padding)
}

func slidingCases() (table cases) {
	mixed := []int{1, 9, 2, 30, 3, 4, 17, 1, 5}
	many := make([]int, 41)
	for i := range many {
		many[i] = 1 + i*7%19
	}
	for _, l := range []layer{
		{[]int{1}, 1, 1, window(1, 1, 0), window(1, 1, 0)},
		{[]int{2}, 5, 3, window(7, 1, 0), kernels.Global},
		{mixed, 52, 40, window(4, 1, 3), window(4, 2, 0)},
		{mixed, 17, 67, window(3, 1, 0), window(3, 1, 0)},
		{mixed, 7, 9, window(2, 3, 1), window(2, 3, 0)},
		{mixed, 6, 16, window(5, 2, 2), window(3, 2, 1)},
		{many, 9, 35, window(2, 1, 0), kernels.Global},
		{[]int{3, 400, 1}, 3, 5, window(8, 1, 7), window(7, 4, 0)},
		{[]int{4, 3}, 150, 261, window(2, 1, 1), window(2, 1, 0)},
		{mixed, 33, 40, window(3, 1, 0), window(3, 1, 0)},
		{[]int{130, 2, 250}, 32, 33, window(4, 1, 3), kernels.Global},
		{mixed, 35, 32, window(5, 1, 1), window(4, 2, 0)},
		{[]int{7, 1, 9, 12}, 32, 36, window(7, 1, 0), kernels.Global},
		{many, 5, 70, window(3, 2, 1), kernels.Global},
	} {
		table.add(both(l.convolution), "Conv/%v", l)
		table.add(l.weightsGradientAlone, "Conv/withoutX/%v", l)
		table.add(both(l.pooling), "MaxPool/%v", l)
		table.add(both(l.block(0)), "Block/%v", l)
		table.add(both(l.block(13)), "GatheredBlock/%v", l)
	}
	table.add(func(w *workspace) func() {
		slide, _ := w.slide(kernels.Global, []int{3})
		x, y, winners := w.floats(1, math.Inf(-1), math.NaN(), math.Inf(-1), 2, math.Inf(-1)), w.output(2), w.intOutput(2)
		return func() { w.MaxPool(y, winners, x, kernels.Pool{Slide: slide, Channels: 2}) }
	}, "MaxPool/NotFinite")
	return table
}

// passes makes the operands of an operation that has a backward pass.
type passes func(w *workspace) (forward, backward func())

func both(p passes) func(w *workspace) func() {
	return func(w *workspace) func() {
		forward, backward := p(w)
		return func() { forward(); backward() }
	}
}

// operands has a table of that many words for its X, or else a row for each position.
func (l layer) operands(w *workspace, fill func(int) kernels.Buffer, words int) (kernels.Conv, kernels.ConvGradients, []int) {
	slide, lengths := w.slide(l.conv, l.lengths)
	inputs, weights := slide.In.Rows*l.channels, l.conv.Width*l.channels*l.filters
	if words > 0 {
		inputs = words * l.channels
	}
	c := kernels.Conv{Slide: slide, Channels: l.channels, Filters: l.filters, X: fill(inputs), Weights: fill(weights), Bias: fill(l.filters)}
	return c, kernels.ConvGradients{X: w.output(inputs), Weights: w.output(weights), Bias: w.output(l.filters)}, lengths
}

func (l layer) convolution(w *workspace) (forward, backward func()) {
	c, d, _ := l.operands(w, w.signed, 0)
	y, dy := w.output(c.Out.Rows*l.filters), w.coarse(c.Out.Rows*l.filters)
	return func() { w.Conv(y, c) }, func() { w.ConvBackward(d, dy, c) }
}

func (l layer) weightsGradientAlone(w *workspace) func() {
	c, d, _ := l.operands(w, w.signed, 0)
	dy := w.coarse(c.Out.Rows * l.filters)
	return func() { w.ConvBackward(kernels.ConvGradients{Weights: d.Weights, Bias: d.Bias}, dy, c) }
}

func (l layer) pooling(w *workspace) (forward, backward func()) {
	slide, _ := w.slide(l.pool, l.lengths)
	p, in, out := kernels.Pool{Slide: slide, Channels: l.filters}, slide.In.Rows*l.filters, slide.Out.Rows*l.filters
	x, dy, y, winners, dx := w.coarse(in), w.signed(out), w.output(out), w.intOutput(out), w.output(in)
	return func() { w.MaxPool(y, winners, x, p) }, func() { w.MaxPoolBackward(dx, dy, winners, p) }
}

// block tests the fusion where the backend has it, and else the composition that defines it.
func (l layer) block(words int) passes {
	return func(w *workspace) (forward, backward func()) {
		c, d, lengths := l.operands(w, w.coarse, words)
		slide, _ := w.slide(l.pool, lengths)
		b, out := kernels.Block{Conv: c, Pool: kernels.Pool{Slide: slide, Channels: l.filters}}, slide.Out.Rows*l.filters
		var groups kernels.Groups
		if words > 0 {
			ids := w.indices(c.In.Rows, words)
			b.IDs, groups = w.ints(ids...), w.groups(ids, words)
		}
		y, dy, winners := w.output(out), w.coarse(out), w.private(w.intOutput(out))
		if fuser, ok := w.Backend.(kernels.BlockFuser); ok {
			return func() { fuser.Block(y, winners, b) }, func() { fuser.BlockBackward(d, dy, winners, groups, b) }
		}
		return composeBlock(w, b, d, groups, y, dy, winners)
	}
}

func composeBlock(w *workspace, b kernels.Block, d kernels.ConvGradients, groups kernels.Groups, y, dy, winners kernels.Buffer) (forward, backward func()) {
	c, table, dTable := b.Conv, b.Conv.X, d.X
	if b.IDs.Present() {
		c.X, d.X = w.private(w.output(c.In.Rows*c.Channels)), w.private(w.output(c.In.Rows*c.Channels))
	}
	convolved, dPooled := w.private(w.output(c.Out.Rows*c.Filters)), w.private(w.output(b.Pool.Out.Rows*c.Filters))
	forward = func() {
		if b.IDs.Present() {
			w.Gather(c.X, table, b.IDs, c.Channels)
		}
		w.Conv(convolved, c)
		w.MaxPool(y, winners, convolved, b.Pool)
		w.Map(kernels.ReLU, y, y)
	}
	return forward, func() {
		w.MapBackward(kernels.ReLU, dPooled, dy, y, y)
		w.MaxPoolBackward(convolved, dPooled, winners, b.Pool)
		w.ConvBackward(d, convolved, c)
		if b.IDs.Present() {
			w.SumGroups(dTable, d.X, groups, c.Channels)
		}
	}
}
