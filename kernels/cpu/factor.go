package cpu

import "github.com/valence-ml/valence/internal/simd"

// A factor is the right-hand side of a product, cut into panels of columns.
type factor struct {
	matrix         simd.Matrix
	depth, columns int
	transposed     bool
	panels         simd.Panels

	packed                []float32 // if set, each panel in turn, contiguous and aligned
	packedDepth, firstRow int
}

// inPlace readies a factor to be used where it is.
func (f factor) inPlace(set simd.Set) factor {
	f.panels = set.ProductPanels(f.columns)
	return f
}

// layOut gives a factor room for its panels.
func (b *Backend) layOut(memory *scratch[float32], f factor) factor {
	f.packed, f.packedDepth = memory.take(f.depth*b.simd.Pad(f.columns)), f.depth
	return f.inPlace(b.simd)
}

// pack copies a factor's matrix to its panels.
func (b *Backend) pack(memory *scratch[float32], f factor) factor {
	f = b.layOut(memory, f)
	run(b, ceilDiv(f.depth, transposeStrip), 2*elementGrain/(transposeStrip*f.columns), packJob{f})
	return f
}

type packJob struct{ factor }

func (j *packJob) do(w *worker, first, end int) {
	first, end = first*transposeStrip, min(end*transposeStrip, j.depth)
	if !j.transposed {
		j.fill(w.simd, first, j.matrix.From(first, 0), end-first)
		return
	}
	for i := range j.panels.Count {
		panel, packed := j.panel(w.simd, i)
		w.simd.Transpose(packed.From(first, 0), j.matrix.From(panel.Start, first), panel.Width, end-first)
	}
}

// fill sets some rows of the panels.
func (f *factor) fill(set simd.Set, first int, from simd.Matrix, rows int) {
	for i := range f.panels.Count {
		panel, packed := f.panel(set, i)
		copyRows(packed.From(first, 0), from.From(0, panel.Start), rows, panel.Width)
	}
}

// rows returns a part of a packed factor.
func (f factor) rows(first, count int) factor {
	f.firstRow, f.depth = first, count
	return f
}

func (f *factor) panel(set simd.Set, i int) (simd.Panel, simd.Matrix) {
	panel := f.panels.At(i)
	if f.packed == nil {
		return panel, f.matrix.From(0, panel.Start)
	}
	return panel, simd.Matrix{Data: f.packed[panel.Start*f.packedDepth:], Stride: set.Pad(panel.Width)}.From(f.firstRow, 0)
}

func copyRows(dst, src simd.Matrix, rows, columns int) {
	for r := range rows {
		copy(dst.Row(r, columns), src.Row(r, columns))
	}
}

// transposeStrip is the number of rows that fill a cache line of the result.
const transposeStrip = 16
