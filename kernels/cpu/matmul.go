package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

const (
	// Below packingRows rows, copying B into panels costs more than it saves.
	packingRows = 64
	// A task takes up to blockRows rows, which stay in cache while each panel passes.
	blockRows = 16 * simd.TileRows
	// A panel is used blockDepth rows at a time, which stay in the second-level cache.
	blockDepth = 640
	// taskWork is the number of multiplications that repay a hand-over to another thread.
	taskWork = 1 << 19
)

// A factor is the right-hand side of a product, cut into panels of columns.
type factor struct {
	matrix         simd.Matrix
	depth, columns int
	transposed     bool
	panels         simd.Panels
	packed         []float32 // if set, each panel in turn, contiguous and aligned
}

// prepare readies a factor to be multiplied by so many rows.
func (b *Backend) prepare(f factor, rows int) factor {
	f.panels = b.simd.ProductPanels(f.columns)
	if f.transposed || rows >= packingRows {
		f.packed = b.packed.take(f.depth * b.simd.Pad(f.columns))
		run(b, ceilDiv(f.depth, transposeStrip), 2*elementGrain/(transposeStrip*f.columns), packJob{f})
	}
	return f
}

func (f *factor) panel(set simd.Set, i int) (simd.Panel, simd.Matrix) {
	panel := f.panels.At(i)
	if f.packed == nil {
		return panel, f.matrix.From(0, panel.Start)
	}
	return panel, simd.Matrix{Data: f.packed[panel.Start*f.depth:], Stride: set.Pad(panel.Width)}
}

type packJob struct{ factor }

func (j *packJob) do(w *worker, first, end int) {
	first, end = first*transposeStrip, min(end*transposeStrip, j.depth)
	for i := range j.panels.Count {
		panel, packed := j.panel(w.simd, i)
		if j.transposed {
			w.simd.Transpose(packed.From(first, 0), j.matrix.From(panel.Start, first), panel.Width, end-first)
		} else {
			copyRows(packed.From(first, 0), j.matrix.From(first, panel.Start), end-first, panel.Width)
		}
	}
}

func copyRows(dst, src simd.Matrix, rows, columns int) {
	for r := range rows {
		copy(dst.Row(r, columns), src.Row(r, columns))
	}
}

// A product is c = a·b + bias, for the rows of a that are listed.
type product struct {
	c, a  simd.Matrix
	aRows []int32
	aStep int
	b     factor
	bias  []float32
}

// multiply computes panel i of the product's rows [first, end).
func (p *product) multiply(set simd.Set, i, first, end int) {
	panel, b := p.b.panel(set, i)
	part := simd.Product{C: p.c.From(first, panel.Start), ARows: p.aRows[first:end], AStep: p.aStep, Width: panel.Width}
	if p.bias != nil {
		part.Init.Data = p.bias[panel.Start:]
	}
	step := ceilDiv(p.b.depth, ceilDiv(p.b.depth, blockDepth))
	for k := 0; k < p.b.depth; k += step {
		part.A, part.B, part.Depth = p.a.From(0, k*p.aStep), b.From(k, 0), min(step, p.b.depth-k)
		set.Product(part)
		part.Init = part.C
	}
}

// do takes items that are each one panel of one block of rows.
func (p *product) do(w *worker, first, end int) {
	for item := first; item < end; item++ {
		row := item / p.b.panels.Count * blockRows
		p.multiply(w.simd, item%p.b.panels.Count, row, min(row+blockRows, len(p.aRows)))
	}
}

// matMul computes the first rows of p, on all threads.
func (b *Backend) matMul(p product, rows int) {
	p.aRows, p.b = b.count(rows), b.prepare(p.b, rows)
	itemWork := min(rows, blockRows) * p.b.depth * ceilDiv(p.b.columns, p.b.panels.Count)
	run(b, ceilDiv(rows, blockRows)*p.b.panels.Count, ceilDiv(4*taskWork, itemWork), p)
}

// MatMul implements [kernels.Dense].
func (b *Backend) MatMul(m kernels.MatMul) {
	p := product{
		c: matrixOf(m.C, m.N), a: matrixOf(m.A, m.K), aStep: 1, bias: floats(m.Bias),
		b: factor{matrix: matrixOf(m.B, m.N), depth: m.K, columns: m.N, transposed: m.TransposeB},
	}
	if m.TransposeA {
		p.a.Stride, p.aStep = 1, m.M
	}
	if m.TransposeB {
		p.b.matrix.Stride = m.K
	}
	b.matMul(p, m.M)
}
