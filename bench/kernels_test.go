package bench

import (
	"testing"

	"github.com/valence-ml/valence/kernels/cpu"
	"github.com/valence-ml/valence/kernels/kerneltest"
)

func BenchmarkCPU(b *testing.B) {
	backend, err := cpu.New(0)
	if err != nil {
		b.Fatal(err)
	}
	kerneltest.Benchmark(b, backend)
}
