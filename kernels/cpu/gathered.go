package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// gatheredBackward is the backward pass of a block whose input repeats the rows
// of c.X. It first sums the output's gradient by row and tap, so that each row
// is multiplied once.
func (b *Backend) gatheredBackward(j spreadJob, d kernels.ConvGradients, groups kernels.Groups, c kernels.Conv) {
	padded := b.spread(j, c)
	rows, filters := len(floats(c.X))/c.Channels, padded.rows.Stride
	columns := c.Width * filters

	// The outputs that an occurrence feeds are the Width rows that end at its
	// own: one slice, with the taps in reverse.
	slices, members := b.occurrences.take(2*c.In.Rows), ints(groups.Members)
	byPosition, byGroup := slices[:c.In.Rows], slices[c.In.Rows:]
	for row := int(padded.spans[0]); row < len(padded.sources); row++ {
		if source := padded.sources[row]; source != noSource {
			byPosition[source] = int32(row - c.Width + 1)
		}
	}
	for i, position := range members {
		byGroup[i] = byPosition[position]
	}
	byTap := takeMatrix(&b.products, rows, columns)
	b.sumGroups(byTap, padded.rows, columns, ints(groups.Starts), byGroup)
	b.SumRows(d.Bias, kernels.HostBuffer(padded.sums.Data), c.Filters)

	reversed := takeMatrix(&b.transposed, c.Channels, columns)
	tap := func(weights kernels.Buffer, k int) (natural, inReversed simd.Matrix) {
		return matrixOf(weights, c.Filters).From(k*c.Channels, 0), reversed.From(0, (c.Width-1-k)*filters)
	}
	if d.X.Present() {
		clear(reversed.Data)
		for k := range c.Width {
			from, to := tap(c.Weights, k)
			copyRows(to, from, c.Channels, c.Filters)
		}
		b.matMul(product{
			c: matrixOf(d.X, c.Channels), a: byTap, aStep: 1,
			b: factor{matrix: reversed, depth: columns, columns: c.Channels, transposed: true},
		}, rows)
	}
	b.matMul(product{
		c: reversed, a: simd.Matrix{Data: floats(c.X), Stride: 1}, aStep: c.Channels,
		b: factor{matrix: byTap, depth: rows, columns: columns},
	}, c.Channels)
	for k := range c.Width {
		to, from := tap(d.Weights, k)
		copyRows(to, from, c.Channels, c.Filters)
	}
}
