package main

const poolingOperands = "(y *float32, winners *int32, x *float32, stride, n, length, windows, start, width, step int"

func (s *isa) pooling() {
	s.maxPool("maxPool", true)
	s.maxPool("maxPoolOnly", false)
	s.unpool()
}

// maxPool returns a sum of the squares of all that it read, which is NaN if and only if one of them is.
func (s *isa) maxPool(name string, withWinners bool) {
	s.routine(name, poolingOperands+", floor float32, unbeaten int32) float32")
	s.toBytes("stride")
	widest := s.registers / 8
	if !withWinners {
		widest = 4
	}
	squares, one := several(widest, s.zero), s.broadcastInt(constant(1))
	s.repeat(argument("windows"), func() {
		first, rows := s.get("start"), s.get("start")
		s.change(rows, plus, argument("width"))
		s.unless(first, atLeast, constant(0), func() { s.change(first, assign, constant(0)) })
		s.unless(rows, less, argument("length"), func() { s.change(rows, assign, argument("length")) })
		s.change(rows, minus, first)
		top := s.clone(first)
		s.change(top, times, argument("stride"))
		s.change(top, plus, argument("x"))
		s.eachBlock(widest, func(i register, vectors int, last tail) {
			x, best := s.clone(top), several(vectors, func() vector { return s.broadcastInt(argument("floor")) })
			var winner []vector
			var row vector
			if withWinners {
				row = s.broadcastInt(first)
				unbeaten := s.apply(or, row, s.broadcastInt(argument("unbeaten")))
				winner = several(vectors, func() vector { return s.apply(same, unbeaten, nil) })
			}
			s.repeat(s.clone(rows), func() {
				for j := range best {
					value := s.load(indexed(x, i, 4).plus(j*s.bytes()), last)
					if s.compute(squares[j], addProduct, value, value); withWinners {
						s.replace(winner[j], row, s.compare(value, greater, best[j]))
					}
					s.compute(best[j], maximum, value, best[j])
				}
				if s.change(x, plus, argument("stride")); withWinners {
					s.compute(row, addInts, row, one)
				}
			})
			s.storeRow(best, indexed(s.get("y"), i, 4), last)
			s.storeRow(winner, indexed(s.get("winners"), i, 4), last)
		})
		s.nextWindow()
	})
	for _, sum := range squares[1:] {
		s.compute(squares[0], add, squares[0], sum)
	}
	s.leaveWith(s.fold(add, squares[0]))
}

// nextWindow moves the arguments on to it.
func (s *isa) nextWindow() {
	row := s.get("n")
	s.change(row, shiftLeft, constant(2))
	s.change(argument("y"), plus, row)
	s.change(argument("winners"), plus, row)
	s.change(argument("start"), plus, s.get("step"))
}

// unpool goes by position. Its arguments are at the first window that has not ended, and "open" counts those that have begun.
func (s *isa) unpool() {
	s.routine("unpool", poolingOperands+")")
	s.toBytes("stride")
	position, open, next, rowBytes := s.clone(constant(0)), s.clone(constant(0)), s.get("start"), s.get("n")
	s.change(rowBytes, shiftLeft, constant(2))
	s.count(position, argument("length"), 1, func() {
		s.label("begin")
		s.unless(position, less, next, func() {
			s.unless(open, atLeast, argument("windows"), func() {
				s.change(open, plus, constant(1))
				s.change(next, plus, argument("step"))
				s.jumpIf(position, atLeast, next, "begin")
			})
		})
		end := s.get("start")
		s.change(end, plus, argument("width"))
		s.unless(position, less, end, func() {
			s.change(open, minus, constant(1))
			s.change(argument("windows"), minus, constant(1))
			s.nextWindow()
		})
		row := s.broadcastInt(position)
		s.eachBlock(4, func(i register, vectors int, last tail) {
			y, winners, sums := s.get("y"), s.get("winners"), several(vectors, s.zero)
			s.count(s.clone(constant(0)), open, 1, func() {
				for j, sum := range sums {
					won := s.compare(s.load(indexed(winners, i, 4).plus(j*s.bytes()), last), equalInts, row)
					s.compute(sum, add, sum, s.keep(s.load(indexed(y, i, 4).plus(j*s.bytes()), last), won))
				}
				s.change(y, plus, rowBytes)
				s.change(winners, plus, rowBytes)
			})
			s.storeRow(sums, indexed(s.get("x"), i, 4), last)
		})
		s.change(argument("x"), plus, s.get("stride"))
	})
	s.leave()
}
