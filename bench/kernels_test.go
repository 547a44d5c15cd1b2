// Package bench holds the benchmarks. See docs/performance.md.
package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/valence-ml/valence/gonumblas"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/kernels/kerneltest"
	"github.com/valence-ml/valence/kernels/ref"
	"github.com/valence-ml/valence/tensor"
)

var (
	deviceFlag    = flag.String("device", "cpu", "cpu, cuda, cuda:N, or ref for the plain definitions")
	threadsFlag   = flag.Int("threads", 0, "all cores for 0")
	precisionFlag = flag.String("precision", "", "float32 or tf32, for a GPU")
)

func openDevice(b *testing.B) *tensor.Device {
	b.Helper()
	if *deviceFlag == "ref" {
		return tensor.NewDevice(ref.Backend[float32]{})
	}
	return must.Get(tensor.Request{Name: *deviceFlag, Threads: *threadsFlag, Precision: *precisionFlag}.Open())(b)
}

func BenchmarkKernels(b *testing.B) { kerneltest.Benchmark(b, openDevice(b).Backend()) }

// BenchmarkSgemm goes through gonum's interface, at the network's shapes. The names give op(A), op(B), and m, n and k.
func BenchmarkSgemm(b *testing.B) {
	fast := must.Get(gonumblas.New(*threadsFlag))(b)
	for _, c := range []struct {
		tA, tB  blas.Transpose
		m, n, k int
	}{
		{blas.NoTrans, blas.NoTrans, 8000, 200, 600},
		{blas.NoTrans, blas.NoTrans, 4300, 800, 52},
		{blas.NoTrans, blas.NoTrans, 1000, 200, 200},
		{blas.NoTrans, blas.Trans, 1000, 200, 200},
		{blas.Trans, blas.NoTrans, 200, 200, 1000},
	} {
		b.Run(fmt.Sprintf("%c%c/%dx%dx%d", c.tA, c.tB, c.m, c.n, c.k), func(b *testing.B) {
			x, y, z := slices.Repeat([]float32{0.5}, c.m*c.k), slices.Repeat([]float32{0.5}, c.k*c.n), make([]float32, c.m*c.n)
			lda, ldb := c.k, c.n
			if c.tA == blas.Trans {
				lda = c.m
			}
			if c.tB == blas.Trans {
				ldb = c.k
			}
			for b.Loop() {
				fast.Sgemm(c.tA, c.tB, c.m, c.n, c.k, 1, x, lda, y, ldb, 0, z, c.n)
			}
			b.ReportMetric(2e-9*float64(b.N*c.m*c.n*c.k)/b.Elapsed().Seconds(), "GFLOP/s")
		})
	}
}
