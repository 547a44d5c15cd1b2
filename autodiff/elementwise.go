package autodiff

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

// ReLU is max(v, 0).
func (v *Value) ReLU() *Value { return v.apply(kernels.ReLU) }

// Tanh is the hyperbolic tangent.
func (v *Value) Tanh() *Value { return v.apply(kernels.Tanh) }

// Sigmoid is 1/(1+e⁻ᵛ).
func (v *Value) Sigmoid() *Value { return v.apply(kernels.Sigmoid) }

// Exp is eᵛ.
func (v *Value) Exp() *Value { return v.apply(kernels.Exp) }

// Log is the natural logarithm.
func (v *Value) Log() *Value { return v.apply(kernels.Log) }

// Sqrt is the square root.
func (v *Value) Sqrt() *Value { return v.apply(kernels.Sqrt) }

func (v *Value) apply(f kernels.Function) *Value {
	y := v.tape.record(v.like(), applyBackward, v)
	y.saved.function = f
	v.tape.backend.Map(f, y.buffer(), v.buffer())
	return y
}

func applyBackward(y *Value) {
	x := y.inputs[0]
	x.receive(func(dx kernels.Buffer) {
		y.tape.backend.MapBackward(y.saved.function, dx, y.grad.Buffer(), x.buffer(), y.buffer())
	})
}

// Add is v + w. In Add, Sub, Mul and Div, w has the shape of v, or is one row
// or one element, which is repeated.
func (v *Value) Add(w *Value) *Value { return v.combine(kernels.Add, w) }

// Sub is v − w.
func (v *Value) Sub(w *Value) *Value { return v.combine(kernels.Subtract, w) }

// Mul is v · w, element by element.
func (v *Value) Mul(w *Value) *Value { return v.combine(kernels.Multiply, w) }

// Div is v / w, element by element.
func (v *Value) Div(w *Value) *Value { return v.combine(kernels.Divide, w) }

func (v *Value) combine(op kernels.Operator, w *Value) *Value {
	if !v.data.SameShape(w.data) {
		if w.data.Rows() != 1 || w.data.Len() != 1 && w.data.Len() != v.data.Columns() {
			mismatch("arithmetic", "one shape, or a row or a scalar on the right", v, w)
		}
		row := w
		w = v.tape.record(v.like(), repeatBackward, row)
		v.tape.backend.RepeatRow(w.buffer(), row.buffer())
	}
	z := v.tape.record(v.like(), combineBackward, v, w)
	z.saved.operator = op
	v.tape.backend.Combine(op, z.buffer(), v.buffer(), w.buffer())
	return z
}

func repeatBackward(y *Value) {
	row := y.inputs[0]
	row.receive(func(d kernels.Buffer) { y.tape.backend.SumRows(d, y.grad.Buffer(), row.data.Len()) })
}

func combineBackward(z *Value) {
	x, y, dz, backend := z.inputs[0], z.inputs[1], z.grad.Buffer(), z.tape.backend
	switch z.saved.operator {
	case kernels.Add:
		x.accumulate(z.grad)
		y.accumulate(z.grad)
	case kernels.Subtract:
		x.accumulate(z.grad)
		y.receive(func(dy kernels.Buffer) { backend.Affine(dy, dz, -1, 0) })
	case kernels.Multiply:
		x.receive(func(dx kernels.Buffer) { backend.Combine(kernels.Multiply, dx, dz, y.buffer()) })
		y.receive(func(dy kernels.Buffer) { backend.Combine(kernels.Multiply, dy, dz, x.buffer()) })
	case kernels.Divide:
		x.receive(func(dx kernels.Buffer) { backend.Combine(kernels.Divide, dx, dz, y.buffer()) })
		y.receive(func(dy kernels.Buffer) {
			backend.Combine(kernels.Divide, dy, dz, y.buffer())
			backend.Combine(kernels.Multiply, dy, dy, z.buffer())
			backend.Affine(dy, dy, -1, 0)
		})
	}
}

// Scale is factor · v.
func (v *Value) Scale(factor float64) *Value { return v.affine(factor, 0) }

// Shift is v + offset.
func (v *Value) Shift(offset float64) *Value { return v.affine(1, offset) }

func (v *Value) affine(scale, shift float64) *Value {
	y := v.tape.record(v.like(), affineBackward, v)
	y.saved.scale = scale
	v.tape.backend.Affine(y.buffer(), v.buffer(), scale, shift)
	return y
}

func affineBackward(y *Value) {
	y.inputs[0].receive(func(dx kernels.Buffer) { y.tape.backend.Affine(dx, y.grad.Buffer(), y.saved.scale, 0) })
}

// Dropout zeroes each element with probability rate, and scales up the rest.
// The seed decides which, the same on every device: use a new one at each step.
func (v *Value) Dropout(rate float64, seed uint64) *Value {
	if !(0 <= rate && rate < 1) {
		panic(fmt.Sprintf("autodiff: dropout rate %v: want at least 0 and below 1", rate))
	}
	if rate == 0 {
		return v
	}
	y := v.tape.record(v.like(), dropoutBackward, v)
	y.saved.dropout = kernels.Dropout{Rate: rate, Seed: kernels.Scramble(seed)}
	v.tape.backend.Dropout(y.buffer(), v.buffer(), y.saved.dropout)
	return y
}

func dropoutBackward(y *Value) {
	y.inputs[0].receive(func(dx kernels.Buffer) { y.tape.backend.Dropout(dx, y.grad.Buffer(), y.saved.dropout) })
}

// Sum adds all the elements into a scalar.
func (v *Value) Sum() *Value {
	y := v.tape.record(tensor.Empty(v.tape), sumBackward, v)
	v.tape.backend.SumRows(y.buffer(), v.buffer(), 1)
	return y
}

func sumBackward(y *Value) {
	y.inputs[0].receive(func(dx kernels.Buffer) { y.tape.backend.RepeatRow(dx, y.grad.Buffer()) })
}

// Mean is the average of all the elements.
func (v *Value) Mean() *Value { return v.Sum().Scale(1 / float64(v.data.Len())) }

// Reshape returns the same elements in another shape.
func (v *Value) Reshape(shape ...int) *Value { return v.view(v.data.Reshape(shape...)) }

func (v *Value) view(data tensor.Tensor) *Value {
	return v.tape.record(data, func(y *Value) { y.inputs[0].accumulate(y.grad) }, v)
}
