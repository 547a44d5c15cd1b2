package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

const (
	// Below packingRows rows, copying B into panels costs more than it saves.
	packingRows = 64
	// A task takes up to blockRows rows, which stay in cache while each panel passes.
	blockRows = 8 * simd.TileRows
	// A panel is used blockDepth rows at a time, which stay in cache while the rows pass.
	blockDepth = 256
	// taskWork is the number of multiplications that repay a hand-over to another thread.
	taskWork = 1 << 20
)

// A product is c = a·b + init, for the rows of a that are listed.
type product struct {
	c, a  simd.Matrix
	aRows []int32
	aStep int
	b     factor
	init  simd.Matrix // optional: c itself, or one row with a stride of 0
}

// multiply computes the product's rows [first, end), in panels [firstPanel, endPanel).
func (p *product) multiply(set simd.Set, first, end, firstPanel, endPanel int) {
	part := simd.Product{ARows: p.aRows[first:end], AStep: p.aStep}
	step := ceilDiv(p.b.depth, ceilDiv(p.b.depth, blockDepth))
	for k := 0; k < p.b.depth; k += step {
		part.A, part.Depth = p.a.From(0, k*p.aStep), min(step, p.b.depth-k)
		for i := firstPanel; i < endPanel; i++ {
			panel, b := p.b.panel(set, i)
			part.C, part.B, part.Width = p.c.From(first, panel.Start), b.From(k, 0), panel.Width
			if k > 0 {
				part.Init = part.C
			} else if p.init.Data != nil {
				part.Init = p.init.From(first, panel.Start)
			}
			set.Product(&part)
		}
	}
}

// multiplyAll computes the product on this thread.
func (p *product) multiplyAll(set simd.Set) {
	if len(p.aRows) > 0 {
		p.multiply(set, 0, len(p.aRows), 0, p.b.panels.Count)
	}
}

// do takes items that are each one panel of one block of rows.
func (p *product) do(w *worker, first, end int) {
	for panels := p.b.panels.Count; first < end; first = (first/panels + 1) * panels {
		row := first / panels * blockRows
		p.multiply(w.simd, row, min(row+blockRows, len(p.aRows)), first%panels, min(first%panels+end-first, panels))
	}
}

// matMul computes the first rows of p, on all threads.
func (b *Backend) matMul(p product, rows int) {
	if p.aRows, p.b = b.count(rows), p.b.inPlace(b.simd); p.b.transposed || rows >= packingRows {
		p.b = b.pack(&b.packed, p.b)
	}
	b.share(p)
}

// share divides a product, whose factor has its panels, among the threads.
func (b *Backend) share(p product) {
	rows, panels := len(p.aRows), p.b.panels.Count
	const storeDepth = 16 // the multiplications that writing a result is worth
	items, itemWork := ceilDiv(rows, blockRows)*panels, min(rows, blockRows)*(p.b.depth+storeDepth)*b.simd.Pad(ceilDiv(p.b.columns, panels))
	// A thread that takes a whole block reads its rows only once.
	run(b, items, max(ceilDiv(taskWork, itemWork), min(panels, items/b.threads()), items/(16*b.threads())), p)
}

// MatMul implements [kernels.Dense].
func (b *Backend) MatMul(m kernels.MatMul) {
	g := Gemm{
		M: m.M, N: m.N, K: m.K, TransposeA: m.TransposeA, TransposeB: m.TransposeB,
		A: floats(m.A), AStride: m.K, B: floats(m.B), BStride: m.N, C: floats(m.C), CStride: m.N,
	}
	if m.TransposeA {
		g.AStride = m.M
	}
	if m.TransposeB {
		g.BStride = m.K
	}
	p := g.product()
	p.init.Data = floats(m.Bias)
	b.matMul(p, m.M)
}

// Peak keeps every thread multiplying in registers for a moment, and returns how many operations that was.
func (b *Backend) Peak() (flops int) {
	run(b, b.threads()*peakTasks, 1, peakJob{})
	return b.threads() * peakTasks * peakRounds * b.simd.Peak(1)
}

const peakTasks, peakRounds = 20, 20_000

type peakJob struct{}

func (*peakJob) do(w *worker, first, end int) { w.simd.Peak((end - first) * peakRounds) }
