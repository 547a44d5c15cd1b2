package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of kernels.Coefficients, in order.
const (
	rate = iota
	l2
	epsilon
	decay1
	gain1
	decay2
	gain2
	idle
	negligible
)

// update is one vector's worth of an optimiser step.
type update struct {
	*isa
	coefficients reg.GPVirtual
	index        reg.GPVirtual
	present      mask
}

func (u update) coefficient(field int) vector {
	return u.broadcast(at(u.coefficients).Offset(4 * field))
}

func (u update) read(array reg.GPVirtual) vector {
	return u.load(indexed(array, u.index, 4), u.present)
}

func (u update) times(v vector, field int) vector { return u.apply(VMULPS, v, u.coefficient(field)) }

// blend stores and returns decay·array + gain·term.
func (u update) blend(array reg.GPVirtual, decay int, term vector, gain int) vector {
	sum := u.times(u.read(array), decay)
	VFMADD231PS(term, u.coefficient(gain), sum)
	size := u.apply(VMAXPS, sum, u.apply(VSUBPS, u.zero(), sum))
	sum = u.keep(sum, u.compare(size, notLessOrUnordered, u.coefficient(negligible)))
	u.store(sum, indexed(array, u.index, 4), u.present)
	return sum
}

func (u update) root(v vector) vector {
	result := u.vector()
	VSQRTPS(v, result)
	return result
}

func (u update) plusEpsilon(v vector) vector { return u.apply(VADDPS, v, u.coefficient(epsilon)) }

// optimiser emits weights -= rate·direction(gradient + l2·weights).
func (s *isa) optimiser(name string, direction func(u update, g vector, first, second reg.GPVirtual) vector) {
	s.routine(name, "weights, gradient, first, second *float32, n int, coefficients *float32")
	weights, gradient, first, second := argument("weights"), argument("gradient"), argument("first"), argument("second")
	coefficients := argument("coefficients")
	s.eachVector(func(i reg.GPVirtual, m mask) {
		u := update{s, coefficients, i, m}
		w, g := u.read(weights), u.read(gradient)
		VFMADD231PS(w, u.coefficient(l2), g)
		VFNMADD231PS(direction(u, g, first, second), u.coefficient(rate), w)
		s.store(w, indexed(weights, i, 4), m)
	})
	end()
}

func (s *isa) optimisers() {
	square := func(v vector) vector { return s.apply(VMULPS, v, v) }
	s.optimiser("sgd", func(_ update, g vector, _, _ reg.GPVirtual) vector { return g })
	s.optimiser("adaGrad", func(u update, g vector, first, _ reg.GPVirtual) vector {
		return s.apply(VDIVPS, g, u.plusEpsilon(u.root(u.blend(first, decay1, square(g), gain1))))
	})
	s.optimiser("adam", func(u update, g vector, first, second reg.GPVirtual) vector {
		mean := u.blend(first, decay1, g, gain1)
		return s.apply(VDIVPS, mean, u.plusEpsilon(u.root(u.blend(second, decay2, square(g), gain2))))
	})
	s.optimiser("adaDelta", func(u update, g vector, first, second reg.GPVirtual) vector {
		gradients := u.plusEpsilon(u.blend(first, decay1, square(g), gain1))
		steps := u.plusEpsilon(u.times(u.read(second), idle))
		step := s.apply(VMULPS, u.root(s.apply(VDIVPS, steps, gradients)), g)
		u.blend(second, decay2, square(step), gain2)
		return step
	})

	s.routine("mix", "z, x, y *float32, n int, a, b float32")
	z, x, y := argument("z"), argument("x"), argument("y")
	a, b := s.broadcast(slot("a")), s.broadcast(slot("b"))
	s.eachVector(func(i reg.GPVirtual, m mask) {
		sum := s.apply(VMULPS, s.load(indexed(x, i, 4), m), a)
		VFMADD231PS(s.load(indexed(y, i, 4), m), b, sum)
		s.store(sum, indexed(z, i, 4), m)
	})
	end()
}
