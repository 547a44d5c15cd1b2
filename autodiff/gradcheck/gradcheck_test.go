package gradcheck_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/autodiff/gradcheck"
	"github.com/valence-ml/valence/tensor"
)

func Example() {
	layer := func(in []*autodiff.Value) *autodiff.Value { return in[0].MatMul(in[1]).Tanh() }
	fmt.Println(gradcheck.Check(layer, gradcheck.Random(1, 4, 3), gradcheck.Random(2, 3, 2)))
	// Output: <nil>
}

// faulty is the identity, with its last gradient multiplied by a factor.
type faulty float64

func (faulty) Forward(_ tensor.Allocator, inputs []tensor.Tensor) tensor.Tensor { return inputs[0] }

func (f faulty) Backward(a tensor.Allocator, _ []tensor.Tensor, _, grad tensor.Tensor) []tensor.Tensor {
	values, _ := tensor.Read[float64](grad)
	values[len(values)-1] *= float64(f)
	return []tensor.Tensor{tensor.From(a, values)}
}

func TestWrongGradientsAreFound(t *testing.T) {
	for _, factor := range []float64{0, -1, 1.001, math.NaN(), math.Inf(1)} {
		err := gradcheck.Check(func(in []*autodiff.Value) *autodiff.Value {
			return autodiff.Apply(faulty(factor), in[0])
		}, gradcheck.Random(1, 5))
		if mismatch, ok := errors.AsType[*gradcheck.Mismatch](err); !ok || mismatch.Element != 4 {
			t.Errorf("a factor of %v gave %v", factor, err)
		}
	}
}
