package cpu_test

import (
	"fmt"
	"log"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cpu"
)

func Example() {
	backend, err := cpu.New(0)
	if err != nil {
		log.Fatal(err)
	}
	a, c := kernels.HostBuffer([]float32{1, 2, 3, 4}), make([]float32, 4)
	backend.MatMul(kernels.MatMul{C: kernels.HostBuffer(c), A: a, B: a, M: 2, N: 2, K: 2})
	fmt.Println(c)
	// Output: [7 10 15 22]
}
