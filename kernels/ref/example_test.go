package ref_test

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
)

func Example() {
	y := make([]float64, 3)
	ref.Backend[float64]{}.Map(kernels.ReLU, kernels.HostBuffer(y), kernels.HostBuffer([]float64{-1, 0, 2}))
	fmt.Println(y)
	// Output: [0 0 2]
}
