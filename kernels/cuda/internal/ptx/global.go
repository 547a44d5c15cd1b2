package ptx

import (
	"fmt"
	"slices"
)

// Memory is a device's global memory, for one goroutine at a time.
type Memory struct {
	allocations []*allocation // the upper half of an address is the index here, plus one
	blocks      map[*Kernel]*block

	// Blocks are numbered from 1, over all launches.
	blocksRun, launchStart uint32
}

type allocation struct {
	data    []byte
	written []bool
	users   []users // of each 4 bytes
}

// users are the last blocks to write and to read a word, and the reader before that one.
type users struct{ writer, reader, otherReader uint32 }

// NewMemory returns a device with nothing allocated.
func NewMemory() *Memory { return &Memory{blocks: map[*Kernel]*block{}} }

// Alloc returns the address of unwritten memory. Addresses are never used again.
func (m *Memory) Alloc(bytes int) uint64 {
	m.allocations = append(m.allocations, &allocation{make([]byte, bytes), make([]bool, bytes), make([]users, bytes/4)})
	return uint64(len(m.allocations)) << 32
}

// Free releases an allocation, and returns its size.
func (m *Memory) Free(address uint64) (int, error) {
	a, offset := m.find(address, 0)
	if a == nil || offset != 0 {
		return 0, fmt.Errorf("%#x is not an allocation", address)
	}
	m.allocations[address>>32-1] = nil
	return len(a.data), nil
}

// find returns nil unless the bytes lie within one allocation.
func (m *Memory) find(address uint64, bytes int) (a *allocation, offset int) {
	if index := address>>32 - 1; index < uint64(len(m.allocations)) {
		a, offset = m.allocations[index], int(uint32(address))
	}
	if a == nil || offset+bytes > len(a.data) {
		return nil, 0
	}
	return a, offset
}

// Write copies from the host.
func (m *Memory) Write(address uint64, data []byte) error {
	a, offset := m.find(address, len(data))
	if a == nil {
		return fmt.Errorf("a copy of %d bytes to %#x is out of bounds", len(data), address)
	}
	copy(a.data[offset:], data)
	markWritten(a.written[offset:][:len(data)])
	return nil
}

// Read copies to the host.
func (m *Memory) Read(data []byte, address uint64) error {
	a, offset := m.find(address, len(data))
	if a == nil || slices.Contains(a.written[offset:][:len(data)], false) {
		return fmt.Errorf("a copy of %d bytes from %#x is out of bounds, or of unwritten memory", len(data), address)
	}
	copy(data, a.data[offset:])
	return nil
}

func markWritten(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

// access checks a thread's load or store, and returns the bytes.
func (m *Memory) access(address uint64, bytes, alignment int, store bool) []byte {
	a, offset := m.find(address, bytes)
	switch {
	case a == nil:
		panic(fault("out of bounds: %d bytes of global memory at %#x", bytes, address))
	case offset&(alignment-1) != 0:
		panic(fault("misaligned: %d bytes of global memory at %#x", alignment, address))
	case store:
		markWritten(a.written[offset:][:bytes])
	case slices.Contains(a.written[offset:][:bytes], false):
		panic(fault("read of unwritten global memory at %#x", address))
	}
	rival := func(block uint32) bool { return block >= m.launchStart && block != m.blocksRun }
	for i := range bytes / 4 {
		u := &a.users[offset/4+i]
		switch {
		case rival(u.writer) || store && (rival(u.reader) || rival(u.otherReader)):
			panic(fault("race between blocks in global memory at %#x", address))
		case store:
			u.writer = m.blocksRun
		case u.reader != m.blocksRun:
			u.reader, u.otherReader = m.blocksRun, u.reader
		}
	}
	return a.data[offset:][:bytes]
}
