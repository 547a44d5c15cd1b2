// Package ref is the reference backend: plain Go on gonum's BLAS, in float32 or
// float64. It is written to be read, and defines what every operation computes.
package ref

import (
	"fmt"
	"unsafe"

	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/kernels"
)

// Backend runs each operation at once on the calling goroutine. It has no
// state, so its zero value is ready and may be shared.
type Backend[T float32 | float64] struct{}

// Name implements [kernels.Queue].
func (Backend[T]) Name() string { return fmt.Sprintf("ref (%T)", T(0)) }

// Float implements [kernels.Queue].
func (Backend[T]) Float() kernels.Float { return kernels.Float(unsafe.Sizeof(T(0))) }

// Traits implements [kernels.Queue].
func (Backend[T]) Traits() kernels.Traits { return kernels.Traits{} }

// Flush has nothing to start.
func (Backend[T]) Flush() {}

// Fork implements [kernels.Queue].
func (b Backend[T]) Fork() kernels.Backend { return b }

// Alloc implements [kernels.Queue].
func (Backend[T]) Alloc(bytes int) kernels.Buffer {
	return kernels.HostBuffer(memory.Aligned[byte](bytes))
}

// Free leaves the memory to the garbage collector.
func (Backend[T]) Free(kernels.Buffer) {}

// Upload implements [kernels.Queue].
func (Backend[T]) Upload(dst kernels.Buffer, src []byte) { copy(kernels.View[byte](dst), src) }

// Copy implements [kernels.Queue].
func (b Backend[T]) Copy(dst, src kernels.Buffer) { b.Upload(dst, kernels.View[byte](src)) }

// Clear implements [kernels.Queue].
func (Backend[T]) Clear(dst kernels.Buffer) { clear(kernels.View[byte](dst)) }

// Download implements [kernels.Queue].
func (Backend[T]) Download(dst []byte, src kernels.Buffer) error {
	copy(dst, kernels.View[byte](src))
	return nil
}

// Sync has nothing to wait for.
func (Backend[T]) Sync() error { return nil }

// matrix is a buffer seen as rows.
type matrix[T kernels.Element] struct {
	data    []T
	columns int
}

func rowsOf[T kernels.Element](b kernels.Buffer, columns int) matrix[T] {
	return matrix[T]{kernels.View[T](b), columns}
}

func (m matrix[T]) rows() int { return len(m.data) / m.columns }

func (m matrix[T]) row(r int) []T { return m.data[r*m.columns:][:m.columns] }

func addTo[T float32 | float64](sum, term []T) {
	for i := range sum {
		sum[i] += term[i]
	}
}
