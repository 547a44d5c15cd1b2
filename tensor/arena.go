package tensor

import "github.com/valence-ml/valence/kernels"

// An Allocator is where a tensor's memory comes from: a [Device] or an [Arena].
type Allocator interface {
	Device() *Device
	alloc(bytes int) (_ kernels.Buffer, zeroed bool)
	hostBytes(n int) []byte
}

// An Arena gives out memory that lasts until Reset. Work that repeats, such as
// a training step, soon allocates nothing.
type Arena struct {
	device         *Device
	onDevice, host kernels.Arena
}

// NewArena returns an empty arena.
func NewArena(d *Device) *Arena {
	return &Arena{
		device:   d,
		onDevice: kernels.Arena{Alloc: d.backend.Alloc, Free: d.backend.Free},
		host: kernels.Arena{
			Alloc: func(n int) kernels.Buffer { return kernels.HostBuffer(d.hostBytes(n)) },
			Free:  func(kernels.Buffer) {},
		},
	}
}

// Device returns the arena's device.
func (a *Arena) Device() *Device { return a.device }

// Reset ends the life of every tensor from the arena, and keeps the memory for new ones.
func (a *Arena) Reset() {
	a.onDevice.Reset()
	a.host.Reset()
}

// Free is Reset that gives the memory back.
func (a *Arena) Free() {
	a.onDevice.Release()
	a.host.Release()
}

func (a *Arena) alloc(bytes int) (_ kernels.Buffer, zeroed bool) {
	return a.onDevice.Take(bytes), false
}

func (a *Arena) hostBytes(n int) []byte { return kernels.View[byte](a.host.Take(n)) }

// Scratch returns n elements of host memory, of unspecified value, that last as
// long as the allocator's tensors.
func Scratch[T kernels.Element](a Allocator, n int) []T {
	size := kernels.HostBuffer([]T{0}).Size
	return kernels.View[T](kernels.HostBuffer(a.hostBytes(n * size)))
}
