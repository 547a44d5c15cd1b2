// Package autodiff is reverse-mode automatic differentiation on a tape.
//
// Wrap tensors with [Tape.Variable] or [Tape.Constant], compute with the methods
// of [Value], call [Tape.Backward], and read each variable's [Value.Grad]. Then
// [Tape.Reset] frees it all for the next step. Add operations with [Apply].
//
// Operands that do not fit together are a bug in the calling program, and panic.
package autodiff

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

// A Tape records operations, for one goroutine. It is also a [tensor.Allocator]
// of memory that lasts until Reset.
type Tape struct {
	*tensor.Arena
	backend kernels.Backend
	values  []*Value // the first `used` are live, in order of creation
	used    int
}

// A Value is a tensor, and how it was computed.
type Value struct {
	tape       *Tape
	data, grad tensor.Tensor
	tracked    bool // whether it depends on a variable

	// A closure would allocate at every step, so each operation has a plain
	// function here and leaves what that needs in saved.
	backward func(*Value)
	inputs   []*Value
	saved    saved
}

type saved struct {
	function kernels.Function
	operator kernels.Operator
	scale    float64
	dropout  kernels.Dropout
	block    kernels.Block
	winners  kernels.Buffer
	ids      []int32
	loss     kernels.CrossEntropy
	custom   Operation
}

// NewTape returns an empty tape for a device.
func NewTape(device *tensor.Device) *Tape {
	return &Tape{Arena: tensor.NewArena(device), backend: device.Backend()}
}

// Reset ends the life of the tape's values, their gradients and its tensors.
func (t *Tape) Reset() {
	t.Arena.Reset()
	t.used = 0
}

// Constant wraps a tensor that needs no gradient.
func (t *Tape) Constant(data tensor.Tensor) *Value {
	if !t.Device().Holds(data) || data.IsInteger() {
		panic(fmt.Sprintf("autodiff: %v is not a floating-point tensor on the tape's device", data))
	}
	return t.record(data, nil)
}

// Variable wraps a tensor whose gradient is wanted.
func (t *Tape) Variable(data tensor.Tensor) *Value {
	v := t.Constant(data)
	v.tracked = true
	return v
}

func (t *Tape) record(data tensor.Tensor, backward func(*Value), inputs ...*Value) *Value {
	if t.used == len(t.values) {
		t.values = append(t.values, new(Value))
	}
	v := t.values[t.used]
	t.used++
	*v = Value{tape: t, data: data, backward: backward, inputs: append(v.inputs[:0], inputs...)}
	for _, input := range inputs {
		if input.tape != t {
			panic("autodiff: the operands are on different tapes")
		}
		v.tracked = v.tracked || input.tracked
	}
	return v
}

// Backward finds the gradient of a scalar with respect to every value that it
// depends on. It replaces any gradients from an earlier call.
func (t *Tape) Backward(scalar *Value) {
	if scalar.tape != t || scalar.data.Len() != 1 {
		panic(fmt.Sprintf("autodiff: Backward needs a scalar on this tape, not %v; try Sum or Mean", scalar.data))
	}
	for _, v := range t.values[:t.used] {
		v.grad = tensor.Tensor{}
	}
	scalar.grad = tensor.EmptyLike(t, scalar.data)
	t.backend.Clear(scalar.grad.Buffer())
	t.backend.Affine(scalar.grad.Buffer(), scalar.grad.Buffer(), 0, 1)
	for i := t.used - 1; i >= 0; i-- {
		if v := t.values[i]; v.tracked && v.backward != nil && v.grad.Present() {
			v.backward(v)
		}
	}
}

// Tape returns the tape that v is on.
func (v *Value) Tape() *Tape { return v.tape }

// Data returns the tensor that v holds.
func (v *Value) Data() tensor.Tensor { return v.data }

// Grad returns the gradient from the last Backward: zeros if none reached v.
// Values may share the memory of their gradients, so treat it as read-only.
func (v *Value) Grad() tensor.Tensor {
	if v.grad.Present() {
		return v.grad
	}
	zeros := v.like()
	v.tape.backend.Clear(zeros.Buffer())
	return zeros
}

// like returns an unfilled tensor like v's.
func (v *Value) like() tensor.Tensor { return tensor.EmptyLike(v.tape, v.data) }

func (v *Value) buffer() kernels.Buffer { return v.data.Buffer() }

// accumulate adds to v's gradient. The first term is kept without a copy.
func (v *Value) accumulate(term tensor.Tensor) {
	switch {
	case !v.tracked:
	case !v.grad.Present():
		v.grad = term.As(v.data)
	default:
		sum := v.like()
		v.tape.backend.Combine(kernels.Add, sum.Buffer(), v.grad.Buffer(), term.Buffer())
		v.grad = sum
	}
}

// receive has fill compute a term of v's gradient, if v needs one.
func (v *Value) receive(fill func(term kernels.Buffer)) {
	if v.tracked {
		term := v.like()
		fill(term.Buffer())
		v.accumulate(term)
	}
}

func mismatch(operation, want string, operands ...*Value) {
	panic(fmt.Sprintf("autodiff: %s of %v: want %s", operation, dataOf(operands), want))
}
