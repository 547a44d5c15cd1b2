package simd

// portablePanel is the widest panel of the plain Go forms.
const portablePanel = len(zeros)

// TileRows is the number of rows that Product takes at once. It is fastest on a multiple.
const TileRows = 6

// A Product is C = Init + A·B for one panel of B.
type Product struct {
	C, B Matrix
	// Row r of A is row ARows[r] of the view, and its elements are AStep apart.
	A     Matrix
	ARows []int32
	AStep int
	// Init may be C itself, one row with a stride of 0, or empty for zeros.
	Init         Matrix
	Depth, Width int
}

// ProductPanels cuts columns into panels that Product accepts.
func (s Set) ProductPanels(columns int) Panels {
	if s.assembly == nil {
		return s.panels(columns, portablePanel)
	}
	return s.panels(columns, len(s.assembly.product))
}

// Product computes p. The caller vouches for ARows, which must not be empty.
func (s Set) Product(p Product) {
	if p.Init.Data == nil {
		p.Init = Matrix{Data: zeros[:]}
	}
	if r := s.assembly; r != nil {
		rows := len(p.ARows)
		member, tail := r.split(p.Width)
		r.product[member](p.C.checked(rows, p.Width), p.C.Stride, &p.A.Data[0], &p.ARows[0], p.A.Stride, p.AStep,
			p.B.checked(p.Depth, p.Width), p.B.Stride, p.Init.checked(rows, p.Width), p.Init.Stride, rows, p.Depth, tail)
		return
	}
	for r, row := range p.ARows {
		c, a := p.C.Row(r, p.Width), p.A.From(int(row), 0).Data
		copy(c, p.Init.Row(r, p.Width))
		for k := range p.Depth {
			addScaled(c, a[k*p.AStep], p.B.Row(k, p.Width))
		}
	}
}

func addScaled(y []float32, a float32, x []float32) {
	for i, value := range x[:len(y)] {
		y[i] += a * value
	}
}

// MaskBits is the depth of a MaskedProduct.
const MaskBits = 32

// A MaskedProduct is C += A·B, where bit k of Masks[r] is set if A[r,k] counts.
// It suits an A that is mostly zeros, as gradients are after ReLU and pooling.
type MaskedProduct struct {
	C, A, B Matrix
	AStep   int // between the elements of a row of A
	Masks   []uint32
	Width   int // whole vectors, within one of RowPanels
}

// RowPanels cuts columns into panels that MaskedProduct accepts.
func (s Set) RowPanels(columns int) Panels {
	if s.assembly == nil {
		return s.panels(columns, portablePanel)
	}
	return s.panels(columns, len(s.assembly.maskedProduct))
}

// MaskedProduct computes p a row at a time, so the rows of C may overlap. The
// caller vouches for the masks.
func (s Set) MaskedProduct(p MaskedProduct) {
	if r := s.assembly; r != nil {
		member, _ := r.split(p.Width)
		r.maskedProduct[member](p.C.checked(len(p.Masks), p.Width), p.C.Stride,
			&p.A.Data[0], p.A.Stride, p.AStep, &p.Masks[0], &p.B.Data[0], p.B.Stride, len(p.Masks))
		return
	}
	for r, mask := range p.Masks {
		for k := range MaskBits {
			if mask>>k&1 != 0 {
				addScaled(p.C.Row(r, p.Width), p.A.Data[r*p.A.Stride+k*p.AStep], p.B.Row(k, p.Width))
			}
		}
	}
}

// RowMasks sets bit k of masks[r] where x[r,k] is not zero, for k < columns ≤ MaskBits.
func (s Set) RowMasks(masks []uint32, x Matrix, columns int) {
	if s.assembly != nil {
		s.assembly.rowMasks(&masks[0], x.checked(len(masks), columns), x.Stride, len(masks), columns)
		return
	}
	nonzeroMasks(masks, x.Data, x.Stride, 1, columns)
}

// ColumnMasks sets bit k of masks[c] where x[k,c] is not zero, for k < rows ≤ MaskBits.
func (s Set) ColumnMasks(masks []uint32, x Matrix, rows int) {
	if s.assembly != nil {
		s.assembly.columnMasks(&masks[0], x.checked(rows, len(masks)), x.Stride, rows, len(masks))
		return
	}
	nonzeroMasks(masks, x.Data, 1, x.Stride, rows)
}

func nonzeroMasks(masks []uint32, x []float32, maskStep, bitStep, bits int) {
	for i := range masks {
		masks[i] = 0
		for k := range bits {
			if x[i*maskStep+k*bitStep] != 0 {
				masks[i] |= 1 << k
			}
		}
	}
}
