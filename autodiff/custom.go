package autodiff

import (
	"fmt"

	"github.com/valence-ml/valence/tensor"
)

// An Operation is a differentiable function of your own. Its methods may read
// their arguments to the host or call the device's kernels, but must not change
// them. They allocate their results from a.
type Operation interface {
	Forward(a tensor.Allocator, inputs []tensor.Tensor) tensor.Tensor
	// Backward returns the gradient of each input, or the zero Tensor where there is none.
	Backward(a tensor.Allocator, inputs []tensor.Tensor, output, outputGrad tensor.Tensor) []tensor.Tensor
}

// Apply runs op on one or more inputs, and records it on their tape.
func Apply(op Operation, inputs ...*Value) *Value {
	t := inputs[0].tape
	y := t.record(op.Forward(t, dataOf(inputs)), customBackward, inputs...)
	y.saved.custom = op
	return y
}

func customBackward(y *Value) {
	terms := y.saved.custom.Backward(y.tape, dataOf(y.inputs), y.data, y.grad)
	if len(terms) != len(y.inputs) {
		panic(fmt.Sprintf("autodiff: %T gave %d gradients for %d inputs", y.saved.custom, len(terms), len(y.inputs)))
	}
	for i, term := range terms {
		if !term.Present() {
			continue
		}
		if term.Len() != y.inputs[i].data.Len() {
			panic(fmt.Sprintf("autodiff: %T gave the gradient %v for the input %v", y.saved.custom, term, y.inputs[i].data))
		}
		y.inputs[i].accumulate(term)
	}
}

func dataOf(values []*Value) []tensor.Tensor {
	data := make([]tensor.Tensor, len(values))
	for i, v := range values {
		data[i] = v.data
	}
	return data
}
