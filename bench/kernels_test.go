// Package bench holds the benchmarks. See docs/performance.md.
package bench

import (
	"flag"
	"testing"

	"github.com/valence-ml/valence/kernels/kerneltest"
	"github.com/valence-ml/valence/tensor"
)

var (
	deviceFlag    = flag.String("device", "cpu", "cpu, cuda or cuda:N")
	threadsFlag   = flag.Int("threads", 0, "all cores for 0")
	precisionFlag = flag.String("precision", "", "float32 or tf32, for a GPU")
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func openDevice(b *testing.B) *tensor.Device {
	b.Helper()
	return must(tensor.Request{Name: *deviceFlag, Threads: *threadsFlag, Precision: *precisionFlag}.Open())(b)
}

func BenchmarkKernels(b *testing.B) { kerneltest.Benchmark(b, openDevice(b).Backend()) }
