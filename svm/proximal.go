package svm

import (
	"cmp"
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
	s := proximalState{primal: p, columns: p.columns(), random: rand.New(rand.NewPCG(1, 0)), change: make([]float64, len(p.signs))}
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
	random  *rand.Rand
	working []coordinate
	change  []float64 // by example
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

// check sums the violations at factor·w, and lists the features that have a weight or want one.
func (s *proximalState) check(factor float64) float64 {
	steepest := 0.0
	for _, slope := range s.slopes {
		steepest = max(steepest, math.Abs(slope))
	}
	grain := s.grain(len(s.w))
	found := make([][]coordinate, len(s.w)/grain+1)
	total := parallelSum(s.threads, len(s.w), grain, func(first, end int) (sum float64) {
		for j := first; j < end; j++ {
			// A rare feature's gradient cannot reach 1, so it need not be computed. At a small C, that is nearly all.
			if float64(s.columns.masses[j])*steepest <= 1 && s.w[j] == 0 {
				continue
			}
			c := coordinate{feature: j, gradient: s.columns.column(j).dot(s.slopes), weight: factor * s.w[j]}
			if v := violation(c.gradient, c.weight); v > 0 || c.weight != 0 {
				sum, found[first/grain] = sum+v, append(found[first/grain], c)
			}
		}
		return sum
	})
	s.working = s.working[:0]
	for _, part := range found {
		s.working = append(s.working, part...)
	}
	return total
}

// choose lets the working set at most double or so, by the steepest gradients.
func (s *proximalState) choose() {
	var newcomers []float64
	for _, c := range s.working {
		if c.weight == 0 {
			newcomers = append(newcomers, math.Abs(c.gradient))
		}
	}
	if room := max(2*(len(s.working)-len(newcomers)), 1000); len(newcomers) > room {
		// A sample places the cut well enough.
		every := len(newcomers)/4096 + 1
		for i := range len(newcomers) / every {
			newcomers[i] = newcomers[i*every]
		}
		sample := newcomers[:len(newcomers)/every]
		slices.SortFunc(sample, func(a, b float64) int { return cmp.Compare(b, a) })
		least := sample[min(room/every, len(sample)-1)]
		s.working = slices.DeleteFunc(s.working, func(c coordinate) bool { return c.weight == 0 && math.Abs(c.gradient) < least })
	}
	floor := s.caution * s.loss.greatestCurvature()
	for i, cost := range s.costs {
		s.curvatures[i] = max(s.curvatures[i], floor*cost)
	}
	parallel(s.threads, len(s.working), s.grain(len(s.working)), func(first, end int) {
		for i := first; i < end; i++ {
			c := &s.working[i]
			c.curvature, c.target = s.columns.column(c.feature).squares(s.curvatures)+1e-12, c.weight
		}
	})
}

// descend moves the targets toward the model's minimum. Meanwhile change is curvature·X·(target − weight).
func (s *proximalState) descend() {
	const mostPasses, enough = 100, 0.05
	clear(s.change)
	active, fall := s.working, 0.0
	for pass := 1; pass <= mostPasses && s.ctx.Err() == nil; pass++ {
		s.random.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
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
