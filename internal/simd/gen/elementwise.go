package main

import "math"

const pairwise = "(z, x, y *float32, n int"

// eachPair emits z[i] = f(x[i], y[i]).
func (s *isa) eachPair(f func(x, y vector) vector) {
	z, x, y := s.get("z"), s.get("x"), s.get("y")
	s.eachBlock(4, func(i register, vectors int, last tail) {
		row := s.loadRow(indexed(x, i, 4), vectors, last)
		for j, other := range s.loadRow(indexed(y, i, 4), vectors, last) {
			row[j] = f(row[j], other)
		}
		s.storeRow(row, indexed(z, i, 4), last)
	})
	s.leave()
}

func (s *isa) elementwise() {
	for op, name := range []string{add: "add", subtract: "subtract", multiply: "multiply", divide: "divide"} {
		s.routine(name, pairwise+")")
		s.eachPair(func(x, y vector) vector { return s.apply(vectorOp(op), x, y) })
	}
	s.routine("gate", pairwise+")")
	s.eachPair(func(x, y vector) vector { return s.keep(x, s.compare(y, notAtMost, s.zero())) })

	s.routine("affine", pairwise+", a, b float32)")
	factor, shift := s.broadcastInt(argument("a")), s.broadcastInt(argument("b"))
	s.eachPair(func(x, _ vector) vector { return s.apply(add, s.apply(multiply, x, factor), shift) })

	s.routine("mix", pairwise+", a, b float32)")
	a, b := s.broadcastInt(argument("a")), s.broadcastInt(argument("b"))
	s.eachPair(func(x, y vector) vector {
		sum := s.apply(multiply, x, a)
		s.compute(sum, addProduct, y, b)
		return sum
	})
	s.dropout()
}

// dropout mirrors kernels.Dropout.Keeps.
func (s *isa) dropout() {
	s.routine("dropout", "(y, x *float32, n int, counter, key, threshold uint32, scale float32)")
	y, x, all := s.get("y"), s.get("x"), s.broadcastInt
	counter, step := s.apply(addInts, all(argument("counter")), laneNumbers(s)), all(constant(s.lanes))
	key, threshold, scale := all(argument("key")), all(argument("threshold")), all(argument("scale"))
	first, second, positive := all(constant(0x7feb352d)), all(constant(0x846ca68b)), all(constant(math.MaxInt32))
	fold := func(v vector, bits int) vector { return s.apply(xor, v, s.shift(v, -bits)) }
	s.eachVector(func(i register, t tail) {
		draw := s.apply(multiplyInts, fold(counter, 16), first)
		draw = s.apply(multiplyInts, fold(s.apply(xor, draw, key), 15), second)
		kept := s.compare(s.apply(and, fold(draw, 16), positive), greaterInts, threshold)
		s.store(s.keep(s.apply(multiply, s.load(indexed(x, i, 4), t), scale), kept), indexed(y, i, 4), t)
		s.compute(counter, addInts, counter, step)
	})
	s.leave()
}

// prefetchLines needs nothing beyond the architecture itself.
func (s *isa) prefetchLines() {
	s.function("prefetch", "(first *byte, bytes int)")
	line, end := s.get("first"), s.get("bytes")
	s.change(end, plus, line)
	s.count(line, end, 64, func() { s.prefetch(at(line)) })
	s.prefetch(at(end).plus(-1))
	s.leave()
}
