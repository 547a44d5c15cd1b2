package svm

import "math"

type loss int

const (
	squaredHinge loss = iota
	logistic
	hinge
)

func (l loss) value(margin float64) float64 {
	slack := positivePart(1 - margin)
	switch l {
	case squaredHinge:
		return slack * slack
	case logistic:
		return positivePart(-margin) + math.Log1p(math.Exp(-math.Abs(margin)))
	}
	return slack
}

// positivePart has no branch, since the sign of a slack cannot be predicted.
func positivePart(x float64) float64 { return (x + math.Abs(x)) / 2 }

// derivatives are those of the two smooth losses.
func (l loss) derivatives(margin float64) (slope, curvature float64) {
	if l == logistic {
		wrong := 1 / (1 + math.Exp(margin))
		return -wrong, wrong * (1 - wrong)
	}
	if margin < 1 {
		return 2 * (margin - 1), 2
	}
	return 0, 0
}

// greatestCurvature bounds the second derivative.
func (l loss) greatestCurvature() float64 {
	_, curvature := l.derivatives(0)
	return curvature
}

// A primal is a point on the way to a solution.
type primal struct {
	*binary
	loss   loss
	w      []float64
	scores []float64 // X·w
	// The derivatives of each example's cost-weighted loss with respect to its score.
	slopes, curvatures []float64
}

func (p *primal) start() {
	p.scores = make([]float64, len(p.signs))
	p.multiply(p.scores, p.w, nil)
}

// multiply sets y = X·x, times any weights.
func (p *primal) multiply(y, x, weights []float64) {
	parallel(p.threads, len(y), p.grain(len(y)), func(first, end int) {
		for i := first; i < end; i++ {
			switch {
			case weights == nil:
				y[i] = p.score(p.rows.line(i), x)
			case weights[i] == 0:
				y[i] = 0
			default:
				y[i] = weights[i] * p.score(p.rows.line(i), x)
			}
		}
	})
}

// differentiate works at the scores times a factor, which is 1 for w and 0 for the origin.
func (p *primal) differentiate(factor float64) {
	if p.slopes == nil {
		p.slopes, p.curvatures = newVector(len(p.signs)), newVector(len(p.signs))
	}
	parallel(p.threads, len(p.signs), vectorGrain, func(first, end int) {
		for i := first; i < end; i++ {
			pull := p.costs[i] * p.reach(i)
			slope, curvature := p.loss.derivatives(p.loss.lifted(factor*p.signs[i]*p.scores[i], pull))
			p.slopes[i], p.curvatures[i] = p.costs[i]*p.signs[i]*slope, p.costs[i]*curvature/(1+pull*curvature)
		}
	})
}

// lossAfter is the total loss, with the penalty on private weights, once the scores have moved by step·change.
func (p *primal) lossAfter(step float64, change []float64) float64 {
	return parallelSum(p.threads, len(p.signs), vectorGrain, func(first, end int) (sum float64) {
		for i := first; i < end; i++ {
			margin, reach := p.signs[i]*(p.scores[i]+step*change[i]), p.reach(i)
			lifted := p.loss.lifted(margin, p.costs[i]*reach)
			if sum += p.costs[i] * p.loss.value(lifted); reach > 0 {
				sum += (lifted - margin) * (lifted - margin) / (2 * reach)
			}
		}
		return sum
	})
}

// search halves a step until the objective falls by a hundredth of what was
// expected of it (Armijo's rule), and moves the scores. The step is 0 if none will do.
func (p *primal) search(objective, expected float64, change []float64, penaltyAfter func(step float64) float64) (step, reached float64) {
	const shortest = 0x1p-30
	for step = 1; step > shortest; step /= 2 {
		if reached = penaltyAfter(step) + p.lossAfter(step, change); reached < objective && reached-objective <= 0.01*step*expected {
			for i, x := range change {
				p.scores[i] += step * x
			}
			return step, reached
		}
	}
	return 0, objective
}
