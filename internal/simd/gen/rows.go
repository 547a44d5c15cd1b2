package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s *isa) sumRows(symbol string, vectors int) {
	begin(symbol, "y *float32, yStride int, x *float32, xStride int, starts, members *int32, "+
		"init *float32, groups, tail int")
	toBytes("yStride", "xStride")
	s.withTail(func(last mask) {
		y, x, xStride := argument("y"), argument("x"), argument("xStride")
		starts, members, init := argument("starts"), argument("members"), argument("init")
		repeat(argument("groups"), func() {
			row := s.vectors(vectors)
			s.loadRow(row, init, last)
			next, stop := GP64(), GP64()
			MOVLQSX(at(starts), next)
			MOVLQSX(at(starts).Offset(4), stop)
			while(next, stop, func() {
				source := GP64()
				MOVLQSX(indexed(members, next, 4), source)
				IMULQ(xStride, source)
				ADDQ(x, source)
				for i, sum := range row {
					term := at(source).Offset(i * s.bytes())
					if m := maskOf(i, vectors, last); m != nil {
						VADDPS(s.load(term, m), sum, sum)
					} else {
						VADDPS(term, sum, sum)
					}
				}
				INCQ(next)
			})
			s.storeRow(row, y, last)
			ADDQ(slot("yStride"), y)
			ADDQ(U8(4), starts)
		})
	})
}

// eachRow walks the argument "rows" rows of "n" floats, moving the pointers along.
func eachRow(pointers []reg.GPVirtual, body func()) {
	stride := argument("n")
	SHLQ(U8(2), stride)
	repeat(argument("rows"), func() {
		body()
		for _, pointer := range pointers {
			ADDQ(stride, pointer)
		}
	})
}

func (s *isa) maxRows() {
	s.routine("maxRows", "y *float32, winners *int32, x *float32, rows, n int, floor float32, floorRow, firstRow int32")
	y, winners, one := argument("y"), argument("winners"), s.constantBits(1)
	s.eachVector(func(index reg.GPVirtual, m mask) {
		x, best := argument("x"), s.broadcast(slot("floor"))
		winner, row := s.broadcast(slot("floorRow")), s.broadcast(slot("firstRow"))
		eachRow([]reg.GPVirtual{x}, func() {
			value := s.load(indexed(x, index, 4), m)
			wins := s.compare(value, greater, best)
			s.union(wins, s.compare(value, unordered, value))
			s.replace(best, value, wins)
			s.replace(winner, row, wins)
			VPADDD(one, row, row)
		})
		s.store(best, indexed(y, index, 4), m)
		s.store(winner, indexed(winners, index, 4), m)
	})
	end()
}

func (s *isa) routeRows() {
	s.routine("routeRows", "y, x *float32, winners *int32, rows, n int, row int32")
	y, row := argument("y"), s.broadcast(slot("row"))
	s.eachVector(func(index reg.GPVirtual, m mask) {
		x, winners, sum := argument("x"), argument("winners"), s.zero()
		eachRow([]reg.GPVirtual{x, winners}, func() {
			won := s.newMask()
			VPCMPEQD(s.load(indexed(winners, index, 4), m), row, won)
			VADDPS(s.keep(s.load(indexed(x, index, 4), m), won), sum, sum)
		})
		s.store(sum, indexed(y, index, 4), m)
	})
	end()
}

// transpose turns a strip of 8 rows into 8 columns, in 8×8 blocks.
func (s *isa) transpose() {
	s.routine("transpose", "y *float32, yStride int, x *float32, xStride, blocks int")
	toBytes("yStride", "xStride")
	y, x, yStride, xStride := argument("y"), argument("x"), argument("yStride"), argument("xStride")
	half := avx2()
	repeat(argument("blocks"), func() {
		rows, source := half.vectors(8), clone(x)
		for _, row := range rows {
			VMOVUPS(at(source), row)
			ADDQ(xStride, source)
		}
		// Three rounds of one perfect shuffle, at 32, 64 and 128 bits.
		rows = interleave(rows, 1, VUNPCKLPS, VUNPCKHPS)
		rows = interleave(rows, 2, VUNPCKLPD, VUNPCKHPD)
		rows = interleave(rows, 4, permuteHalves(0x20), permuteHalves(0x31))
		for _, r := range []int{0, 2, 1, 3, 4, 6, 5, 7} {
			VMOVUPS(rows[r], at(y))
			ADDQ(yStride, y)
		}
		ADDQ(U8(32), x)
	})
	end()
}

func interleave(rows []vector, distance int, low, high func(...Op)) []vector {
	mixed := make([]vector, len(rows))
	for r := range rows {
		if r&distance == 0 {
			mixed[r] = avx2().apply(low, rows[r], rows[r+distance])
			mixed[r+distance] = avx2().apply(high, rows[r], rows[r+distance])
		}
	}
	return mixed
}

func permuteHalves(selection uint8) func(...Op) {
	return func(o ...Op) { VPERM2F128(U8(selection), o[0], o[1], o[2]) }
}

// prefetch needs nothing beyond amd64 itself.
func prefetch() {
	begin("prefetch", "first *byte, bytes int")
	line, end := argument("first"), argument("bytes")
	ADDQ(line, end)
	ANDQ(I8(-64), line)
	while(line, end, func() {
		PREFETCHT0(at(line))
		ADDQ(U8(64), line)
	})
	RET()
}
