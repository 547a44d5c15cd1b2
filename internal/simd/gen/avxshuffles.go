package main

import . "github.com/mmcloughlin/avo/operand"

// A shuffle takes its operands in Go's order: b, a, result.
type shuffle = func(...Op)

func (m *amd64) halves(selection U8) shuffle {
	return func(o ...Op) { m.VPERM2F128(selection, o[0], o[1], o[2]) }
}

func (m *amd64) quarters(selection U8) shuffle {
	return func(o ...Op) { m.VSHUFF32X4(selection, o[0], o[1], o[2]) }
}

func (m *amd64) fold(op vectorOp, v vector) vector {
	within := func(selection U8) shuffle { return func(o ...Op) { m.VPSHUFD(selection, o[0], o[2]) } }
	swaps := []shuffle{m.halves(0x01), within(0x4e), within(0xb1)}
	if m.wide() {
		swaps = append([]shuffle{m.quarters(0x4e), m.quarters(0xb1)}, swaps[1:]...)
	}
	for _, swap := range swaps {
		v = m.result(m.instruction(op), m.vector(m.result(swap, m.vector(v), m.vector(v))), m.vector(v))
	}
	return v
}

func (m *amd64) shuffled(a, b vector, low, high shuffle) (_, _ vector) {
	return m.result(low, m.vector(b), m.vector(a)), m.result(high, m.vector(b), m.vector(a))
}

func (m *amd64) storeTotals(six []vector, to address) {
	merge := func(a, b vector, low, high shuffle) vector {
		a, b = m.shuffled(a, b, low, high)
		return m.result(m.VADDPS, m.vector(b), m.vector(a))
	}
	pair := func(i int) vector { return merge(six[i], six[i+1], m.VUNPCKLPS, m.VUNPCKHPS) }
	last := pair(4)
	low, high := merge(pair(0), pair(2), m.VUNPCKLPD, m.VUNPCKHPD), merge(last, last, m.VUNPCKLPD, m.VUNPCKHPD)
	var totals vector
	if m.wide() {
		totals = merge(low, high, m.quarters(0x88), m.quarters(0xdd))
		totals = merge(totals, totals, m.quarters(0x88), m.quarters(0xdd))
	} else {
		totals = merge(low, high, m.halves(0x20), m.halves(0x31))
	}
	m.VMOVUPS(m.vector(totals).AsY(), m.memory(to))
}

// transposeBlock is three rounds of one perfect shuffle, at 32, 64 and 128 bits.
func (m *amd64) transposeBlock(to, toStride, from, fromStride register) {
	m.usesVectors = true
	m = &amd64{program: m.program, lanes: 8}
	rows, from := several(8, m.newVector), m.clone(from)
	for _, row := range rows {
		m.loadInto(row, at(from), whole)
		m.change(from, plus, fromStride)
	}
	for round, pair := range [][2]shuffle{{m.VUNPCKLPS, m.VUNPCKHPS}, {m.VUNPCKLPD, m.VUNPCKHPD}, {m.halves(0x20), m.halves(0x31)}} {
		for r := range rows {
			if other := r | 1<<round; other != r {
				rows[r], rows[other] = m.shuffled(rows[r], rows[other], pair[0], pair[1])
			}
		}
	}
	for _, r := range []int{0, 2, 1, 3, 4, 6, 5, 7} {
		m.store(rows[r], at(to), whole)
		m.change(to, plus, toStride)
	}
}
