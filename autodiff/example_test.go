package autodiff_test

import (
	"fmt"
	"log"
	"math"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/autodiff/gradcheck"
	"github.com/valence-ml/valence/tensor"
)

// Fit a line to three points by gradient descent.
func Example() {
	device, err := tensor.Open("auto", 0)
	if err != nil {
		log.Fatal(err)
	}
	x, y := tensor.From(device, []float32{0, 1, 2}, 3, 1), tensor.From(device, []float32{1, 3, 5}, 3, 1)
	slope, intercept := tensor.Zeros(device, 1, 1), tensor.Zeros(device, 1)

	tape := autodiff.NewTape(device)
	for range 500 {
		tape.Reset()
		w, b := tape.Variable(slope), tape.Variable(intercept)
		miss := tape.Constant(x).Linear(w, b).Sub(tape.Constant(y))
		tape.Backward(miss.Mul(miss).Mean())
		for _, p := range []*autodiff.Value{w, b} {
			p.Data().CopyFrom(p.Sub(tape.Constant(p.Grad()).Scale(0.1)).Data())
		}
	}

	w, _ := tensor.Read[float32](slope)
	b, _ := tensor.Read[float32](intercept)
	fmt.Printf("y = %.2f x + %.2f\n", w[0], b[0])
	// Output: y = 2.00 x + 1.00
}

// sine is an operation that runs on the host.
type sine struct{}

func (sine) Forward(a tensor.Allocator, inputs []tensor.Tensor) tensor.Tensor {
	values, _ := tensor.Read[float64](inputs[0]) // a failure shows again at the next read
	for i, x := range values {
		values[i] = math.Sin(x)
	}
	return tensor.From(a, values).As(inputs[0])
}

func (sine) Backward(a tensor.Allocator, inputs []tensor.Tensor, _, outputGrad tensor.Tensor) []tensor.Tensor {
	values, _ := tensor.Read[float64](inputs[0])
	grad, _ := tensor.Read[float64](outputGrad)
	for i, x := range values {
		grad[i] *= math.Cos(x)
	}
	return []tensor.Tensor{tensor.From(a, grad)}
}

func ExampleApply() {
	f := func(in []*autodiff.Value) *autodiff.Value { return autodiff.Apply(sine{}, in[0].Scale(3)) }
	fmt.Println(gradcheck.Check(f, gradcheck.Random(1, 2, 3)))
	// Output: <nil>
}

// Two sequences share a batch, and neither sees the other.
func ExampleValue_Conv1D() {
	tape := autodiff.NewTape(tensor.Reference())
	x := tape.Constant(tensor.From(tape, []float64{1, 2, 3, 10}, 4, 1)).Split(3, 1)
	pairs := autodiff.Filter{
		Weights: tape.Constant(tensor.From(tape, []float64{1, 1}, 2, 1, 1)),
		Bias:    tape.Constant(tensor.Zeros(tape, 1)),
	}
	sums := x.Conv1D(pairs)
	fmt.Println(tensor.Read[float64](sums.Data()))
	fmt.Println(tensor.Read[float64](sums.GlobalMaxPool().Data()))
	// Output:
	// [3 5 10] <nil>
	// [5 10] <nil>
}
