package ref

import (
	"math"

	"github.com/valence-ml/valence/kernels"
)

var functions = [...]struct {
	value    func(x float64) float64
	backward func(dy, x, y float64) float64
}{
	kernels.ReLU: {
		func(x float64) float64 { return max(x, 0) },
		func(dy, _, y float64) float64 {
			if y <= 0 {
				return 0
			}
			return dy
		},
	},
	kernels.Tanh: {math.Tanh, func(dy, _, y float64) float64 { return dy * (1 - y*y) }},
	kernels.Sigmoid: {
		func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		func(dy, _, y float64) float64 { return dy * y * (1 - y) },
	},
	kernels.Exp:  {math.Exp, func(dy, _, y float64) float64 { return dy * y }},
	kernels.Log:  {math.Log, func(dy, x, _ float64) float64 { return dy / x }},
	kernels.Sqrt: {math.Sqrt, func(dy, _, y float64) float64 { return dy / (2 * y) }},
}

// Map implements [kernels.Elementwise].
func (Backend[T]) Map(f kernels.Function, y, x kernels.Buffer) {
	out := kernels.View[T](y)
	for i, value := range kernels.View[T](x) {
		out[i] = T(functions[f].value(float64(value)))
	}
}

// MapBackward implements [kernels.Elementwise].
func (Backend[T]) MapBackward(f kernels.Function, dx, dy, x, y kernels.Buffer) {
	out, xs, ys := kernels.View[T](dx), kernels.View[T](x), kernels.View[T](y)
	for i, gradient := range kernels.View[T](dy) {
		out[i] = T(functions[f].backward(float64(gradient), float64(xs[i]), float64(ys[i])))
	}
}

// Combine implements [kernels.Elementwise].
func (Backend[T]) Combine(op kernels.Operator, z, x, y kernels.Buffer) {
	out, right := kernels.View[T](z), kernels.View[T](y)
	for i, left := range kernels.View[T](x) {
		switch op {
		case kernels.Add:
			out[i] = left + right[i]
		case kernels.Subtract:
			out[i] = left - right[i]
		case kernels.Multiply:
			out[i] = left * right[i]
		case kernels.Divide:
			out[i] = left / right[i]
		}
	}
}

// Affine implements [kernels.Elementwise].
func (Backend[T]) Affine(y, x kernels.Buffer, scale, shift float64) {
	out := kernels.View[T](y)
	for i, value := range kernels.View[T](x) {
		out[i] = T(scale)*value + T(shift)
	}
}

// Dropout implements [kernels.Elementwise].
func (Backend[T]) Dropout(y, x kernels.Buffer, d kernels.Dropout) {
	out := kernels.View[T](y)
	for i, value := range kernels.View[T](x) {
		out[i] = 0
		if d.Keeps(i) {
			out[i] = value * T(d.Scale())
		}
	}
}
