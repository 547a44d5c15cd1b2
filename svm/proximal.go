package svm

import (
	"math"
	"math/rand/v2"
	"slices"
)

// proximalNewton minimises ‖w‖₁ + Σ cost·loss. Each iteration checks the
// optimality of every feature, takes those with a weight and the worst of the
// others as its working set, minimises a quadratic model over them by coordinate
// descent, and searches along the result (Yuan, Ho and Lin, "An Improved GLMNET
// for L1-regularized Logistic Regression", 2012).
//
// It stops when the violations sum to the given share of those at the origin,
// and the objective has all but stopped falling.
func (p *primal) proximalNewton(tolerance float64) Fit {
	s := proximalState{primal: p, columns: p.columns(), random: rand.NewPCG(1, 0), change: newVector(len(p.signs))}
	s.steepness = make([]float32, len(p.w))
	p.differentiate(0)
	goal := tolerance * s.check(0)
	objective, fall := p.lossAfter(0, p.scores), 0.0
	for _, weight := range p.w {
		objective += math.Abs(weight)
	}
	for iteration := 0; ; iteration++ {
		p.differentiate(1)
		violation := s.check(1)
		if converged := violation == 0 || violation <= goal && fall <= settled*tolerance*objective; converged || iteration == mostIterations || p.ctx.Err() != nil {
			return Fit{Iterations: iteration, Converged: converged}
		}
		s.choose()
		s.descend()
		reached, moved := s.move(objective)
		if !moved { // rounding hides any further gain
			return Fit{Iterations: iteration, Converged: true}
		}
		objective, fall = reached, objective-reached
	}
}

// settled, times the tolerance, is the share of the objective that the last iteration may still have gained.
const settled = 0.2

type proximalState struct {
	*primal
	columns *columns
	random  *rand.PCG
	// steepness is the violation of each feature that has no weight.
	steepness []float32
	working   []coordinate
	change    []float64 // by example
	// caution is the share of the loss's greatest curvature that the model gives
	// even to an example that has none now, since a step can give it some.
	caution float64
}

type coordinate struct {
	feature             int
	gradient, curvature float64
	weight, target      float64
}

// violation is how far a gradient is from what the L1 penalty can balance.
func violation(gradient, weight float64) float64 {
	if weight == 0 {
		return positivePart(math.Abs(gradient) - 1)
	}
	return math.Abs(gradient + math.Copysign(1, weight))
}

// check sums the violations at factor·w.
func (s *proximalState) check(factor float64) float64 {
	steepest := 0.0
	for _, slope := range s.slopes {
		steepest = max(steepest, math.Abs(slope))
	}
	return parallelSum(s.threads, len(s.w), s.grain(len(s.w)), func(first, end int) (sum float64) {
		for j := first; j < end; j++ {
			// A rare feature's gradient cannot reach 1, so it need not be computed. At a small C, that is nearly all.
			if s.steepness[j] = 0; float64(s.columns.masses[j])*steepest <= 1 && s.w[j] == 0 {
				continue
			}
			v := violation(s.columns.column(j).dot(s.slopes), factor*s.w[j])
			if sum += v; s.w[j] == 0 {
				s.steepness[j] = float32(v)
			}
		}
		return sum
	})
}

// admission is the least steepness at which a feature joins the working set, so that it at most triples.
func (s *proximalState) admission() float32 {
	weighted, wanting := 0, 0
	for j, weight := range s.w {
		weighted, wanting = weighted+choose(weight != 0, 1, 0), wanting+choose(s.steepness[j] > 0, 1, 0)
	}
	room := max(2*weighted, 1000)
	if wanting <= room {
		return math.SmallestNonzeroFloat32
	}
	// A sample places the cut well enough.
	var sample []float32
	every, seen := wanting/4096+1, 0
	for _, steepness := range s.steepness {
		if steepness > 0 {
			if seen++; seen%every == 0 {
				sample = append(sample, steepness)
			}
		}
	}
	slices.Sort(sample)
	return sample[max(len(sample)-1-room/every, 0)]
}

// choose makes the working set, and the quadratic model over it.
func (s *proximalState) choose() {
	least := s.admission()
	s.working = s.working[:0]
	for j, weight := range s.w {
		if weight != 0 || s.steepness[j] >= least {
			s.working = append(s.working, coordinate{feature: j, weight: weight, target: weight})
		}
	}
	floor := s.caution * s.loss.greatestCurvature()
	for i, cost := range s.costs {
		s.curvatures[i] = max(s.curvatures[i], floor*cost)
	}
	parallel(s.threads, len(s.working), s.grain(len(s.working)), func(first, end int) {
		for i := first; i < end; i++ {
			c := &s.working[i]
			column := s.columns.column(c.feature)
			c.gradient, c.curvature = column.dot(s.slopes), column.squares(s.curvatures)+1e-12
		}
	})
}

// descend moves the targets toward the model's minimum. Meanwhile change is curvature·X·(target − weight).
func (s *proximalState) descend() {
	const mostPasses, enough = 100, 0.05
	clear(s.change)
	active, fall := s.working, 0.0
	for pass := 1; pass <= mostPasses && s.ctx.Err() == nil; pass++ {
		shuffle(s.random, active)
		gain, kept := 0.0, 0
		for i := range active {
			c := &active[i]
			column := s.columns.column(c.feature)
			gradient := c.gradient + column.dot(s.change)
			free := c.target*c.curvature - gradient
			target := math.Copysign(positivePart(math.Abs(free)-1), free) / c.curvature
			if step := target - c.target; step != 0 {
				column.addWeightedTo(s.change, step, s.curvatures)
				gain += math.Abs(c.target) - math.Abs(target) - step*(gradient+step*c.curvature/2)
				c.target = target
			} else if target == 0 && math.Abs(gradient) < 0.9 {
				continue // the next check will bring it back if need be
			}
			active[kept], active[i] = active[i], active[kept]
			kept++
		}
		if active, fall = active[:kept], fall+gain; gain <= enough*fall {
			return
		}
	}
}

// move searches toward the targets, and adapts the caution to how far it got.
func (s *proximalState) move(objective float64) (reached float64, moved bool) {
	clear(s.change)
	expected := 0.0
	for _, c := range s.working {
		if step := c.target - c.weight; step != 0 {
			s.columns.column(c.feature).addTo(s.change, step)
			expected += c.gradient*step + math.Abs(c.target) - math.Abs(c.weight)
		}
	}
	step, reached := s.search(objective, expected, s.change, func(step float64) (penalty float64) {
		for _, c := range s.working {
			penalty += math.Abs(c.weight + step*(c.target-c.weight))
		}
		return penalty
	})
	for _, c := range s.working {
		s.w[c.feature] = c.weight + step*(c.target-c.weight)
	}
	if step < 1 {
		s.caution = min(max(4*s.caution, 0.01), 1)
	} else {
		s.caution /= 2
	}
	return reached, step > 0
}
