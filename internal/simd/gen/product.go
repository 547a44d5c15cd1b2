package main

// product multiplies rows by one panel of B, with a tile of C in registers. The
// family has every tile up to the largest: all the widths of one row, then of two, and so on.
func (s *isa) product() {
	const signature = "(c *float32, cStride int, a *float32, aRows *int32, aStride, aStep int, " +
		"b *float32, bStride int, init *float32, initStride, tiles, depth, tail int)"
	widest := s.floatTile.vectors
	s.family("product", "product", signature, s.floatTile.rows*widest, func(member int) {
		rows, vectors := (member-1)/widest+1, (member-1)%widest+1
		s.toBytes("cStride", "aStride", "aStep", "bStride", "initStride")
		s.withTail(func(last tail) {
			s.repeat(argument("tiles"), func() {
				var sums [][]vector
				s.eachRowOf("init", "initStride", rows, func(_ int, row address) { sums = append(sums, s.loadRow(row, vectors, last)) })
				s.accumulateTile(sums, last)
				s.eachRowOf("c", "cStride", rows, func(r int, row address) { s.storeRow(sums[r], row, last) })
			})
		})
	})
}

// eachRowOf visits the next rows of a matrix, and moves its argument past them.
func (s *isa) eachRowOf(matrix, stride argument, rows int, visit func(r int, row address)) {
	row := s.get(matrix)
	for r := range rows {
		visit(r, at(row))
		s.change(row, plus, stride)
	}
	s.change(matrix, assign, row)
}

// nextRows finds the next rows of "a" that "aRows" lists.
func (s *isa) nextRows(count int) (rows []register) {
	numbers := s.get("aRows")
	for r := range count {
		rows = append(rows, s.rowAddress(at(numbers).plus(4*r), argument("a"), argument("aStride")))
	}
	s.change(argument("aRows"), plus, constant(4*count))
	return rows
}

func (s *isa) accumulateTile(sums [][]vector, last tail) {
	rows := s.nextRows(len(sums))
	b, bStride, aStep, offset := s.get("b"), s.get("bStride"), s.get("aStep"), s.clone(constant(0))
	s.repeat(s.get("depth"), func() {
		columns := s.loadRow(at(b), len(sums[0]), last)
		for r, row := range sums {
			factor := s.broadcast(indexed(rows[r], offset, 1))
			for i, sum := range row {
				s.compute(sum, addProduct, factor, columns[i])
			}
		}
		s.change(b, plus, bStride)
		s.change(offset, plus, aStep)
	})
}

// peak is a product's arithmetic, and nothing else.
func (s *isa) peak() {
	s.routine("peak", "(rounds int)")
	sums, zero := several(s.floatTile.rows*s.floatTile.vectors, s.zero), s.zero()
	s.repeat(s.get("rounds"), func() {
		for _, sum := range sums {
			s.compute(sum, addProduct, zero, zero)
		}
	})
	for _, sum := range sums {
		s.compute(zero, add, zero, sum)
	}
	s.leave()
}

// transpose turns a strip of rows into columns, a square at a time.
func (s *isa) transpose() {
	s.routine("transpose", "(y *float32, yStride int, x *float32, xStride, blocks int)")
	s.toBytes("yStride", "xStride")
	y, x, yStride, xStride := s.get("y"), s.get("x"), s.get("yStride"), s.get("xStride")
	s.repeat(s.get("blocks"), func() {
		s.transposeBlock(y, yStride, x, xStride)
		s.change(x, plus, constant(min(s.bytes(), 32)))
	})
	s.leave()
}
