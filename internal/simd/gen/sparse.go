package main

func (s *isa) sparseProducts() {
	s.family("maskedProduct", "maskedProduct", "(c *float32, cStride int, a *float32, aStride, aStep int, masks *uint64, "+
		"b *float32, bStride, rows int)", s.rowVectors, s.maskedProduct)
	s.rowMasks()

	const signature = "(held *float32, heldStride int, listed *float32, listedStride int, terms *int32, rows, count int)"
	s.family("gatherTerms", "terms", signature, s.rowVectors, func(vectors int) {
		s.eachTerm(vectors, true, s.addScaledRow)
	})
	s.family("scatterTerms", "terms", signature, s.rowVectors, func(vectors int) {
		s.eachTerm(vectors, false, func(held []vector, factor vector, listed address) {
			for i, v := range held {
				sum := s.load(listed.plus(i*s.bytes()), whole)
				s.compute(sum, addProduct, factor, v)
				s.store(sum, listed.plus(i*s.bytes()), whole)
			}
		})
	})
}

func (s *isa) addScaledRow(sums []vector, factor vector, row address) {
	for i, sum := range sums {
		s.compute(sum, addProduct, factor, row.plus(i*s.bytes()))
	}
}

// maskedProduct holds one row of C in registers and walks the set bits of its
// mask, so a zero in A costs nothing.
func (s *isa) maskedProduct(vectors int) {
	s.toBytes("cStride", "aStride", "aStep", "bStride")
	c, a, masks := s.get("c"), s.get("a"), s.get("masks")
	b, aStep, bStride := s.get("b"), s.get("aStep"), s.get("bStride")
	s.repeat(s.get("rows"), func() {
		bits := s.loadInt64(at(masks))
		s.unless(bits, equal, constant(0), func() {
			sums := s.loadRow(at(c), vectors, whole)
			s.label("term")
			inA := s.takeLowestBit(bits)
			inB := s.clone(inA)
			s.change(inA, times, aStep)
			s.change(inB, times, bStride)
			s.change(inB, plus, b)
			s.addScaledRow(sums, s.broadcast(indexed(a, inA, 1)), at(inB))
			s.jumpIf(bits, unequal, constant(0), "term")
			s.storeRow(sums, at(c), whole)
		})
		s.change(c, plus, argument("cStride"))
		s.change(a, plus, argument("aStride"))
		s.change(masks, plus, constant(8))
	})
	s.leave()
}

// rowMasks goes from a row's last vector to its first.
func (s *isa) rowMasks() {
	s.routine("rowMasks", "(masks *uint64, x *float32, stride, rows, n int)")
	s.toBytes("stride", "n")
	masks, x, zero := s.get("masks"), s.get("x"), s.zero()
	s.repeat(s.get("rows"), func() {
		all, left := s.clone(constant(0)), s.get("n")
		s.label("vector")
		s.change(left, minus, constant(s.bytes()))
		s.change(all, shiftLeft, constant(s.lanes))
		s.change(all, bitOr, s.maskBits(s.compare(s.load(indexed(x, left, 1), whole), notEqual, zero)))
		s.jumpIf(left, unequal, constant(0), "vector")
		s.storeInt64(all, at(masks))
		s.change(masks, plus, constant(8))
		s.change(x, plus, argument("stride"))
	})
	s.leave()
}

// eachTerm holds each row of one matrix in registers, while its terms name rows of another.
func (s *isa) eachTerm(vectors int, changesHeld bool, use func(held []vector, factor vector, listed address)) {
	s.toBytes("heldStride", "listedStride")
	held, listed, stride, terms := s.get("held"), s.get("listed"), s.get("listedStride"), s.get("terms")
	s.repeat(s.get("rows"), func() {
		row := s.loadRow(at(held), vectors, whole)
		s.repeat(s.get("count"), func() {
			use(row, s.broadcast(at(terms).plus(4)), at(s.rowAddress(at(terms), listed, stride)))
			s.change(terms, plus, constant(8))
		})
		if changesHeld {
			s.storeRow(row, at(held), whole)
		}
		s.change(held, plus, argument("heldStride"))
	})
	s.leave()
}
