package simd

// MaskBits is the depth of a MaskedProduct.
const MaskBits = 64

// A MaskedProduct is C += A·B, where bit k of Masks[r] is set if A[r,k] counts.
// It suits an A that is mostly zeros, as gradients are after ReLU and pooling.
type MaskedProduct struct {
	C, A, B Matrix
	AStep   int // between the elements of a row of A
	Masks   []uint64
	Width   int // whole vectors, within one of RowPanels
}

// RowPanels cuts columns into panels whose rows fit in the registers.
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

// RowMasks sets bit k of masks[r] where x[r,k] is not zero. The columns are whole vectors, up to MaskBits.
func (s Set) RowMasks(masks []uint64, x Matrix, columns int) {
	if s.assembly != nil {
		s.assembly.rowMasks(&masks[0], x.checked(len(masks), columns), x.Stride, len(masks), columns)
		return
	}
	for r := range masks {
		masks[r] = 0
		for k, value := range x.Row(r, columns) {
			if value != 0 {
				masks[r] |= 1 << k
			}
		}
	}
}

// TransposeMasks turns the masks of a square's rows into those of its columns, by swapping ever smaller corners.
func TransposeMasks(masks *[MaskBits]uint64) {
	for side, low := 32, uint64(1<<32-1); side > 0; side, low = side/2, low^low<<(side/2) {
		for r := 0; r < MaskBits; r = (r + side + 1) &^ side {
			upper, lower := &masks[r%MaskBits], &masks[(r+side)%MaskBits]
			swapped := (*upper>>(side&63) ^ *lower) & low
			*upper, *lower = *upper^swapped<<(side&63), *lower^swapped
		}
	}
}

// A Term is a multiple of a row. Its layout is known to the assembly.
type Term struct {
	Row    int32
	Factor float32
}

// Terms gives each row of Held the next Count of the List, which name rows of Listed.
// The caller vouches for those, which may overlap.
type Terms struct {
	Held, Listed Matrix
	List         []Term
	Count        int
	Width        int // whole vectors, within one of RowPanels
}

// GatherTerms adds its terms to each held row.
func (s Set) GatherTerms(t Terms) {
	if s.assembly != nil {
		t.run(s.assembly, s.assembly.gatherTerms)
		return
	}
	for i, term := range t.List {
		addScaled(t.Held.Row(i/t.Count, t.Width), term.Factor, t.Listed.Row(int(term.Row), t.Width))
	}
}

// ScatterTerms adds that multiple of the held row to the row that each term names.
func (s Set) ScatterTerms(t Terms) {
	if s.assembly != nil {
		t.run(s.assembly, s.assembly.scatterTerms)
		return
	}
	for i, term := range t.List {
		addScaled(t.Listed.Row(int(term.Row), t.Width), term.Factor, t.Held.Row(i/t.Count, t.Width))
	}
}

func (t *Terms) run(r *routines, family []termsFunc) {
	member, _ := r.split(t.Width)
	rows := len(t.List) / t.Count
	family[member](t.Held.checked(rows, t.Width), t.Held.Stride, &t.Listed.Data[0], t.Listed.Stride, &t.List[0].Row, rows, t.Count)
}
