package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pairwise emits z[i] = f(x[i], y[i]).
func (s *isa) pairwise(name string, f func(x, y vector) vector) {
	s.routine(name, "z, x, y *float32, n int")
	z, x, y := argument("z"), argument("x"), argument("y")
	s.eachVector(func(i reg.GPVirtual, m mask) {
		s.store(f(s.load(indexed(x, i, 4), m), s.load(indexed(y, i, 4), m)), indexed(z, i, 4), m)
	})
	end()
}

func (s *isa) elementwise() {
	s.pairwise("add", func(x, y vector) vector { return s.apply(VADDPS, x, y) })
	s.pairwise("multiply", func(x, y vector) vector { return s.apply(VMULPS, x, y) })
	s.pairwise("gate", func(x, y vector) vector { return s.keep(x, s.compare(y, notAtMost, s.zero())) })
	s.dropout()
}

// dropout mirrors kernels.Dropout.Keeps.
func (s *isa) dropout() {
	s.routine("dropout", "y, x *float32, n int, counter, key, threshold uint32, scale float32")
	y, x := argument("y"), argument("x")
	counter := s.apply(VPADDD, s.broadcast(slot("counter")), s.laneNumbers())
	step, key, scale := s.constantBits(uint32(s.lanes)), s.broadcast(slot("key")), s.broadcast(slot("scale"))
	threshold, first, second := s.broadcast(slot("threshold")), s.constantBits(0x7feb352d), s.constantBits(0x846ca68b)
	positive := s.constantBits(math.MaxInt32)
	fold := func(v vector, bits uint8) vector { return s.apply(VXORPS, v, s.apply(VPSRLD, v, U8(bits))) }
	s.eachVector(func(i reg.GPVirtual, m mask) {
		draw := s.apply(VPMULLD, fold(counter, 16), first)
		draw = s.apply(VPMULLD, fold(s.apply(VXORPS, draw, key), 15), second)
		draw = s.apply(VANDPS, fold(draw, 16), positive)
		kept := s.newMask()
		VPCMPGTD(threshold, draw, kept)
		s.store(s.keep(s.apply(VMULPS, s.load(indexed(x, i, 4), m), scale), kept), indexed(y, i, 4), m)
		VPADDD(step, counter, counter)
	})
	end()
}
