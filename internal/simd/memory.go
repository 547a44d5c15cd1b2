package simd

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Aligned returns n zeroed elements, which must hold no pointers, that start on
// a cache line. A vector that straddles two lines costs twice as much to move.
func Aligned[T any](n int) []T {
	size, boundary := n*int(unsafe.Sizeof(*new(T))), cacheLine
	if size >= 2*hugePage {
		boundary = hugePage
	}
	memory := make([]byte, size+boundary)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(boundary):]
	if boundary == hugePage {
		adviseHugePages(memory[:size&^(hugePage-1)])
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}

// Prefetch starts to bring the beginning of some memory into cache.
func Prefetch(memory []byte) {
	const most = 8 * cacheLine // after which the processor has noticed for itself
	if len(memory) > 0 {
		prefetch(&memory[0], min(len(memory), most))
	}
}
