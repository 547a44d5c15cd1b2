package autodiff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/autodiff/gradcheck"
	"github.com/valence-ml/valence/tensor"
)

type (
	value  = *autodiff.Value
	values = []*autodiff.Value
	shapes = [][]int
)

var (
	ids     = []int32{2, 0, 2, 4, 1, 2, 0, 0, 4}
	lengths = []int{1, 6, 2}
	pool    = autodiff.Window{Width: 3, Stride: 2}
)

func filter(in values, stride, padding int) autodiff.Filter {
	return autodiff.Filter{Weights: in[1], Bias: in[2], Stride: stride, Padding: padding}
}

var operations = map[string]struct {
	shapes shapes
	f      gradcheck.Function
}{
	"ReLU":       {shapes{{3, 4}}, func(in values) value { return in[0].ReLU() }},
	"Tanh":       {shapes{{3, 4}}, func(in values) value { return in[0].Tanh() }},
	"Sigmoid":    {shapes{{3, 4}}, func(in values) value { return in[0].Sigmoid() }},
	"Exp":        {shapes{{3, 4}}, func(in values) value { return in[0].Exp() }},
	"Log":        {shapes{{3, 4}}, func(in values) value { return in[0].Shift(2).Log() }},
	"Sqrt":       {shapes{{3, 4}}, func(in values) value { return in[0].Shift(2).Sqrt() }},
	"Add":        {shapes{{3, 4}, {3, 4}}, func(in values) value { return in[0].Add(in[1]) }},
	"Sub/row":    {shapes{{3, 4}, {4}}, func(in values) value { return in[0].Sub(in[1]) }},
	"Mul/scalar": {shapes{{3, 4}, {1}}, func(in values) value { return in[0].Mul(in[1]) }},
	"Div":        {shapes{{3, 4}, {3, 4}}, func(in values) value { return in[0].Div(in[1].Shift(2)) }},
	"Reuse":      {shapes{{5}, {5}}, func(in values) value { return in[0].Add(in[1]).Mul(in[0]).Add(in[0].Add(in[0])) }},
	"Unused":     {shapes{{5}, {2}}, func(in values) value { return in[0].Scale(-3) }},
	"Mean":       {shapes{{2, 3, 2}}, func(in values) value { return in[0].Mean() }},
	"Reshape":    {shapes{{2, 6}, {4, 2}}, func(in values) value { return in[0].Reshape(3, 4).MatMul(in[1]) }},
	"Dropout":    {shapes{{6, 5}}, func(in values) value { return in[0].Dropout(0.4, 7) }},
	"Linear":     {shapes{{3, 4}, {4, 5}, {5}}, func(in values) value { return in[0].Linear(in[1], in[2]) }},
	"Embedding":  {shapes{{5, 3}}, func(in values) value { return in[0].Embedding(ids) }},
	"Softmax":    {shapes{{3, 4}}, func(in values) value { return in[0].Softmax() }},
	"Loss":       {shapes{{9, 5}}, func(in values) value { return in[0].CrossEntropy(ids, nil) }},
	"Loss/weighted": {shapes{{9, 5}}, func(in values) value {
		return in[0].CrossEntropy(ids, []float64{1, 2, 0.5, 9, 3})
	}},
	"Loss/soft":     {shapes{{2, 3}}, func(in values) value { return in[0].SoftCrossEntropy([]float32{0.2, 0, 0.8, 0.5, 0.25, 0.25}) }},
	"Dots":          {shapes{{3, 4}, {5, 4}}, func(in values) value { return in[0].Dots(in[1]) }},
	"Beside":        {shapes{{3, 4}, {3, 2}}, func(in values) value { return in[0].Beside(in[1]) }},
	"MaxPool":       {shapes{{9, 3}}, func(in values) value { return in[0].Split(lengths...).MaxPool(pool) }},
	"GlobalMaxPool": {shapes{{9, 3}}, func(in values) value { return in[0].Split(lengths...).GlobalMaxPool() }},
	"Conv1D": {shapes{{9, 2}, {3, 2, 4}, {4}}, func(in values) value {
		return in[0].Split(lengths...).Conv1D(filter(in, 0, 0))
	}},
	"Conv1D/strided": {shapes{{9, 2}, {3, 2, 4}, {4}}, func(in values) value { return in[0].Conv1D(filter(in, 2, 2)) }},
	"Block": {shapes{{9, 2}, {2, 2, 4}, {4}}, func(in values) value {
		return in[0].Split(lengths...).Block(filter(in, 1, 0), autodiff.Window{})
	}},
	"EmbeddedBlock": {shapes{{5, 2}, {3, 2, 4}, {4}}, func(in values) value {
		return in[0].EmbeddedBlock(ids, lengths, filter(in, 1, 2), pool)
	}},
}

func randomInputs(all shapes) (inputs []gradcheck.Input) {
	for i, shape := range all {
		inputs = append(inputs, gradcheck.Random(uint64(i), shape...))
	}
	return inputs
}

func TestGradients(t *testing.T) {
	for name, op := range operations {
		if err := gradcheck.Check(op.f, randomInputs(op.shapes)...); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// This is also what tests the fusions' path through the tape.
func TestCPUAgreesWithTheReference(t *testing.T) {
	cpu, err := tensor.Open("cpu", 2)
	if err != nil {
		t.Fatal(err)
	}
	for name, op := range operations {
		var results [2][]float64
		for i, device := range []*tensor.Device{tensor.Reference(), cpu} {
			tape := autodiff.NewTape(device)
			var in values
			for _, input := range randomInputs(op.shapes) {
				in = append(in, tape.Variable(tensor.From(tape, input.Values, input.Shape...)))
			}
			output := op.f(in)
			tape.Backward(output.Mul(output).Sum())
			results[i] = read(t, output.Data())
			for _, v := range in {
				results[i] = append(results[i], read(t, v.Grad())...)
			}
		}
		if diff := cmp.Diff(results[0], results[1], cmpopts.EquateApprox(1e-5, 1e-5)); diff != "" {
			t.Errorf("%s (-ref +cpu):\n%s", name, diff)
		}
	}
}

func read(t *testing.T, x tensor.Tensor) []float64 {
	t.Helper()
	elements, err := tensor.Read[float64](x)
	if err != nil {
		t.Fatal(err)
	}
	return elements
}

func TestBackwardTwiceDoesNotAccumulate(t *testing.T) {
	tape := autodiff.NewTape(tensor.Reference())
	x := tape.Variable(tensor.From(tape, []float64{1, 2}))
	square := x.Mul(x).Sum()
	tape.Backward(square)
	tape.Backward(square)
	if got := read(t, x.Grad()); !slices.Equal(got, []float64{2, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestMistakesNameTheOperands(t *testing.T) {
	tape := autodiff.NewTape(tensor.Reference())
	x, other := tape.Variable(tensor.Zeros(tape, 3, 2)), autodiff.NewTape(tape.Device())
	for want, mistake := range map[string]func(){
		"[float64[3 2] float64[2 3]]": func() { x.Add(x.Reshape(2, 3)) },
		"want [rows, n] and [n, m]":   func() { x.MatMul(x) },
		"id 3 is outside 0 to 2":      func() { x.Embedding([]int32{3}) },
		"label -1 is outside":         func() { x.CrossEntropy([]int32{0, -1, 0}, nil) },
		"[width, channels, filters]":  func() { x.Conv1D(autodiff.Filter{Weights: x, Bias: x}) },
		"try Sum or Mean":             func() { tape.Backward(x) },
		"different tapes":             func() { x.Add(other.Constant(x.Data())) },
		"on the tape's device":        func() { tape.Constant(tensor.Zeros(tensor.Reference(), 1)) },
	} {
		if got := panicOf(mistake); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func panicOf(f func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	f()
	return ""
}
