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
	onDevice, host bump
}

// NewArena returns an empty arena.
func NewArena(d *Device) *Arena {
	return &Arena{
		device:   d,
		onDevice: bump{alloc: d.backend.Alloc, free: d.backend.Free},
		host: bump{
			alloc: func(n int) kernels.Buffer { return kernels.HostBuffer(d.hostBytes(n)) },
			free:  func(kernels.Buffer) {},
		},
	}
}

// Device returns the arena's device.
func (a *Arena) Device() *Device { return a.device }

// Reset ends the life of every tensor from the arena, and keeps the memory for new ones.
func (a *Arena) Reset() {
	a.onDevice.reset()
	a.host.reset()
}

// Free is Reset that gives the memory back.
func (a *Arena) Free() {
	a.onDevice.release()
	a.host.release()
}

func (a *Arena) alloc(bytes int) (_ kernels.Buffer, zeroed bool) {
	return a.onDevice.take(bytes), false
}

func (a *Arena) hostBytes(n int) []byte { return kernels.View[byte](a.host.take(n)) }

// Scratch returns n elements of host memory, of unspecified value, that last as
// long as the allocator's tensors.
func Scratch[T kernels.Element](a Allocator, n int) []T {
	size := kernels.HostBuffer([]T{0}).Size
	return kernels.View[T](kernels.HostBuffer(a.hostBytes(n * size)))
}

// bump hands out consecutive spans of one block. What does not fit is allocated
// apart, and the next reset grows the block to hold it all.
type bump struct {
	alloc func(int) kernels.Buffer
	free  func(kernels.Buffer)

	block    kernels.Buffer
	used     int
	overflow []kernels.Buffer
}

func (b *bump) take(bytes int) kernels.Buffer {
	start := b.used
	b.used += (bytes + kernels.Alignment - 1) &^ (kernels.Alignment - 1)
	if b.used <= b.block.Size {
		return b.block.Span(start, bytes)
	}
	b.overflow = append(b.overflow, b.alloc(bytes))
	return b.overflow[len(b.overflow)-1]
}

func (b *bump) reset() {
	if needed := b.used; needed > b.block.Size {
		b.release()
		b.block = b.alloc(needed + needed/4)
	}
	b.used = 0
}

func (b *bump) release() {
	for _, buffer := range append(b.overflow, b.block) {
		if buffer.Present() {
			b.free(buffer)
		}
	}
	b.block, b.used, b.overflow = kernels.Buffer{}, 0, nil
}
