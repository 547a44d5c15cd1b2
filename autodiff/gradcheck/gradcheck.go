// Package gradcheck compares the gradients from autodiff with central
// differences, in float64 on the reference backend.
package gradcheck

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/tensor"
)

// A Function computes a value of any shape from its inputs, the same each time.
type Function func(inputs []*autodiff.Value) *autodiff.Value

// An Input is the point at which one argument is checked.
type Input struct {
	Values []float64
	Shape  []int
}

// Random returns an input drawn uniformly from (−1, 1).
func Random(seed uint64, shape ...int) Input {
	random := rand.New(rand.NewPCG(seed, 0))
	values := make([]float64, tensor.Zeros(tensor.Reference(), shape...).Len())
	for i := range values {
		values[i] = 2*random.Float64() - 1
	}
	return Input{values, shape}
}

// A Checker holds the settings of a check. The zero Checker has the defaults.
type Checker struct {
	Step      float64 // of the differences; 1e-6 by default
	Tolerance float64 // a share of the gradient's size, or of 0.01 if that is more; 1e-5 by default
	Samples   int     // elements tried in each input; all by default
}

// Check is [Checker.Check] with the defaults.
func Check(f Function, inputs ...Input) error { return Checker{}.Check(f, inputs...) }

// A Mismatch is the first element whose gradients disagree. NaN agrees with nothing.
type Mismatch struct {
	Input, Element    int
	Analytic, Numeric float64
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("gradcheck: input %d, element %d: autodiff gives %v, differences give %v",
		m.Input, m.Element, m.Analytic, m.Numeric)
}

// Check returns a [*Mismatch] if a gradient of f is wrong at the inputs. The output
// is weighted at random, so that errors in its elements do not cancel. Inputs
// within Step of a kink, such as ReLU's, can fail the check without a fault in f.
func (c Checker) Check(f Function, inputs ...Input) error {
	if len(inputs) == 0 {
		return errors.New("gradcheck: no inputs to check")
	}
	c.Step, c.Tolerance = orDefault(c.Step, 1e-6), orDefault(c.Tolerance, 1e-5)
	p := problem{f: f, tape: autodiff.NewTape(tensor.Reference())}
	for _, input := range inputs {
		p.inputs = append(p.inputs, tensor.From(p.tape.Device(), input.Values, input.Shape...))
	}
	variables, scalar := p.evaluate()
	p.tape.Backward(scalar)
	gradients := make([][]float64, len(inputs))
	for i, variable := range variables {
		gradients[i] = read(variable.Grad())
	}

	random := rand.New(rand.NewPCG(1, 0))
	for i, input := range inputs {
		elements := random.Perm(len(input.Values))
		if c.Samples > 0 {
			elements = elements[:min(c.Samples, len(elements))]
		}
		for _, e := range elements {
			x := input.Values[e]
			analytic, numeric := gradients[i][e], (p.at(i, e, x+c.Step, x)-p.at(i, e, x-c.Step, x))/(2*c.Step)
			if !(math.Abs(analytic-numeric)/max(math.Abs(numeric), 0.01) <= c.Tolerance) {
				return &Mismatch{i, e, analytic, numeric}
			}
		}
	}
	return nil
}

func orDefault(value, fallback float64) float64 {
	if value == 0 {
		return fallback
	}
	return value
}

type problem struct {
	f      Function
	tape   *autodiff.Tape
	inputs []tensor.Tensor
}

func (p *problem) evaluate() (variables []*autodiff.Value, scalar *autodiff.Value) {
	p.tape.Reset()
	for _, input := range p.inputs {
		variables = append(variables, p.tape.Variable(input))
	}
	output := p.f(variables)
	weights := Random(math.MaxUint64, output.Data().Len()).Values
	for i, weight := range weights {
		weights[i] = weight/2 + math.Copysign(0.5, weight) // none near zero
	}
	return variables, output.Mul(p.tape.Constant(tensor.From(p.tape, weights).As(output.Data()))).Sum()
}

// at evaluates with one element moved to x, and then restores it.
func (p *problem) at(input, element int, x, original float64) float64 {
	cell := p.inputs[input].Reshape(p.inputs[input].Len()).Slice(element, element+1)
	tensor.Write(cell, []float64{x})
	defer tensor.Write(cell, []float64{original})
	_, scalar := p.evaluate()
	return read(scalar.Data())[0]
}

func read(t tensor.Tensor) []float64 {
	values, _ := tensor.Read[float64](t) // the reference device cannot fail
	return values
}
