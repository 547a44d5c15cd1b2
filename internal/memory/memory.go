// Package memory allocates what is read in vectors, or at random.
package memory

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Aligned returns n zeroed elements, which must hold no pointers, that start on
// a cache line. A vector that straddles two lines costs twice as much to move.
// A large result is in huge pages, where the system has them.
func Aligned[T any](n int) []T {
	size, boundary := n*int(unsafe.Sizeof(*new(T))), cacheLine
	if size >= 2*hugePage {
		boundary = hugePage
	}
	block := make([]byte, size+boundary)
	block = block[-uintptr(unsafe.Pointer(&block[0]))%uintptr(boundary):]
	if boundary == hugePage {
		adviseHugePages(block[:size&^(hugePage-1)])
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&block[0])), n)
}
