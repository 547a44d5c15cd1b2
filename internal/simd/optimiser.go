package simd

import (
	"unsafe"

	"github.com/valence-ml/valence/kernels"
)

// Step applies one optimiser step to weights. The states that the rule does
// not use may be nil.
func (s Set) Step(rule kernels.Rule, c *kernels.Coefficients[float32], weights, gradient, first, second []float32) {
	r := s.assembly
	if r == nil {
		c.Step(rule, weights, gradient, first, second)
		return
	}
	n := len(weights)
	states := [2][]float32{first, second}
	for _, state := range states[:rule.States()] {
		_ = state[n-1]
	}
	routine := [...]optimiserFunc{
		kernels.SGD: r.sgd, kernels.AdaGrad: r.adaGrad, kernels.AdaDelta: r.adaDelta, kernels.Adam: r.adam,
	}[rule]
	routine(&weights[0], &gradient[:n][0], unsafe.SliceData(first), unsafe.SliceData(second), n, &c.Rate)
}
