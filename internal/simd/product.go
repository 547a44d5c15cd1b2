package simd

// portablePanel is the widest panel of the plain Go forms.
const portablePanel = len(zeros)

// TileRows is a multiple of the rows that any set's Product takes at once.
const TileRows = 12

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
	return s.panels(columns, s.assembly.tileVectors())
}

func (r *routines) tileVectors() int {
	return len(r.product) / r.tileRows
}

// Product computes p. The caller vouches for ARows, which must not be empty.
func (s Set) Product(p *Product) {
	init := p.Init
	if init.Data == nil {
		init = Matrix{Data: zeros[:]}
	}
	if r := s.assembly; r != nil {
		member, tail := r.split(p.Width)
		for done, rows := 0, r.tileRows; done < len(p.ARows); rows = len(p.ARows) - done {
			if tiles := (len(p.ARows) - done) / rows; tiles > 0 {
				r.product[(rows-1)*r.tileVectors()+member](
					p.C.From(done, 0).checked(tiles*rows, p.Width), p.C.Stride, &p.A.Data[0], &p.ARows[done], p.A.Stride, p.AStep,
					p.B.checked(p.Depth, p.Width), p.B.Stride, init.From(done, 0).checked(tiles*rows, p.Width), init.Stride, tiles, p.Depth, tail)
				done += tiles * rows
			}
		}
		return
	}
	for r, row := range p.ARows {
		c, a := p.C.Row(r, p.Width), p.A.From(int(row), 0).Data
		copy(c, init.Row(r, p.Width))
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

// Peak does nothing but Product's arithmetic, and returns how many operations that was.
func (s Set) Peak(rounds int) int {
	if r := s.assembly; r != nil {
		r.peak(rounds)
		return 2 * rounds * len(r.product) * r.lanes
	}
	var sums [portablePanel]float32
	for range rounds {
		addScaled(sums[:], 1, zeros[:])
	}
	return 2 * rounds * len(sums)
}
