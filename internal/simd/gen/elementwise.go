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
	s.routine("add", pairwise+")")
	s.eachPair(func(x, y vector) vector { return s.apply(add, x, y) })
	s.routine("multiply", pairwise+")")
	s.eachPair(func(x, y vector) vector { return s.apply(multiply, x, y) })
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
	s.decay()
}

// floats returns a function that broadcasts one of some constants.
func (s *isa) floats(name string, values ...float32) func(i int) vector {
	var words []uint32
	for _, value := range values {
		words = append(words, math.Float32bits(value))
	}
	table := s.table(name, words...)
	return func(i int) vector { return s.broadcast(table.plus(4 * i)) }
}

// powerOfTwo takes the fraction through a polynomial, whose coefficients are entries first to last, the highest first.
func (s *isa) powerOfTwo(exponent vector, entry func(int) vector, first, last int) vector {
	rounded := s.apply(toInts, exponent, nil)
	fraction, power := s.apply(subtract, exponent, s.apply(toFloats, rounded, nil)), entry(first)
	for i := first + 1; i <= last; i++ {
		next := entry(i)
		s.compute(next, addProduct, power, fraction)
		power = next
	}
	return s.apply(addInts, power, s.shift(rounded, 23))
}

// decay uses Taylor's series. A NaN passes through maximum as its second operand, and has 0 for its whole part.
func (s *isa) decay() {
	const l = math.Ln2
	s.routine("decay", "(y, x *float32, n int, top float32)")
	entry := s.floats("decay", -50, math.Log2E, l*l*l*l*l*l/720, l*l*l*l*l/120, l*l*l*l/24, l*l*l/6, l*l/2, l, 1)
	y, x, top := s.get("y"), s.get("x"), s.broadcastInt(argument("top"))
	s.eachVector(func(i register, t tail) {
		floored := s.apply(maximum, entry(0), s.apply(subtract, s.load(indexed(x, i, 4), t), top))
		s.store(s.powerOfTwo(s.apply(multiply, floored, entry(1)), entry, 2, 8), indexed(y, i, 4), t)
	})
	s.leave()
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
