package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type vector = reg.VecVirtual

// isa hides what differs between instruction sets: the width and number of
// registers, and whether a mask is a vector or has a register of its own.
type isa struct {
	name           string
	lanes          int
	productVectors int // columns of a dense tile
	rowVectors     int // the widest row that stays in registers
	vector         func() vector
	table          *strings.Builder
}

func avx2() *isa {
	return &isa{name: "AVX2", lanes: 8, productVectors: 2, rowVectors: 13, vector: YMM}
}

func avx512() *isa {
	return &isa{name: "AVX512", lanes: 16, productVectors: 4, rowVectors: 16, vector: ZMM}
}

func (s *isa) hasMaskRegisters() bool { return s.lanes == 16 }

func (s *isa) bytes() int { return 4 * s.lanes }

func (s *isa) vectors(n int) []vector {
	all := make([]vector, n)
	for i := range all {
		all[i] = s.vector()
	}
	return all
}

func (s *isa) zero() vector {
	v := s.vector()
	VXORPS(v, v, v)
	return v
}

func (s *isa) broadcast(from Mem) vector {
	v := s.vector()
	VBROADCASTSS(from, v)
	return v
}

func (s *isa) broadcastInt(from reg.GPVirtual) vector {
	v := s.vector()
	VMOVD(from.As32(), v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func (s *isa) constantBits(bits uint32) vector {
	r := GP64()
	MOVL(U32(bits), r.As32())
	return s.broadcastInt(r)
}

var tables = map[string]Mem{}

// constants returns the address of a read-only table of 32-bit words.
func constants(name string, words ...uint32) Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i, word := range words {
			DATA(4*i, U32(word))
		}
	}
	return tables[name]
}

func (s *isa) laneNumbers() vector {
	return s.load(constants("laneNumbers", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), nil)
}

// A mask selects lanes. A nil mask selects them all.
type mask = reg.Register

func (s *isa) newMask() mask {
	if s.hasMaskRegisters() {
		return K()
	}
	return s.vector()
}

// firstLanes selects lanes 0 to count-1.
func (s *isa) firstLanes(count reg.GPVirtual) mask {
	m := s.newMask()
	VPCMPGTD(s.laneNumbers(), s.broadcastInt(count), m)
	return m
}

// Predicates of VCMPPS. The unordered ones hold for NaN.
const (
	unordered           = 0x03
	notEqualOrUnordered = 0x04
	notLessOrUnordered  = 0x15
	notAtMost           = 0x16
	greater             = 0x1e
)

// compare selects the lanes where "a predicate b" holds.
func (s *isa) compare(a vector, predicate uint8, b Op) mask {
	m := s.newMask()
	VCMPPS(U8(predicate), b, a, m)
	return m
}

func (s *isa) union(into, other mask) {
	if s.hasMaskRegisters() {
		KORW(other, into, into)
	} else {
		VORPS(other, into, into)
	}
}

// replace sets the selected lanes of into to those of from.
func (s *isa) replace(into, from vector, m mask) {
	if s.hasMaskRegisters() {
		VBLENDMPS(from, into, m, into)
	} else {
		VBLENDVPS(m, from, into, into)
	}
}

// keep returns v with the lanes outside m set to zero.
func (s *isa) keep(v vector, m mask) vector {
	kept := s.vector()
	if s.hasMaskRegisters() {
		VMOVAPS_Z(v, m, kept)
	} else {
		VANDPS(m, v, kept)
	}
	return kept
}

func (s *isa) maskBits(m mask) reg.GPVirtual {
	bits := GP64()
	if s.hasMaskRegisters() {
		KMOVW(m, bits.As32())
	} else {
		VMOVMSKPS(m, bits.As32())
	}
	return bits
}

func (s *isa) load(from Mem, m mask) vector {
	v := s.vector()
	s.loadInto(v, from, m)
	return v
}

func (s *isa) loadInto(v vector, from Mem, m mask) {
	switch {
	case m == nil:
		VMOVUPS(from, v)
	case s.hasMaskRegisters():
		VMOVUPS_Z(from, m, v)
	default:
		VMASKMOVPS(from, m, v)
	}
}

func (s *isa) store(v vector, to Mem, m mask) {
	switch {
	case m == nil:
		VMOVUPS(v, to)
	case s.hasMaskRegisters():
		VMOVUPS(v, m, to)
	default:
		VMASKMOVPS(v, m, to)
	}
}

// loadRow and storeRow move consecutive vectors; last masks the final one.
func (s *isa) loadRow(row []vector, from reg.Register, last mask) {
	for i, v := range row {
		s.loadInto(v, at(from).Offset(i*s.bytes()), maskOf(i, len(row), last))
	}
}

func (s *isa) storeRow(row []vector, to reg.Register, last mask) {
	for i, v := range row {
		s.store(v, at(to).Offset(i*s.bytes()), maskOf(i, len(row), last))
	}
}

func maskOf(i, count int, last mask) mask {
	if i == count-1 {
		return last
	}
	return nil
}

// withTail emits body for a last vector of "tail" lanes. AVX2's masked moves
// are slow, so it gets a second copy for when the vector is whole.
func (s *isa) withTail(body func(last mask)) {
	tail := argument("tail")
	if !s.hasMaskRegisters() {
		partial := newLabel("partial")
		CMPQ(tail, U8(uint8(s.lanes)))
		JNE(LabelRef(partial))
		body(nil)
		end()
		Label(partial)
	}
	body(s.firstLanes(tail))
	end()
}

// eachVector runs body over the argument "n" floats, a vector at a time.
func (s *isa) eachVector(body func(index reg.GPVirtual, m mask)) {
	index, whole := zeroed(), argument("n")
	ANDQ(I8(int8(-s.lanes)), whole)
	while(index, whole, func() {
		body(index, nil)
		ADDQ(U8(uint8(s.lanes)), index)
	})
	done := newLabel("done")
	rest := argument("n")
	SUBQ(index, rest)
	JZ(LabelRef(done))
	body(index, s.firstLanes(rest))
	Label(done)
}

// apply returns instruction(a, b) in a new register, in the order of mathematics.
func (s *isa) apply(instruction func(...Op), a vector, b Op) vector {
	result := s.vector()
	instruction(b, a, result)
	return result
}
