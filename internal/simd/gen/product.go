package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tileRows = 6

// product multiplies six rows at a time by one panel of B, with the tile of C
// in registers. A last tile that is short repeats its final row.
func (s *isa) product(symbol string, vectors int) {
	begin(symbol, "c *float32, cStride int, a *float32, aRows *int32, aStride, aStep int, "+
		"b *float32, bStride int, init *float32, initStride, rows, depth, tail int")
	toBytes("cStride", "aStride", "aStep", "bStride", "initStride")
	s.withTail(func(last mask) {
		loop := newLabel("tile")
		Label(loop)
		tile := make([][]vector, tileRows)
		for r := range tile {
			tile[r] = s.vectors(vectors)
		}
		s.loadTile(tile, last)
		s.accumulateTile(tile, last)
		s.storeTile(tile, last)
		ADDQ(U8(4*tileRows), slot("aRows"))
		SUBQ(U8(tileRows), slot("rows"))
		JG(LabelRef(loop))
	})
}

func (s *isa) loadTile(tile [][]vector, last mask) {
	init := argument("init")
	for r, row := range tile {
		s.loadRow(row, init, last)
		step := zeroed()
		CMPQ(slot("rows"), U8(uint8(r+1)))
		CMOVQGT(slot("initStride"), step)
		ADDQ(step, init)
	}
	MOVQ(init, slot("init"))
}

func (s *isa) accumulateTile(tile [][]vector, last mask) {
	rows := make([]reg.GPVirtual, tileRows)
	numbers := argument("aRows")
	for r := range rows {
		rows[r] = GP64()
		if r > 0 {
			next := GP64()
			LEAQ(at(numbers).Offset(4), next)
			CMPQ(slot("rows"), U8(uint8(r)))
			CMOVQGT(next, numbers)
		}
		MOVLQSX(at(numbers), rows[r])
		IMULQ(slot("aStride"), rows[r])
		ADDQ(slot("a"), rows[r])
	}
	b, bStride, aStep, offset := argument("b"), argument("bStride"), argument("aStep"), zeroed()
	repeat(argument("depth"), func() {
		columns := s.vectors(len(tile[0]))
		s.loadRow(columns, b, last)
		for r, row := range tile {
			factor := s.broadcast(indexed(rows[r], offset, 1))
			for i, sum := range row {
				VFMADD231PS(columns[i], factor, sum)
			}
		}
		ADDQ(bStride, b)
		ADDQ(aStep, offset)
	})
}

func (s *isa) storeTile(tile [][]vector, last mask) {
	c, stored := argument("c"), newLabel("stored")
	for r, row := range tile {
		s.storeRow(row, c, last)
		ADDQ(slot("cStride"), c)
		CMPQ(slot("rows"), U8(uint8(r+1)))
		JEQ(LabelRef(stored))
	}
	Label(stored)
	MOVQ(c, slot("c"))
}

// maskedProduct holds one row of C in registers and walks the set bits of its
// mask, so a zero in A costs nothing.
func (s *isa) maskedProduct(symbol string, vectors int) {
	begin(symbol, "c *float32, cStride int, a *float32, aStride, aStep int, masks *uint32, "+
		"b *float32, bStride, rows int")
	toBytes("cStride", "aStride", "aStep", "bStride")
	c, a, masks := argument("c"), argument("a"), argument("masks")
	b, aStep, bStride := argument("b"), argument("aStep"), argument("bStride")
	repeat(argument("rows"), func() {
		bits := GP32()
		MOVL(at(masks), bits)
		TESTL(bits, bits)
		JZ(LabelRef("next"))
		row := s.vectors(vectors)
		s.loadRow(row, c, nil)

		Label("term")
		inA := GP64()
		TZCNTL(bits, inA.As32())
		inB := clone(inA)
		IMULQ(aStep, inA)
		IMULQ(bStride, inB)
		ADDQ(b, inB)
		factor := s.broadcast(indexed(a, inA, 1))
		for i, sum := range row {
			VFMADD231PS(at(inB).Offset(i*s.bytes()), factor, sum)
		}
		BLSRL(bits, bits)
		JNZ(LabelRef("term"))

		s.storeRow(row, c, nil)
		Label("next")
		ADDQ(slot("cStride"), c)
		ADDQ(slot("aStride"), a)
		ADDQ(U8(4), masks)
	})
	end()
}

func (s *isa) rowMasks() {
	s.routine("rowMasks", "masks *uint32, x *float32, stride, rows, n int")
	toBytes("stride")
	masks, x, zero := argument("masks"), argument("x"), s.zero()
	var present []mask
	for left := argument("n"); len(present) < 32/s.lanes; SUBQ(U8(uint8(s.lanes)), left) {
		present = append(present, s.firstLanes(left))
	}
	repeat(argument("rows"), func() {
		all := zeroed()
		for i, m := range present {
			values := s.load(at(x).Offset(i*s.bytes()), m)
			bits := s.maskBits(s.compare(values, notEqualOrUnordered, zero))
			SHLQ(U8(uint8(i*s.lanes)), bits)
			ORQ(bits, all)
		}
		MOVL(all.As32(), at(masks))
		ADDQ(U8(4), masks)
		ADDQ(slot("stride"), x)
	})
	end()
}

func (s *isa) columnMasks() {
	s.routine("columnMasks", "masks *uint32, x *float32, stride, rows, n int")
	toBytes("stride")
	masks, zero, one := argument("masks"), s.zero(), s.constantBits(1)
	s.eachVector(func(index reg.GPVirtual, m mask) {
		x, all, bit := argument("x"), s.zero(), s.vector()
		VMOVAPS(one, bit)
		repeat(argument("rows"), func() {
			set := s.compare(s.load(indexed(x, index, 4), m), notEqualOrUnordered, zero)
			VORPS(s.keep(bit, set), all, all)
			VPADDD(bit, bit, bit)
			ADDQ(slot("stride"), x)
		})
		s.store(all, indexed(masks, index, 4), m)
	})
	end()
}
