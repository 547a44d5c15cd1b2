package main

func (s *isa) pooling() {
	s.maxRows("maxRows", true)
	s.maxRows("maxRowsOnly", false)
	s.routeRows()
}

func (s *isa) maxRows(name string, withWinners bool) {
	s.routine(name, "(y *float32, winners *int32, x *float32, stride, rows, n int, floor float32, floorRow, firstRow int32)")
	s.toBytes("stride")
	y, winners, stride, one := s.get("y"), s.get("winners"), s.get("stride"), s.broadcastInt(constant(1))
	start := func(name argument) func() vector { return func() vector { return s.broadcastInt(name) } }
	s.eachBlock(4, func(i register, vectors int, last tail) {
		x, best := s.get("x"), several(vectors, start("floor"))
		var winner []vector
		var row vector
		if withWinners {
			winner, row = several(vectors, start("floorRow")), s.broadcastInt(argument("firstRow"))
		}
		s.repeat(s.get("rows"), func() {
			for j := range best {
				value := s.load(indexed(x, i, 4).plus(j*s.bytes()), last)
				wins := s.compare(value, greater, best[j])
				s.union(wins, s.compare(value, notEqual, value))
				if s.replace(best[j], value, wins); withWinners {
					s.replace(winner[j], row, wins)
				}
			}
			if s.change(x, plus, stride); withWinners {
				s.compute(row, addInts, row, one)
			}
		})
		s.storeRow(best, indexed(y, i, 4), last)
		s.storeRow(winner, indexed(winners, i, 4), last)
	})
	s.leave()
}

func (s *isa) routeRows() {
	s.routine("routeRows", "(y, x *float32, winners *int32, rows, n int, row int32)")
	y, row, stride := s.get("y"), s.broadcastInt(argument("row")), s.get("n")
	s.change(stride, shiftLeft, constant(2))
	s.eachBlock(4, func(i register, vectors int, last tail) {
		x, winners, sums := s.get("x"), s.get("winners"), several(vectors, s.zero)
		s.repeat(s.get("rows"), func() {
			for j, sum := range sums {
				won := s.compare(s.load(indexed(winners, i, 4).plus(j*s.bytes()), last), equalInts, row)
				s.compute(sum, add, sum, s.keep(s.load(indexed(x, i, 4).plus(j*s.bytes()), last), won))
			}
			s.change(x, plus, stride)
			s.change(winners, plus, stride)
		})
		s.storeRow(sums, indexed(y, i, 4), last)
	})
	s.leave()
}
