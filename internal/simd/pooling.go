package simd

import "math"

// NoWinner marks a maximum that rectification replaced by zero.
const NoWinner = -1

// MaxRows sets y to the maximum of each column over rows [first, end) of x, and winners, unless
// that is nil, to the row that first reaches it. NaN beats everything. With rectify, a maximum must exceed zero.
func (s Set) MaxRows(y []float32, winners []int32, x Matrix, first, end int, rectify bool) {
	n, floor, floorRow := len(y), float32(math.Inf(-1)), int32(first)
	if rectify {
		floor, floorRow = 0, NoWinner
	}
	if r := s.assembly; r != nil {
		routine, winner := r.maxRowsOnly, (*int32)(nil)
		if winners != nil {
			routine, winner = r.maxRows, &winners[:n][0]
		}
		routine(&y[0], winner, x.From(first, 0).checked(end-first, n), x.Stride, end-first, n, floor, floorRow, int32(first))
		return
	}
	for c := range y {
		best, winner := floor, floorRow
		for r := first; r < end; r++ {
			if value := x.Data[r*x.Stride+c]; value > best || math.IsNaN(float64(value)) {
				best, winner = value, int32(r)
			}
		}
		if y[c] = best; winners != nil {
			winners[c] = winner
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
