package kernels

import "unsafe"

// Alignment is the multiple of bytes at which allocations start.
const Alignment = 64

// Float is a floating-point type. Its value is its size in bytes.
type Float int

// The floating-point types.
const (
	Float32 Float = 4
	Float64 Float = 8
)

// A Buffer is a span of a device's memory.
type Buffer struct {
	Host    unsafe.Pointer // where the host can address it, if it can
	Address uint64         // where the device does, if that is elsewhere
	Size    int            // in bytes
}

// Present reports whether an optional buffer was given.
func (b Buffer) Present() bool { return b.Size > 0 }

// Span returns size bytes of b, from offset.
func (b Buffer) Span(offset, size int) Buffer {
	if offset < 0 || size < 0 || offset+size > b.Size {
		panic("kernels: span out of range")
	}
	if size == 0 {
		return Buffer{}
	}
	if b.Host != nil {
		return Buffer{Host: unsafe.Add(b.Host, offset), Size: size}
	}
	return Buffer{Address: b.Address + uint64(offset), Size: size}
}

// Element is a type that a buffer can hold.
type Element interface {
	byte | int32 | int64 | uint64 | float32 | float64
}

// HostBuffer wraps memory of the host, without copying.
func HostBuffer[T Element](values []T) Buffer {
	return Buffer{Host: unsafe.Pointer(unsafe.SliceData(values)), Size: len(values) * int(unsafe.Sizeof(T(0)))}
}

// View returns the elements of a buffer that the host can address.
func View[T Element](b Buffer) []T {
	return unsafe.Slice((*T)(b.Host), b.Size/int(unsafe.Sizeof(T(0))))
}

// Bytes returns the memory of values, for Upload and Download.
func Bytes[T Element](values []T) []byte { return View[byte](HostBuffer(values)) }
