package main

import (
	"fmt"
	"math"
)

// functions are each good to a few units in the last place, over all of float32.
func (s *isa) functions() {
	s.eachElement("exp", s.exp)
	s.eachElement("tanh", s.tanh)
	s.eachElement("log", s.log)
	s.eachElement("sqrt", func(x vector) vector { return s.apply(squareRoot, x, nil) })
	s.eachElement("sigmoid", func(x vector) vector {
		return s.apply(divide, s.float(1), s.apply(add, s.exp(s.apply(subtract, s.zero(), x)), s.float(1)))
	})

	s.routine("tanhSlope", pairwise+")")
	s.eachPair(func(dy, y vector) vector {
		slope := s.float(1)
		s.compute(slope, subtractProduct, y, y)
		return s.apply(multiply, dy, slope)
	})
	s.routine("sigmoidSlope", pairwise+")")
	s.eachPair(func(dy, y vector) vector {
		return s.apply(multiply, s.apply(multiply, dy, y), s.apply(subtract, s.float(1), y))
	})
}

// eachElement emits z[i] = f(x[i]).
func (s *isa) eachElement(name string, f func(x vector) vector) {
	s.routine(name, pairwise+")")
	z, x := s.get("z"), s.get("x")
	s.eachVector(func(i register, t tail) { s.store(f(s.load(indexed(x, i, 4), t)), indexed(z, i, 4), t) })
	s.leave()
}

func (s *isa) word(bits uint32) vector {
	return s.broadcast(s.table(fmt.Sprintf("word%08x", bits), bits))
}

func (s *isa) float(value float32) vector { return s.word(math.Float32bits(value)) }

// polynomial takes the highest coefficient first.
func (s *isa) polynomial(x vector, coefficients ...float32) vector {
	sum := s.float(coefficients[0])
	for _, c := range coefficients[1:] {
		next := s.float(c)
		s.compute(next, addProduct, sum, x)
		sum = next
	}
	return sum
}

// reduce finds the whole n and the small q for which eˣ = 2ⁿ(1 + q), with x held between two
// bounds. A NaN passes through both as the second operand, and into q.
func (s *isa) reduce(x vector, lowest, highest float32) (n, q vector) {
	const ln2High = 355.0 / 512 // whose products with n are exact
	rest := s.apply(minimum, s.float(highest), s.apply(maximum, s.float(lowest), x))
	n = s.apply(toFloats, s.apply(toInts, s.apply(multiply, rest, s.float(math.Log2E)), nil), nil)
	s.compute(rest, subtractProduct, n, s.float(ln2High))
	s.compute(rest, subtractProduct, n, s.float(math.Ln2-ln2High))
	return n, s.apply(multiply, rest, s.polynomial(rest, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 0.5, 1))
}

// twoTo takes whole numbers, as integers, within the normal exponents.
func (s *isa) twoTo(n vector) vector { return s.apply(addInts, s.shift(n, 23), s.float(1)) }

// exp scales in two steps, which reach the subnormal numbers and infinity.
func (s *isa) exp(x vector) vector {
	n, q := s.reduce(x, -104, 89)
	half := s.apply(toInts, s.apply(multiply, n, s.float(0.5)), nil)
	other, result := s.apply(toInts, s.apply(subtract, n, s.apply(toFloats, half, nil)), nil), s.twoTo(half)
	s.compute(result, addProduct, result, q)
	return s.apply(multiply, result, s.twoTo(other))
}

// tanh is e/(e + 2) for e = e²ˣ − 1, which is found without cancellation.
func (s *isa) tanh(x vector) vector {
	n, q := s.reduce(s.apply(add, x, x), -20, 20)
	power := s.twoTo(s.apply(toInts, n, nil))
	e := s.apply(subtract, power, s.float(1))
	s.compute(e, addProduct, power, q)
	return s.apply(divide, e, s.apply(add, e, s.float(2)))
}

// log splits x into 2ⁿm, with m between √½ and √2. Then log m is 2 artanh((m − 1)/(m + 1)).
func (s *isa) log(x vector) vector {
	const smallestNormal, lift, significand = 0x1p-126, 23, 1<<23 - 1
	rootHalf, one, infinity := math.Float32bits(math.Sqrt2/2), math.Float32bits(1), float32(math.Inf(1))
	normal, bias, subnormal := s.apply(same, x, nil), s.float(127), s.compare(s.float(smallestNormal), greater, x)
	s.replace(normal, s.apply(multiply, x, s.float(1<<lift)), subnormal)
	s.replace(bias, s.float(127+lift), subnormal)
	bits := s.apply(addInts, normal, s.word(one-rootHalf))
	n := s.apply(subtract, s.apply(toFloats, s.shift(bits, -23), nil), bias)
	m := s.apply(addInts, s.apply(and, bits, s.word(significand)), s.word(rootHalf))
	ratio := s.apply(divide, s.apply(subtract, m, s.float(1)), s.apply(add, m, s.float(1)))
	result := s.apply(multiply, ratio, s.polynomial(s.apply(multiply, ratio, ratio), 2.0/9, 2.0/7, 2.0/5, 2.0/3, 2))
	s.compute(result, addProduct, n, s.float(math.Ln2))

	s.replace(result, s.float(-infinity), s.compare(s.zero(), notLess, x))
	s.replace(result, s.float(float32(math.NaN())), s.compare(s.zero(), greater, x))
	s.replace(result, x, s.compare(x, notLess, s.float(infinity)))
	return result
}

// softmax has the two passes that a row needs before it is scaled.
func (s *isa) softmax() {
	s.routine("greatest", "(x *float32, n int) float32")
	x, last := s.get("x"), s.get("n")
	s.change(last, minus, constant(s.lanes))
	best, i := s.load(indexed(x, last, 4), whole), s.clone(constant(0))
	s.count(i, last, s.lanes, func() { s.compute(best, maximum, best, indexed(x, i, 4)) })
	s.leaveWith(s.fold(maximum, best))

	s.routine("decay", "(y, x *float32, n int, top float32) float32")
	y, x, top, total := s.get("y"), s.get("x"), s.broadcastInt(argument("top")), s.zero()
	s.eachVector(func(i register, t tail) {
		n, q := s.reduce(s.apply(subtract, s.load(indexed(x, i, 4), t), top), -50, 0)
		result := s.twoTo(s.apply(toInts, n, nil))
		s.compute(result, addProduct, result, q)
		if s.store(result, indexed(y, i, 4), t); t != whole {
			left := s.get("n")
			s.change(left, minus, i)
			result = s.keep(result, s.compare(s.broadcastInt(left), greaterInts, laneNumbers(s)))
		}
		s.compute(total, add, total, result)
	})
	s.leaveWith(s.fold(add, total))
}
