package svm

import (
	"math"
	"math/rand/v2"

	"github.com/valence-ml/valence/internal/memory"
)

// A dualVariable has all that a step needs but the row itself, so that shuffled examples cost one cache miss, not five.
type dualVariable struct {
	start, end   int
	alpha, bound float64
	sign         float64
	ridge        float64 // what the squared hinge and private features add to the diagonal
	diagonal     float64
}

// descendDual minimises ½‖Σ αᵢyᵢxᵢ‖² + ½Σ ridgeᵢαᵢ² − Σ αᵢ over 0 ≤ αᵢ ≤ boundᵢ, a
// variable at a time, setting aside those that are stuck at a bound (Hsieh et al.,
// "A Dual Coordinate Descent Method for Large-scale Linear SVM", 2008). It stops
// when the projected gradients span no more than the tolerance.
func (b *binary) descendDual(l loss, w []float64, tolerance float64) Fit {
	clear(w)
	all := b.dualVariables(l)
	// As in LIBLINEAR since 2.40, the squared hinge gives up sooner, for the primal solver.
	limit := mostIterations
	if l == squaredHinge {
		limit = 20
	}
	random, active, stuck := rand.NewPCG(1, 0), all, unbounded
	var wholeSpan float64 // in the last pass over all
	for iteration := 1; iteration <= limit && b.ctx.Err() == nil; iteration++ {
		shuffle(random, active)
		var seen interval
		whole := len(active) == len(all)
		active, seen = b.dualPass(active, w, stuck)
		if whole {
			wholeSpan = seen.high - seen.low
		}
		switch {
		// Some were set aside too soon, so it is no use to polish the rest for long.
		case seen.high-seen.low > max(tolerance, wholeSpan/20):
			if stuck = seen; seen.high <= 0 {
				stuck.high = unbounded.high
			}
			if seen.low >= 0 {
				stuck.low = unbounded.low
			}
		case len(active) == len(all):
			return Fit{Iterations: iteration, Converged: true}
		default:
			active, stuck = all, unbounded
		}
	}
	return Fit{Iterations: limit}
}

// shuffle has no call in its loop, so that its cache misses overlap.
func shuffle[T any](random *rand.PCG, items []T) {
	for i := range items {
		j := random.Uint64() >> 32 * uint64(i+1) >> 32
		items[i], items[j] = items[j], items[i]
	}
}

type interval struct{ low, high float64 }

var unbounded = interval{math.Inf(-1), math.Inf(1)}

func (b *binary) dualVariables(l loss) []dualVariable {
	all := memory.Aligned[dualVariable](len(b.costs))[:0]
	for i, cost := range b.costs {
		if cost == 0 {
			continue
		}
		v := dualVariable{start: b.rows.start(i), end: b.rows.ends[i], bound: cost, ridge: b.reach(i), sign: b.signs[i]}
		if l == squaredHinge {
			v.bound, v.ridge = math.Inf(1), v.ridge+0.5/cost
		}
		v.diagonal = v.ridge + b.rows.line(i).squares(nil) + b.bias*b.bias
		all = append(all, v)
	}
	return all
}

// dualPass moves a variable to the end, and out of the result, if its gradient
// pushes it against its bound by more than any did in the pass before.
func (b *binary) dualPass(active []dualVariable, w []float64, stuck interval) (_ []dualVariable, seen interval) {
	const ahead = 6
	seen = interval{unbounded.high, unbounded.low}
	kept := 0
	for i := range active {
		if i+ahead < len(active) {
			b.rows.span(active[i+ahead].start, active[i+ahead].end).prefetch()
		}
		v := &active[i]
		row := b.rows.span(v.start, v.end)
		gradient := v.sign*b.score(row, w) - 1 + v.ridge*v.alpha
		if v.alpha == 0 && gradient > stuck.high || v.alpha == v.bound && gradient < stuck.low {
			continue
		}
		if v.alpha == 0 && gradient > 0 || v.alpha == v.bound && gradient < 0 {
			gradient = 0
		}
		if gradient < seen.low {
			seen.low = gradient
		}
		if gradient > seen.high {
			seen.high = gradient
		}
		if math.Abs(gradient) > 1e-12 {
			alpha := min(max(v.alpha-gradient/v.diagonal, 0), v.bound)
			change := (alpha - v.alpha) * v.sign
			if v.alpha = alpha; b.biased {
				w[len(w)-1] += change * b.bias
			}
			row.addTo(w, change)
		}
		active[kept], active[i] = active[i], active[kept]
		kept++
	}
	return active[:kept], seen
}
