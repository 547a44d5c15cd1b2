package simd

import "math"

// SumRows sets each y[g] to init plus the rows of x that
// members[starts[g]:starts[g+1]] names. A nil init is zeros. The caller vouches
// for the members.
func (s Set) SumRows(y, x Matrix, width int, starts, members []int32, init []float32) {
	groups, panels := len(starts)-1, s.RowPanels(width)
	for i := range panels.Count {
		panel, first := panels.At(i), zeros[:]
		if init != nil {
			first = init[panel.Start:]
		}
		y, x, first := y.From(0, panel.Start), x.From(0, panel.Start), first[:panel.Width]
		if r := s.assembly; r != nil {
			member, tail := r.split(panel.Width)
			r.sumRows[member](y.checked(groups, panel.Width), y.Stride, &x.Data[0], x.Stride,
				&starts[0], &members[0], &first[0], groups, tail)
			continue
		}
		for g := range groups {
			sum := y.Row(g, panel.Width)
			copy(sum, first)
			for _, row := range members[starts[g]:starts[g+1]] {
				addScaled(sum, 1, x.Row(int(row), panel.Width))
			}
		}
	}
}

// NoWinner marks a maximum that rectification replaced by zero.
const NoWinner = -1

// MaxRows sets y to the maximum of each column of x, whose rows are len(y)
// long and numbered from firstRow, and winners to the row that first reaches
// it. NaN beats everything. With rectify, a maximum must exceed zero.
func (s Set) MaxRows(y []float32, winners []int32, x []float32, firstRow int, rectify bool) {
	floor, floorRow := float32(math.Inf(-1)), int32(firstRow)
	if rectify {
		floor, floorRow = 0, NoWinner
	}
	n, winners := len(y), winners[:len(y)]
	if s.assembly != nil {
		s.assembly.maxRows(&y[0], &winners[0], &x[:n][0], len(x)/n, n, floor, floorRow, int32(firstRow))
		return
	}
	for c := range y {
		y[c], winners[c] = floor, floorRow
	}
	for r := range len(x) / n {
		for c, value := range x[r*n:][:n] {
			if value > y[c] || math.IsNaN(float64(value)) {
				y[c], winners[c] = value, int32(firstRow+r)
			}
		}
	}
}

// RouteRows sets y to the sum of each column of x, whose rows are len(y) long,
// over the elements whose winner is row.
func (s Set) RouteRows(y, x []float32, winners []int32, row int) {
	n, winners := len(y), winners[:len(x)]
	if s.assembly != nil && len(x) >= n {
		s.assembly.routeRows(&y[0], &x[0], &winners[0], len(x)/n, n, int32(row))
		return
	}
	clear(y)
	for start := 0; start < len(x); start += n {
		for c, winner := range winners[start:][:n] {
			if int(winner) == row {
				y[c] += x[start+c]
			}
		}
	}
}

// Transpose sets y[c,r] = x[r,c].
func (s Set) Transpose(y, x Matrix, rows, columns int) {
	const block = 8
	r := 0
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
