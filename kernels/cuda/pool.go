package cuda

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
)

// A pool keeps freed memory, since the driver's own calls are slow and wait for
// the GPU. One queue does its work in order, so it may reuse memory at once.
type pool struct {
	held  map[uint64]int   // the size of every allocation
	spare map[int][]uint64 // by size
}

// sizeClass rounds up by at most an eighth.
func sizeClass(bytes int) int {
	step := 1 << max(bits.Len(uint(bytes))-4, 8)
	return max(ceilDiv(bytes, step), 1) * step
}

// take returns unwritten memory. After a failure it has a size but no address.
func (q *queue) take(bytes int) kernels.Buffer {
	buffer, size := kernels.Buffer{Size: bytes}, sizeClass(bytes)
	if spare := q.spare[size]; len(spare) > 0 {
		buffer.Address, q.spare[size] = spare[len(spare)-1], spare[:len(spare)-1]
		return buffer
	}
	var full bool
	alloc := func() (err error) {
		buffer.Address, err = q.Alloc(size)
		if full = errors.Is(err, driver.OutOfMemory); full {
			return nil
		}
		return err
	}
	if q.do(alloc); full {
		q.transfer(func() error { return nil })
		q.do(q.freeSpare)
		q.do(alloc)
	}
	if full && q.err == nil {
		q.err = q.outOfMemory(size)
	}
	if q.err == nil {
		q.held[buffer.Address] = size
	}
	return buffer
}

func (q *queue) outOfMemory(wanted int) error {
	held := 0
	for _, size := range q.held {
		held += size
	}
	const mebibyte = 1 << 20
	return fmt.Errorf("%w: %d MiB more were needed, with %d MiB held of its %d; end other programs on it, "+
		"or use a smaller batch or the CPU", ErrOutOfMemory, ceilDiv(wanted, mebibyte), held/mebibyte, q.Memory/mebibyte)
}

func (q *queue) giveBack(buffer kernels.Buffer) {
	if size, ours := q.held[buffer.Address]; ours {
		q.spare[size] = append(q.spare[size], buffer.Address)
	}
}

func (q *queue) freeSpare() (err error) {
	for _, addresses := range q.spare {
		for _, address := range addresses {
			err = errors.Join(err, q.Free(address))
			delete(q.held, address)
		}
	}
	clear(q.spare)
	return err
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
