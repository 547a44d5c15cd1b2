// Package cpu is the float32 backend for the host: SIMD, on any number of threads.
//
// Threads divide an operation by its outputs, and every sum runs in one fixed
// order. So results do not depend on the number of threads, and a sequence's
// forward pass does not depend on the rest of its batch.
package cpu

import (
	"fmt"
	"runtime"

	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
)

// reference supplies memory, and the operations that are too cheap to tune.
type reference = ref.Backend[float32]

// Backend implements [kernels.Backend], [kernels.BlockFuser] and [kernels.Freezer].
type Backend struct {
	reference
	simd simd.Set
	team team

	frozen *frozen // if the weights will not change

	// Scratch memory that all threads share during one operation.
	prepared                                      methods
	packed, gradients, partials, transposed, sums scratch[float32]
	spans, occurrences                            scratch[int32]
	zeros                                         scratch[float32] // never written
	counting                                      []int32
}

// New returns a backend that uses the given number of threads, or all cores
// for 0. It takes the best instruction set that the processor has, unless the
// environment variable VALENCE_SIMD names another.
func New(threads int) (*Backend, error) {
	set, err := simd.Select()
	if err != nil {
		return nil, err
	}
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return newBackend(set, threads), nil
}

func newBackend(set simd.Set, threads int) *Backend {
	b := &Backend{simd: set}
	b.team.hire(b, threads)
	return b
}

// Name implements [kernels.Queue].
func (b *Backend) Name() string {
	if b.threads() == 1 {
		return fmt.Sprintf("cpu (%v, 1 thread)", b.simd)
	}
	return fmt.Sprintf("cpu (%v, %d threads)", b.simd, b.threads())
}

// Fork implements [kernels.Queue].
func (b *Backend) Fork() kernels.Backend {
	fork := newBackend(b.simd, 1)
	fork.frozen = b.frozen
	return fork
}

// Twin returns another backend with as many threads. Any goroutine may call it.
func (b *Backend) Twin() *Backend { return newBackend(b.simd, b.threads()) }

func (b *Backend) threads() int { return len(b.team.workers) }

// count returns 0, 1, …, n-1. Call it outside parallel work, which may then read b.counting.
func (b *Backend) count(n int) []int32 {
	for len(b.counting) < n {
		b.counting = append(b.counting, int32(len(b.counting)))
	}
	return b.counting[:n]
}

// scratch is reusable memory. It only grows, so steady work allocates nothing.
type scratch[T any] struct{ memory []T }

// take returns n elements of unspecified value.
func (s *scratch[T]) take(n int) []T {
	if n > len(s.memory) {
		s.memory = memory.Aligned[T](n + n/4)
	}
	return s.memory[:n]
}

func takeMatrix(s *scratch[float32], rows, stride int) simd.Matrix {
	return simd.Matrix{Data: s.take(rows * stride), Stride: stride}
}

func floats(b kernels.Buffer) []float32 { return kernels.View[float32](b) }

func ints(b kernels.Buffer) []int32 { return kernels.View[int32](b) }

func matrixOf(b kernels.Buffer, columns int) simd.Matrix {
	return simd.Matrix{Data: floats(b), Stride: columns}
}

// rowSpan returns rows [first, end) of a buffer of 4-byte elements, or nothing if it is absent.
func rowSpan(b kernels.Buffer, columns, first, end int) kernels.Buffer {
	if !b.Present() {
		return b
	}
	return b.Span(4*first*columns, 4*(end-first)*columns)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
