package main

// sliceBytes is the size of a Go slice, which starts with its address.
const sliceBytes = 24

// mostBlended is simd.MostBlended.
const mostBlended = 9

func (s *isa) sums() {
	s.family("sumRows", "sumRows", "(y *float32, yStride int, x *float32, xStride int, starts, members *int32, "+
		"init *float32, groups, tail int)", s.rowVectors, s.sumRows)
	s.family("blend", "blend", "(outputs, inputs *[]float32, weights *float32, count, n int, scale float32)", mostBlended, s.blend)
	s.family("sumDiagonals", "sumDiagonals", "(y *float32, yStride int, x *[]float32, skip, xStep, width int, "+
		"init *float32, outputs, tail int)", s.rowVectors, s.sumDiagonals)
	s.dot()
}

func (s *isa) addRow(sums []vector, row address, last tail) {
	for i, sum := range sums {
		s.compute(sum, add, sum, s.element(row, i, len(sums), last))
	}
}

func (s *isa) sumRows(vectors int) {
	s.toBytes("yStride", "xStride")
	s.withTail(func(last tail) {
		y, x, xStride := s.get("y"), s.get("x"), s.get("xStride")
		starts, members, init := s.get("starts"), s.get("members"), s.get("init")
		s.repeat(s.get("groups"), func() {
			sums, next := s.loadRow(at(init), vectors, last), s.loadInt32(at(starts))
			s.count(next, s.loadInt32(at(starts).plus(4)), 1, func() {
				s.addRow(sums, at(s.rowAddress(indexed(members, next, 4), x, xStride)), last)
			})
			s.storeRow(sums, at(y), last)
			s.change(y, plus, argument("yStride"))
			s.change(starts, plus, constant(4))
		})
	})
}

func (s *isa) sumDiagonals(vectors int) {
	s.toBytes("yStride", "xStep", "skip")
	s.withTail(func(last tail) {
		y, init := s.get("y"), s.get("init")
		s.repeat(s.get("outputs"), func() {
			sums, x, skipped := s.loadRow(at(init), vectors, last), s.get("x"), s.get("skip")
			s.repeat(s.get("width"), func() {
				row := s.loadInt64(at(x))
				s.change(row, plus, skipped)
				s.addRow(sums, at(row), last)
				s.change(skipped, plus, argument("xStep"))
				s.change(x, plus, constant(sliceBytes))
			})
			s.storeRow(sums, at(y), last)
			s.change(y, plus, argument("yStride"))
			s.change(argument("x"), plus, constant(sliceBytes))
		})
	})
}

// blend holds a block of every input in registers, and makes each output from them.
func (s *isa) blend(inputs int) {
	s.eachBlock(min((s.registers-2)/(inputs+1), 3), func(i register, vectors int, last tail) {
		var held [][]vector
		for list := s.get("inputs"); len(held) < inputs; {
			held = append(held, s.loadRow(indexed(s.loadInt64(at(list).plus(len(held)*sliceBytes)), i, 4), vectors, last))
		}
		outputs, weights := s.get("outputs"), s.get("weights")
		s.repeat(s.get("count"), func() {
			sums := several(vectors, s.zero)
			for k, row := range held {
				weight := s.broadcast(at(weights).plus(4 * k))
				for j, sum := range sums {
					s.compute(sum, addProduct, weight, row[j])
				}
			}
			scale := s.broadcastInt(argument("scale"))
			for _, sum := range sums {
				s.compute(sum, multiply, sum, scale)
			}
			s.storeRow(sums, indexed(s.loadInt64(at(outputs)), i, 4), last)
			s.change(outputs, plus, constant(sliceBytes))
			s.change(weights, plus, constant(4*inputs))
		})
	})
	s.leave()
}

func (s *isa) dot() {
	s.routine("dot", "(x, y *float32, n int) float32")
	x, y, sums := s.get("x"), s.get("y"), several(4, s.zero)
	s.eachBlock(len(sums), func(i register, vectors int, last tail) {
		for j, v := range s.loadRow(indexed(x, i, 4), vectors, last) {
			s.compute(sums[j], addProduct, v, s.element(indexed(y, i, 4), j, vectors, last))
		}
	})
	s.leaveWith(s.fold(add, s.apply(add, s.apply(add, sums[0], sums[1]), s.apply(add, sums[2], sums[3]))))
}
