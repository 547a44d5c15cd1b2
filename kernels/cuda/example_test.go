package cuda_test

import (
	"fmt"

	"github.com/valence-ml/valence/kernels/cuda"
)

// What it prints depends on the machine.
func Example() {
	backend, err := cuda.Open(0, cuda.Fastest)
	if err != nil {
		fmt.Println("no GPU:", err)
		return
	}
	fmt.Println(backend.Name())
}
