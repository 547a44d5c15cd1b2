package kerneltest

import (
	"testing"
	"time"

	"github.com/valence-ml/valence/kernels"
)

// A benchmark is bound by its arithmetic if it has flops, and otherwise by the bytes that it must move.
type benchmark struct {
	name         string
	setUp        func(w *workspace) (call func())
	flops, bytes int
}

// Benchmark times every operation at the network's shapes, and gives each as a share of a peak that
// it measures beside it: for GFLOP/s the backend's own, and for GB/s that of adding vectors of as
// many bytes. GFLOP/s counts the plain definition's arithmetic, so skipping work can exceed the peak.
func Benchmark(b *testing.B, backend kernels.Backend) {
	b.Helper()
	for _, c := range benchmarks() {
		b.Run(c.name, func(b *testing.B) {
			w := (&workspace{Backend: backend}).seeded()
			defer w.free()
			call, total := c.setUp(w), time.Duration(0)
			for b.Loop() {
				total += mustTime(b, backend, call)
			}
			nanoseconds := float64(total.Nanoseconds()) / float64(b.N)
			unit, work, peak := "GFLOP/s", c.flops, peakArithmetic
			if c.flops == 0 {
				unit, work, peak = "GB/s", c.bytes, peakTraffic
			}
			limit, limitWork := peak(w, work)
			fastest := time.Hour
			for began := time.Now(); time.Since(began) < 50*time.Millisecond; {
				fastest = min(fastest, mustTime(b, backend, limit))
			}
			rate := float64(work) / nanoseconds
			b.ReportMetric(nanoseconds, "ns/op")
			b.ReportMetric(rate, unit)
			b.ReportMetric(100*rate*float64(fastest.Nanoseconds())/float64(limitWork), "%peak")
		})
	}
}

func mustTime(b *testing.B, backend kernels.Backend, call func()) time.Duration {
	elapsed, err := kernels.Time(backend, call)
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
	return elapsed
}

// peakArithmetic is a large product, unless the backend can multiply without touching memory.
func peakArithmetic(w *workspace, _ int) (call func(), flops int) {
	if idler, ok := w.Backend.(interface{ Peak() (flops int) }); ok {
		return func() { idler.Peak() }, idler.Peak()
	}
	side := 512
	if w.Traits().Accelerator {
		side = 4096
	}
	return matMul(kernels.MatMul{M: side, N: side, K: side}, false)(w), 2 * side * side * side
}

func peakTraffic(w *workspace, wanted int) (call func(), bytes int) {
	n := wanted/(3*4) + 1
	x, y, z := w.signed(n), w.signed(n), w.output(n)
	return func() { w.Combine(kernels.Add, z, x, y) }, 3 * 4 * n
}
