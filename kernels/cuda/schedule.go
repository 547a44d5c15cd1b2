package cuda

import (
	"math/bits"
	"unsafe"

	"github.com/valence-ml/valence/kernels"
)

const (
	// mostCalls is how many calls can wait for a Flush. A step of L3A has about 80.
	mostCalls    = 192
	argumentSize = 128 // at most
	mostOperands = 8
)

// A call is one recorded use of a kernel.
type call struct {
	kernel    kernel
	blocks    int
	arguments [argumentSize]byte
	size      int
	operands  operands
	needs     callSet // the earlier calls that must finish first
}

// operands are the memory that a call touches. Its methods return a buffer's
// address, so that no argument can be filled in without being declared.
type operands struct {
	spans [mostOperands]span
	count int
}

type span struct {
	start, end uint64
	written    bool
}

func (o *operands) add(b kernels.Buffer, written bool) uint64 {
	if !b.Present() {
		return 0
	}
	o.spans[o.count], o.count = span{b.Address, b.Address + uint64(b.Size), written}, o.count+1
	return b.Address
}

func (o *operands) in(b kernels.Buffer) uint64 { return o.add(b, false) }

func (o *operands) out(b kernels.Buffer) uint64 { return o.add(b, true) }

func (o *operands) conflicts(other *operands) bool {
	for _, a := range o.spans[:o.count] {
		for _, b := range other.spans[:other.count] {
			if a.start < b.end && b.start < a.end && (a.written || b.written) {
				return true
			}
		}
	}
	return false
}

type callSet [mostCalls / 64]uint64

func (s *callSet) add(i int) { s[i/64] |= 1 << (i % 64) }

func (s *callSet) has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }

func (s *callSet) within(other *callSet) bool {
	for i := range s {
		if s[i]&^other[i] != 0 {
			return false
		}
	}
	return true
}

// record adds a call that could use so many blocks. Evaluate its arguments first, since they fill in o.
func record[Arguments any](q *queue, k kernel, blocks int, arguments *Arguments, o *operands) {
	if q.err != nil || blocks == 0 {
		return
	}
	c := call{kernel: k, blocks: blocks, operands: *o, size: int(unsafe.Sizeof(*arguments))}
	copy(c.arguments[:c.size], unsafe.Slice((*byte)(unsafe.Pointer(arguments)), c.size))
	for i := range q.calls {
		if o.conflicts(&q.calls[i].operands) {
			c.needs.add(i)
		}
	}
	if q.calls = append(q.calls, c); len(q.calls) == mostCalls {
		q.submit()
	}
}

// A launch runs some calls of one kernel, one for each row of its grid. Graphs
// are found by the bytes of their launches, so it has no padding.
type launch struct {
	kernel, gridX, gridY, offset int32 // the last is of the arguments, in the slot
}

// schedule turns the calls into launches, and packs their arguments. It takes
// the first call that is ready, a patient kernel's only if there is no other, and
// with it every ready call of the same kernel.
func (q *queue) schedule(arguments []byte) []launch {
	launches, offset := q.launches[:0], 0
	var done callSet
	for left := len(q.calls); left > 0; {
		chosen := kernelCount
		ready := func(i int) bool { return !done.has(i) && q.calls[i].needs.within(&done) }
		for i := 0; i < len(q.calls) && chosen >= firstPatient; i++ {
			if ready(i) {
				chosen = min(chosen, q.calls[i].kernel)
			}
		}
		l, after := launch{kernel: int32(chosen), offset: int32(offset)}, done
		for i := range q.calls {
			if c := &q.calls[i]; c.kernel == chosen && ready(i) {
				offset += copy(arguments[offset:], c.arguments[:c.size])
				l.gridX, l.gridY = max(l.gridX, q.gridFor(c.blocks)), l.gridY+1
				after.add(i)
			}
		}
		launches, done, left = append(launches, l), after, left-int(l.gridY)
	}
	q.launches = launches
	return launches
}

// gridFor rounds up to a power of two, so that batches of slightly different
// sizes share a graph. Spare blocks exit at once, and too few take more each.
func (q *queue) gridFor(blocks int) int32 {
	const blocksForEachMultiprocessor = 8
	return int32(min(1<<bits.Len(uint(blocks-1)), blocksForEachMultiprocessor*q.Multiprocessors))
}
