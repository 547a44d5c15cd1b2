package main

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
	coefficients, first, second, index register
	present                            tail
}

func (u update) coefficient(field int) vector { return u.broadcast(at(u.coefficients).plus(4 * field)) }

func (u update) read(array register) vector { return u.load(indexed(array, u.index, 4), u.present) }

func (u update) scaled(v vector, field int) vector { return u.apply(multiply, v, u.coefficient(field)) }

// accumulate stores and returns decay·array + gain·term.
func (u update) accumulate(array register, decay int, term vector, gain int) vector {
	sum := u.scaled(u.read(array), decay)
	u.compute(sum, addProduct, term, u.coefficient(gain))
	size := u.apply(maximum, sum, u.apply(subtract, u.zero(), sum))
	sum = u.keep(sum, u.compare(size, notLess, u.coefficient(negligible)))
	u.store(sum, indexed(array, u.index, 4), u.present)
	return sum
}

func (u update) square(v vector) vector { return u.apply(multiply, v, v) }

func (u update) root(v vector) vector { return u.apply(squareRoot, v, nil) }

func (u update) plusEpsilon(v vector) vector { return u.apply(add, v, u.coefficient(epsilon)) }

// optimiser emits weights -= rate·direction(gradient + l2·weights).
func (s *isa) optimiser(name string, direction func(u update, g vector) vector) {
	s.routine(name, "(weights, gradient, first, second *float32, n int, coefficients *float32)")
	weights, gradient := s.get("weights"), s.get("gradient")
	u := update{isa: s, coefficients: s.get("coefficients"), first: s.get("first"), second: s.get("second")}
	s.eachVector(func(i register, t tail) {
		u.index, u.present = i, t
		w, g := u.read(weights), u.read(gradient)
		s.compute(g, addProduct, w, u.coefficient(l2))
		s.compute(w, subtractProduct, direction(u, g), u.coefficient(rate))
		s.store(w, indexed(weights, i, 4), t)
	})
	s.leave()
}

func (s *isa) optimisers() {
	s.optimiser("sgd", func(_ update, g vector) vector { return g })
	s.optimiser("adaGrad", func(u update, g vector) vector {
		return s.apply(divide, g, u.plusEpsilon(u.root(u.accumulate(u.first, decay1, u.square(g), gain1))))
	})
	s.optimiser("adam", func(u update, g vector) vector {
		mean := u.accumulate(u.first, decay1, g, gain1)
		return s.apply(divide, mean, u.plusEpsilon(u.root(u.accumulate(u.second, decay2, u.square(g), gain2))))
	})
	s.optimiser("adaDelta", func(u update, g vector) vector {
		gradients := u.plusEpsilon(u.accumulate(u.first, decay1, u.square(g), gain1))
		steps := u.plusEpsilon(u.scaled(u.read(u.second), idle))
		step := s.apply(multiply, u.root(s.apply(divide, steps, gradients)), g)
		u.accumulate(u.second, decay2, u.square(step), gain2)
		return step
	})
}
