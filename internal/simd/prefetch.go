package simd

import "unsafe"

// Prefetch starts to bring the beginning of some memory into cache.
func Prefetch(memory []byte) {
	const most = 512 // bytes, after which the processor has noticed for itself
	if len(memory) > 0 {
		prefetch(&memory[0], min(len(memory), most))
	}
}

// PrefetchElement is Prefetch for one that is small.
func PrefetchElement[T any](element *T) { prefetch((*byte)(unsafe.Pointer(element)), 1) }
