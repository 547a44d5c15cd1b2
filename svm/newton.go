package svm

import "math"

// newton minimises ½‖w‖² + Σ cost·loss by a truncated Newton method with a line
// search and preconditioned conjugate gradients (Galli and Lin, "A Study on
// Truncated Newton Methods for Linear Classification", 2022). It stops when the
// gradient's norm is the given share of that at the origin.
func (p *primal) newton(tolerance float64) Fit {
	n := newtonState{primal: p, columns: p.columns(), byExample: newVector(len(p.signs))}
	for _, vector := range []*[]float64{&n.residual, &n.scaling, &n.step, &n.direction, &n.curved} {
		*vector = newVector(len(p.w))
	}
	p.differentiate(0)
	goal, squares := tolerance*n.gradient(0), n.dot(p.w, p.w)
	objective := squares/2 + p.lossAfter(0, p.scores)
	for iteration := 0; ; iteration++ {
		p.differentiate(1)
		if converged := n.gradient(1) <= goal; converged || iteration == mostIterations || p.ctx.Err() != nil {
			return Fit{Iterations: iteration, Converged: converged}
		}
		n.conjugateGradients()
		p.multiply(n.byExample, n.step, nil)
		along, stepSquares := n.dot(p.w, n.step), n.dot(n.step, n.step)
		squaresAfter := func(step float64) float64 { return squares + 2*step*along + step*step*stepSquares }
		var step float64
		step, objective = p.search(objective, along+n.dot(p.slopes, n.byExample), n.byExample, func(step float64) float64 { return squaresAfter(step) / 2 })
		if step == 0 { // rounding hides any further gain
			return Fit{Iterations: iteration, Converged: true}
		}
		for j, x := range n.step {
			p.w[j] += step * x
		}
		squares = squaresAfter(step)
	}
}

type newtonState struct {
	*primal
	columns                                    *columns
	residual, scaling, step, direction, curved []float64
	byExample                                  []float64
}

func (n *newtonState) overFeatures(do func(first, end int) float64) float64 {
	return parallelSum(n.threads, len(n.w), n.grain(len(n.w)), do)
}

func (n *newtonState) dot(a, b []float64) float64 {
	return parallelSum(n.threads, len(a), vectorGrain, func(first, end int) (sum float64) {
		for i := first; i < end; i++ {
			sum += a[i] * b[i]
		}
		return sum
	})
}

// gradient sets the residual to minus the gradient at factor·w, and returns its norm.
func (n *newtonState) gradient(factor float64) float64 {
	return math.Sqrt(n.overFeatures(func(first, end int) (squares float64) {
		for j := first; j < end; j++ {
			n.residual[j] = -factor*n.w[j] - n.columns.column(j).dot(n.slopes)
			squares += n.residual[j] * n.residual[j]
		}
		return squares
	}))
}

// conjugateGradients solves Hessian·step = residual, until an iteration adds little to the quadratic model's fall.
func (n *newtonState) conjugateGradients() {
	// The whole diagonal often makes matters worse than none (Hsia, Chiang and Lin, 2018).
	const diagonalShare, enough = 0.01, 0.25
	size := n.overFeatures(func(first, end int) (sum float64) {
		for j := first; j < end; j++ {
			n.scaling[j] = 1 / (1 + diagonalShare*n.columns.column(j).squares(n.curvatures))
			n.step[j], n.direction[j] = 0, n.scaling[j]*n.residual[j]
			sum += n.direction[j] * n.residual[j]
		}
		return sum
	})
	fall := 0.0
	for iteration := 1; iteration <= max(len(n.w), 5) && size > 0 && n.ctx.Err() == nil; iteration++ {
		n.multiply(n.byExample, n.direction, n.curvatures)
		length := size / n.overFeatures(func(first, end int) (sum float64) {
			for j := first; j < end; j++ {
				n.curved[j] = n.direction[j] + n.columns.column(j).dot(n.byExample)
				sum += n.curved[j] * n.direction[j]
			}
			return sum
		})
		nextSize := parallelSum(n.threads, len(n.w), vectorGrain, func(first, end int) (sum float64) {
			for j := first; j < end; j++ {
				n.step[j] += length * n.direction[j]
				n.residual[j] -= length * n.curved[j]
				sum += n.scaling[j] * n.residual[j] * n.residual[j]
			}
			return sum
		})
		gain := length * size / 2
		if fall += gain; float64(iteration)*gain <= enough*fall {
			return
		}
		kept := nextSize / size
		parallel(n.threads, len(n.w), vectorGrain, func(first, end int) {
			for j := first; j < end; j++ {
				n.direction[j] = n.scaling[j]*n.residual[j] + kept*n.direction[j]
			}
		})
		size = nextSize
	}
}
