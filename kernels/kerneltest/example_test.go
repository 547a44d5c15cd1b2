package kerneltest_test

import (
	"fmt"
	"testing"

	"github.com/valence-ml/valence/kernels/kerneltest"
	"github.com/valence-ml/valence/kernels/ref"
)

func Example() {
	// A backend's own package would call this TestConformance.
	test := func(t *testing.T) { kerneltest.Run(t, ref.Backend[float32]{}) }
	_ = test
	fmt.Println("results must agree to", kerneltest.Tolerance)
	// Output: results must agree to 2e-05
}
