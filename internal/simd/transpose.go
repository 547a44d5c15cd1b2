package simd

// Transpose sets y[c,r] = x[r,c].
func (s Set) Transpose(y, x Matrix, rows, columns int) {
	block, r := min(s.Lanes(), 8), 0
	if whole := columns / block * block; s.assembly != nil && whole > 0 {
		for ; r+block <= rows; r += block {
			s.assembly.transpose(y.From(0, r).checked(whole, block), y.Stride,
				x.From(r, 0).checked(block, whole), x.Stride, whole/block)
			transposeRange(y, x, r, r+block, whole, columns)
		}
	}
	transposeRange(y, x, r, rows, 0, columns)
}

func transposeRange(y, x Matrix, firstRow, endRow, firstColumn, endColumn int) {
	for c := firstColumn; c < endColumn; c++ {
		for r := firstRow; r < endRow; r++ {
			y.Data[c*y.Stride+r] = x.Data[r*x.Stride+c]
		}
	}
}
