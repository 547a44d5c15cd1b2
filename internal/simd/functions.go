package simd

import (
	"math"

	"github.com/valence-ml/valence/kernels"
)

// Map sets y = f(x) and returns true, if the set has assembly. The plain form is package ref's.
func (s Set) Map(f kernels.Function, y, x []float32) bool {
	r := s.assembly
	if r != nil {
		[...]pairwiseFunc{
			kernels.ReLU: r.gate, kernels.Tanh: r.tanh, kernels.Sigmoid: r.sigmoid, kernels.Exp: r.exp, kernels.Log: r.log, kernels.Sqrt: r.sqrt,
		}[f].run(y, x, x)
	}
	return r != nil
}

// MapBackward is Map for the gradient.
func (s Set) MapBackward(f kernels.Function, dx, dy, x, y []float32) bool {
	r := s.assembly
	if r == nil {
		return false
	}
	if f == kernels.Log {
		y = x
	}
	[...]pairwiseFunc{
		kernels.ReLU: r.gate, kernels.Tanh: r.tanhSlope, kernels.Sigmoid: r.sigmoidSlope, kernels.Exp: r.multiply, kernels.Log: r.divide, kernels.Sqrt: r.divide,
	}[f].run(dx, dy, y)
	if f == kernels.Sqrt {
		s.Affine(dx, 0.5, dx, 0)
	}
	return true
}

// Combine is Map for z = x op y.
func (s Set) Combine(op kernels.Operator, z, x, y []float32) bool {
	r := s.assembly
	if r != nil {
		[...]pairwiseFunc{kernels.Add: r.add, kernels.Subtract: r.subtract, kernels.Multiply: r.multiply, kernels.Divide: r.divide}[op].run(z, x, y)
	}
	return r != nil
}

// Exponentials sets y to e to the power of x − top, or of −50 if that is more, where top is the greatest of x.
// That is the softmax of x times total. A NaN in x makes total NaN.
func (s Set) Exponentials(y, x []float32) (top, total float32) {
	r := s.assembly
	if top = x[0]; r != nil && len(x) >= r.lanes {
		top = r.greatest(&x[0], len(x))
	} else {
		for _, value := range x {
			top = max(top, value)
		}
	}
	if r != nil {
		return top, r.decay(&y[:len(x)][0], &x[0], len(x), top)
	}
	for i, value := range x {
		y[i] = float32(math.Exp(float64(max(value-top, -50))))
		total += y[i]
	}
	return top, total
}
