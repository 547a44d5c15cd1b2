package svm

import "math"

// In text, most features occur in one example alone. Under an L2 penalty their
// weights follow from that example's dual variable α: each is y·α·x. So they can be
// taken out of the problem, which leaves far fewer weights to keep in cache, and
// an example then has a reach, the sum of their squares. Its margin gains reach·α,
// at a penalty of reach·α²/2.

// A reduction is a design without its private features.
type reduction struct {
	*design
	whole   *design
	shared  []int32 // each feature's column in the reduced design, or -1
	reaches []float64
}

// reduce returns nil where too little would be gained.
func reduce(whole *design, threads int) *reduction {
	x := whole.rows
	r := &reduction{whole: whole, shared: make([]int32, x.Columns())}
	for _, index := range x.indices {
		r.shared[index] = min(r.shared[index]+1, 2)
	}
	rows := &Matrix{sparse: true, valued: x.valued}
	for j, count := range r.shared {
		if r.shared[j] = -1; count == 2 {
			r.shared[j], rows.width = int32(rows.width), rows.width+1
		}
	}
	if !x.sparse || 4*rows.width > 3*x.Columns() {
		return nil
	}
	r.reaches, rows.ends = make([]float64, x.Rows()), make([]int, x.Rows())
	rows.indices, rows.values = make([]int32, 0, len(x.indices)), make([]float32, 0, len(x.values))
	for i := range x.Rows() {
		row := x.line(i)
		for k, index := range row.indices {
			if value := row.value(k); r.shared[index] < 0 {
				r.reaches[i] += float64(value) * float64(value)
			} else if rows.indices = append(rows.indices, r.shared[index]); x.valued {
				rows.values = append(rows.values, value)
			}
		}
		rows.ends[i] = len(rows.indices)
	}
	r.design = newDesign(rows, choose(whole.biased, whole.bias, -1), threads)
	return r
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// solve returns the whole design's weights. It starts from some, if they are not nil.
func (r *reduction) solve(b *binary, solver Solver, from []float64) ([]float64, Fit) {
	w := newVector(r.width())
	if from != nil {
		r.pair(w, from, func(reduced, full *float64) { *reduced = *full })
	}
	b.design, b.reaches, b.duals = r.design, r.reaches, make([]float64, len(r.reaches))
	fit := b.solve(solver, w)
	whole := make([]float64, r.whole.width())
	r.pair(w, whole, func(reduced, full *float64) { *full = *reduced })
	for i, alpha := range b.duals {
		row := r.whole.rows.line(i)
		for k := 0; k < len(row.indices) && r.reaches[i] > 0; k++ {
			if r.shared[row.indices[k]] < 0 {
				whole[row.indices[k]] = b.signs[i] * alpha * float64(row.value(k))
			}
		}
	}
	return whole, fit
}

func (r *reduction) pair(reduced, whole []float64, visit func(reduced, full *float64)) {
	for j, column := range r.shared {
		if column >= 0 {
			visit(&reduced[column], &whole[j])
		}
	}
	if r.biased {
		visit(&reduced[len(reduced)-1], &whole[len(whole)-1])
	}
}

// lifted is the margin once the private weights are at their best, where it has gained
// pull·−loss′(margin). The pull is the example's cost times its reach.
func (l loss) lifted(margin, pull float64) float64 {
	switch {
	case pull == 0:
		return margin
	case l == squaredHinge:
		return margin + positivePart(1-margin)*2*pull/(1+2*pull)
	case l == hinge:
		return margin + min(positivePart(1-margin), pull)
	}
	// The equation is convex below 0 and concave above, so Newton's method cannot
	// overshoot if it starts between 0 and the root.
	lifted := min(max(0, margin), margin+pull)
	for range 100 {
		slope, curvature := l.derivatives(lifted)
		step := (lifted - margin + pull*slope) / (1 + pull*curvature)
		if lifted -= step; math.Abs(step) < 1e-5 { // which leaves an error of about its square
			break
		}
	}
	return lifted
}
