package cuda

import "github.com/valence-ml/valence/kernels"

func (o *operands) slide(s kernels.Slide) slideArguments {
	return slideArguments{o.in(s.In.Offsets), o.in(s.Out.Offsets), int32(s.In.Count), int32(s.Width), int32(s.Stride), int32(s.Padding)}
}

// plan finds the row of X that each tap of each output reads, and if asked, the outputs that read each input.
func (b *Backend) plan(c kernels.Conv, ids kernels.Buffer, withTargets bool) (sources, targets kernels.Buffer) {
	if sources = b.temporary(c.Out.Rows * c.Width); withTargets {
		targets = b.temporary(c.In.Rows * c.Width)
	}
	var o operands
	record(b.q, planKernel, ceilDiv(c.In.Count, blockWarps), &planArguments{o.slide(c.Slide), o.in(ids), o.out(sources), o.out(targets)}, &o)
	return sources, targets
}

// Conv implements [kernels.Sliding].
func (b *Backend) Conv(y kernels.Buffer, c kernels.Conv) {
	b.beginScratch()
	b.conv(y, c, kernels.Buffer{})
}

func (b *Backend) conv(y kernels.Buffer, c kernels.Conv, ids kernels.Buffer) {
	sources, _ := b.plan(c, ids, false)
	b.multiply(product{kernels.MatMul{C: y, A: c.X, B: c.Weights, Bias: c.Bias, M: c.Out.Rows, N: c.Filters, K: c.Channels}, sources, c.Width})
}

// ConvBackward implements [kernels.Sliding].
func (b *Backend) ConvBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv) {
	b.beginScratch()
	b.convBackward(d, dy, c, kernels.Buffer{})
}

// convBackward gives d.X a row for each position, even with ids.
func (b *Backend) convBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv, ids kernels.Buffer) {
	sources, targets := b.plan(c, ids, d.X.Present())
	if d.X.Present() {
		b.multiply(product{kernels.MatMul{C: d.X, A: dy, B: c.Weights, M: c.In.Rows, N: c.Channels, K: c.Filters, TransposeB: true}, targets, c.Width})
	}
	b.multiply(product{kernels.MatMul{C: d.Weights, A: c.X, B: dy, M: c.Channels, N: c.Filters, K: c.Out.Rows, TransposeA: true}, sources, c.Width})
	b.sumRows(d.Bias, dy, c.Filters)
}

// MaxPool implements [kernels.Sliding].
func (b *Backend) MaxPool(y, winners, x kernels.Buffer, p kernels.Pool) { b.pool(y, winners, x, p, 0) }

func (b *Backend) pool(y, winners, x kernels.Buffer, p kernels.Pool, rectify int32) {
	var o operands
	record(b.q, poolKernel, p.In.Count, &poolArguments{o.slide(p.Slide), o.in(x), o.out(y), o.out(winners), int32(p.Channels), rectify}, &o)
}

// MaxPoolBackward implements [kernels.Sliding].
func (b *Backend) MaxPoolBackward(dx, dy, winners kernels.Buffer, p kernels.Pool) {
	var o operands
	record(b.q, unpoolKernel, p.In.Count, &poolArguments{o.slide(p.Slide), o.out(dx), o.in(dy), o.in(winners), int32(p.Channels), 0}, &o)
}

// Block reads the table's rows straight into the product's tiles, and rectifies as it pools.
func (b *Backend) Block(y, winners kernels.Buffer, block kernels.Block) {
	b.beginScratch()
	convolved := b.temporary(block.Conv.Out.Rows * block.Conv.Filters)
	b.conv(convolved, block.Conv, block.IDs)
	b.pool(y, winners, convolved, block.Pool, 1)
}

// BlockBackward implements [kernels.BlockFuser].
func (b *Backend) BlockBackward(d kernels.ConvGradients, dy, winners kernels.Buffer, groups kernels.Groups, block kernels.Block) {
	b.beginScratch()
	c, dTable := block.Conv, d.X
	dConvolved, gathered := b.temporary(c.Out.Rows*c.Filters), block.IDs.Present() && d.X.Present()
	b.MaxPoolBackward(dConvolved, dy, winners, block.Pool)
	if gathered {
		d.X = b.temporary(c.In.Rows * c.Channels)
	}
	b.convBackward(d, dConvolved, c, block.IDs)
	if gathered {
		b.SumGroups(dTable, d.X, groups, c.Channels)
	}
}
