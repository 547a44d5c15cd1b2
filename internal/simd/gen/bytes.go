package main

import "math"

// groupSteps is simd.ByteGroup in lanes of four bytes: the steps that narrow sums can take.
const groupSteps = 8

// byteProduct adds to a tile of 32-bit sums in C, whenever those in its registers may be full.
func (s *isa) byteProduct() {
	const signature = "(c *int32, cStride int, a *byte, aRows *int32, aStride int, b *byte, tiles, depth int)"
	s.family("byteProduct", "byteProduct", signature, s.byteTile.vectors, func(vectors int) {
		s.toBytes("cStride")
		s.repeat(argument("tiles"), func() {
			rows, b, offset := s.nextRows(s.byteTile.rows), s.get("b"), s.clone(constant(0))
			sums := several(len(rows), func() []vector { return several(vectors, s.newVector) })
			steps := func(count int, fresh bool) {
				for step := range count {
					columns := s.loadRow(at(b).plus(step*vectors*s.bytes()), vectors, whole)
					for r, row := range sums {
						four := s.broadcast(indexed(rows[r], offset, 1).plus(4 * step))
						for i, sum := range row {
							s.dotBytes(sum, four, columns[i], step > 0 || !fresh)
						}
					}
				}
				s.change(b, plus, constant(count*vectors*s.bytes()))
				s.change(offset, plus, constant(4*count))
			}
			var c register
			if s.narrowSums {
				s.label("group")
				steps(groupSteps, true)
				c = s.addSums(sums)
				s.jumpIf(offset, less, argument("depth"), "group")
			} else {
				steps(1, true)
				s.label("step")
				steps(1, false)
				s.jumpIf(offset, less, argument("depth"), "step")
				c = s.addSums(sums)
			}
			s.change(argument("c"), assign, c)
		})
		s.leave()
	})
}

// addSums returns where the next tile starts.
func (s *isa) addSums(sums [][]vector) register {
	c := s.get("c")
	for _, row := range sums {
		for i, sum := range row {
			place := at(c).plus(i * s.bytes())
			s.store(s.apply(addInts, s.widen(sum), place), place, whole)
		}
		s.change(c, plus, argument("cStride"))
	}
	return c
}

func (s *isa) quantisation() {
	s.routine("largest", "(x *float32, n int) float32")
	x, largest, unsigned := s.get("x"), s.zero(), s.broadcastInt(constant(math.MaxInt32))
	s.eachBlock(4, func(i register, vectors int, last tail) {
		for _, v := range s.loadRow(indexed(x, i, 4), vectors, last) {
			s.compute(largest, maximumInts, largest, s.apply(and, v, unsigned))
		}
	})
	s.leaveWith(s.fold(maximumInts, largest))

	s.routine("quantise", "(y *byte, x *float32, n int, scale float32)")
	y, x, scale := s.get("y"), s.get("x"), s.broadcastInt(argument("scale"))
	s.eachVector(func(i register, t tail) {
		s.storeBytes(s.apply(toInts, s.apply(multiply, s.load(indexed(x, i, 4), t), scale), nil), indexed(y, i, 1))
	})
	s.leave()

	s.routine("dequantise", "(y *float32, stride, rows int, scales, bias *float32, n int, scale float32)")
	s.toBytes("stride")
	scales, bias, scale := s.get("scales"), s.get("bias"), s.broadcastInt(argument("scale"))
	s.eachBlock(4, func(i register, vectors int, last tail) {
		y, factors, biases := s.get("y"), s.loadRow(indexed(scales, i, 4), vectors, last), s.loadRow(indexed(bias, i, 4), vectors, last)
		for _, factor := range factors {
			s.compute(factor, multiply, factor, scale)
		}
		s.repeat(s.get("rows"), func() {
			row := s.loadRow(indexed(y, i, 4), vectors, last)
			for j, v := range row {
				s.compute(v, add, s.apply(multiply, s.apply(toFloats, v, nil), factors[j]), biases[j])
			}
			s.storeRow(row, indexed(y, i, 4), last)
			s.change(y, plus, argument("stride"))
		})
	})
	s.leave()
}
