package main

import (
	"fmt"
	"strings"
)

// An isa is a machine, the sizes that suit it, and the idioms that the routines share.
type isa struct {
	machine
	name       string
	lanes      int
	registers  int
	floatTile  tile
	byteTile   tile
	rowVectors int  // the widest row that stays in registers
	narrowSums bool // of dotBytes

	labels                int
	entries, declarations strings.Builder
}

// A tile is the part of a product that is held in registers.
type tile struct{ rows, vectors int }

// routine starts a function and enters it in the table.
func (s *isa) routine(name, signature string) {
	fmt.Fprintf(&s.entries, "%s: ", name)
	s.function(name+s.name, signature)
}

func (s *isa) function(symbol, signature string) {
	fmt.Fprintf(&s.entries, "%s,\n", symbol)
	fmt.Fprintf(&s.declarations, "\n//go:noescape\nfunc %s%s\n", symbol, signature)
	s.labels = 0
	s.begin(symbol, signature)
}

// family emits a function for each size from 1 to largest.
func (s *isa) family(name, kind, signature string, largest int, emit func(size int)) {
	fmt.Fprintf(&s.entries, "%s: []%sFunc{\n", name, kind)
	for size := 1; size <= largest; size++ {
		s.function(fmt.Sprintf("%s%sx%d", name, s.name, size), signature)
		emit(size)
	}
	s.entries.WriteString("},\n")
}

func (s *isa) bytes() int { return 4 * s.lanes }

func (s *isa) get(name argument) register { return s.clone(name) }

// toBytes turns arguments that count floats into ones that count bytes.
func (s *isa) toBytes(names ...argument) {
	for _, name := range names {
		s.change(name, shiftLeft, constant(2))
	}
}

// rowAddress is the start of the row whose number is in memory.
func (s *isa) rowAddress(number address, matrix, stride integer) register {
	row := s.loadInt32(number)
	s.change(row, times, stride)
	s.change(row, plus, matrix)
	return row
}

func (s *isa) newLabel(name string) string {
	s.labels++
	return fmt.Sprint(name, s.labels)
}

// repeat runs body count times, which must be at least once, and consumes count.
func (s *isa) repeat(count integer, body func()) {
	loop := s.newLabel("loop")
	s.label(loop)
	body()
	s.countDown(count, loop)
}

// unless runs body if the condition does not hold.
func (s *isa) unless(a integer, c condition, b integer, body func()) {
	done := s.newLabel("done")
	s.jumpIf(a, c, b, done)
	body()
	s.label(done)
}

// count runs body, and adds step to i, for as long as i < limit.
func (s *isa) count(i register, limit integer, step int, body func()) {
	s.unless(i, atLeast, limit, func() {
		loop := s.newLabel("loop")
		s.label(loop)
		body()
		s.change(i, plus, constant(step))
		s.jumpIf(i, less, limit, loop)
	})
}

// eachBlock runs body over the argument "n" floats: widest vectors at a time,
// then one, then the part of one that is left.
func (s *isa) eachBlock(widest int, body func(index register, vectors int, last tail)) {
	index := s.clone(constant(0))
	blocks := func(vectors int) {
		limit := s.get("n")
		s.change(limit, minus, constant(vectors*s.lanes-1))
		s.count(index, limit, vectors*s.lanes, func() { body(index, vectors, whole) })
	}
	if blocks(widest); widest > 1 {
		blocks(1)
	}
	rest := s.get("n")
	s.change(rest, minus, index)
	s.unless(rest, equal, constant(0), func() { body(index, 1, s.firstLanes(rest)) })
}

func (s *isa) eachVector(body func(index register, t tail)) {
	s.eachBlock(1, func(index register, _ int, t tail) { body(index, t) })
}

// withTail emits body for a last vector of "tail" lanes. Only AVX-512 moves part
// of a vector at full speed, so the others get a second copy for when it is whole.
func (s *isa) withTail(body func(last tail)) {
	lanes := s.get("tail")
	if s.lanes < 16 {
		s.unless(lanes, unequal, constant(s.lanes), func() {
			body(whole)
			s.leave()
		})
	}
	body(s.firstLanes(lanes))
	s.leave()
}

func several[T any](n int, next func() T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = next()
	}
	return all
}

func (s *isa) apply(op vectorOp, a vector, b source) vector {
	result := s.newVector()
	s.compute(result, op, a, b)
	return result
}

func (s *isa) load(from address, t tail) vector {
	v := s.newVector()
	s.loadInto(v, from, t)
	return v
}

// element is vector i of a row of so many, left in memory if it is whole.
func (s *isa) element(row address, i, vectors int, last tail) source {
	if from := row.plus(i * s.bytes()); i < vectors-1 || last == whole {
		return from
	}
	return s.load(row.plus(i*s.bytes()), last)
}

// loadRow and storeRow move consecutive vectors, of which the last may be partial.
func (s *isa) loadRow(from address, vectors int, last tail) (row []vector) {
	for i := range vectors {
		row = append(row, s.load(from.plus(i*s.bytes()), tailOf(i, vectors, last)))
	}
	return row
}

func (s *isa) storeRow(row []vector, to address, last tail) {
	for i, v := range row {
		s.store(v, to.plus(i*s.bytes()), tailOf(i, len(row), last))
	}
}

func tailOf(i, vectors int, last tail) tail {
	if i == vectors-1 {
		return last
	}
	return whole
}

func laneNumbers(m machine) vector {
	v := m.newVector()
	m.loadInto(v, m.table("laneNumbers", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), whole)
	return v
}
