package cuda

import "github.com/valence-ml/valence/kernels"

// The largest tile of a product, as in product.cuh.
const (
	tileRows    = 128
	tileColumns = 64
	tileDepth   = 16
)

// A product is a matrix product, or with rowMap and taps a pass of a convolution. See product.cuh.
type product struct {
	kernels.MatMul
	rowMap kernels.Buffer
	taps   int
}

// MatMul implements [kernels.Dense].
func (b *Backend) MatMul(m kernels.MatMul) {
	b.beginScratch()
	b.multiply(product{MatMul: m, taps: 1})
}

func (b *Backend) multiply(p product) {
	columnTiles := ceilDiv(p.N, tileColumns)
	width := ceilDiv(ceilDiv(p.N, columnTiles), 8) * 8
	k, tiles, slabs := productNN, ceilDiv(p.M, tileRows)*columnTiles, 1
	if p.TransposeB {
		k = productNT
	}
	if p.TransposeA {
		// Enough slabs for two tiles on each multiprocessor, if each is deep enough to repay its sum.
		const shallowest = 8 * tileDepth
		tiles = ceilDiv(p.taps*ceilDiv(p.M, 4)*4, tileRows) * columnTiles
		slabs = min(ceilDiv(2*b.q.Multiprocessors, tiles), ceilDiv(p.K, shallowest))
		if k = productTN; p.TransposeB {
			k = productTT
		}
	}
	slabDepth := ceilDiv(ceilDiv(p.K, slabs), tileDepth) * tileDepth
	c := p.C
	if slabs = ceilDiv(p.K, slabDepth); slabs > 1 {
		c = b.temporary(slabs * elements(p.C))
	}

	var o operands
	record(b.q, k, tiles*slabs, &productArguments{
		o.out(c), o.in(p.A), o.in(p.B), o.in(p.Bias), o.in(p.rowMap),
		int32(p.M), int32(p.N), int32(p.K), int32(p.taps), int32(width), int32(slabDepth),
	}, &o)
	if slabs > 1 {
		b.sumRows(p.C, c, elements(p.C))
	}
}
