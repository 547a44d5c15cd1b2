package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// amd64 is AVX2 with 8 lanes, and AVX-512 with 16. In AVX-512, masks and tails are
// mask registers. In AVX2 a mask is a vector, and a tail is the address of one.
type amd64 struct {
	*program
	lanes       int
	vnni        bool
	usesVectors bool
}

func (m *amd64) wide() bool { return m.lanes == 16 }

func (m *amd64) begin(symbol, signature string) {
	m.usesVectors = false
	m.program.begin(symbol, signature)
}

func (m *amd64) leave() {
	if m.usesVectors {
		m.VZEROUPPER()
	}
	m.RET()
}

func (m *amd64) leaveWith(v vector) {
	m.Store(m.vector(v).AsX(), m.ReturnIndex(0))
	m.leave()
}

func (m *amd64) newVector() vector {
	if m.usesVectors = true; m.wide() {
		return vector(m.number(m.ZMM()))
	}
	return vector(m.number(m.YMM()))
}

func (m *amd64) vector(v vector) reg.VecVirtual { return m.registers[v].(reg.VecVirtual) }

// result is a new vector, which the instruction writes.
func (m *amd64) result(instruction func(...Op), operands ...Op) vector {
	v := m.newVector()
	instruction(append(operands, m.vector(v))...)
	return v
}

func (m *amd64) zero() vector {
	v := m.newVector()
	m.compute(v, xor, v, v)
	return v
}

func (m *amd64) broadcast(from address) vector { return m.result(m.VBROADCASTSS, m.memory(from)) }

func (m *amd64) broadcastInt(i integer) vector {
	low, first := m.GP64().As32(), m.XMM()
	switch i := i.(type) {
	case argument:
		return m.result(m.VBROADCASTSS, m.integer(i))
	case constant:
		m.MOVL(U32(i), low)
	case register:
		low = m.registers[i].(reg.GPVirtual).As32()
	}
	m.VMOVD(low, first)
	return m.result(m.VPBROADCASTD, first)
}

func (m *amd64) firstLanes(count register) tail {
	if m.wide() {
		return tail(m.compare(m.broadcastInt(count), greaterInts, laneNumbers(m)))
	}
	window := m.table("tails", append(slices.Repeat([]uint32{math.MaxUint32}, 8), make([]uint32, 8)...)...).base
	back := m.clone(count)
	m.change(back, shiftLeft, constant(2))
	m.change(window, minus, back)
	return tail(window)
}

func (m *amd64) tailMask(t tail) Mem { return m.memory(at(register(t)).plus(32)) }

func (m *amd64) loadInto(v vector, from address, t tail) {
	switch {
	case t == whole:
		m.VMOVUPS(m.memory(from), m.vector(v))
	case m.wide():
		m.VMOVUPS_Z(m.memory(from), m.registers[t], m.vector(v))
	default:
		m.VMOVUPS(m.tailMask(t), m.vector(v))
		m.VMASKMOVPS(m.memory(from), m.vector(v), m.vector(v))
	}
}

func (m *amd64) store(v vector, to address, t tail) {
	switch {
	case t == whole:
		m.VMOVUPS(m.vector(v), m.memory(to))
	case m.wide():
		m.VMOVUPS(m.vector(v), m.registers[t], m.memory(to))
	default:
		m.VMASKMOVPS(m.vector(v), m.vector(m.result(m.VMOVUPS, m.tailMask(t))), m.memory(to))
	}
}

func (m *amd64) instruction(op vectorOp) func(...Op) {
	return [...]func(...Op){
		add: m.VADDPS, subtract: m.VSUBPS, multiply: m.VMULPS, divide: m.VDIVPS, maximum: m.VMAXPS, minimum: m.VMINPS,
		addProduct: m.VFMADD231PS, subtractProduct: m.VFNMADD231PS,
		addInts: m.VPADDD, multiplyInts: m.VPMULLD, maximumInts: m.VPMAXSD, and: m.VANDPS, or: m.VORPS, xor: m.VXORPS,
		same: m.VMOVAPS, squareRoot: m.VSQRTPS, toInts: m.VCVTPS2DQ, toFloats: m.VCVTDQ2PS,
	}[op]
}

func (m *amd64) compute(result vector, op vectorOp, a vector, b source) {
	operands := []Op{m.vector(a), m.vector(result)}
	switch b := b.(type) {
	case vector:
		operands = slices.Insert(operands, 0, Op(m.vector(b)))
	case address:
		operands = slices.Insert(operands, 0, Op(m.memory(b)))
	}
	m.instruction(op)(operands...)
}

func (m *amd64) shift(v vector, left int) vector {
	if left < 0 {
		return m.result(m.VPSRLD, U8(-left), m.vector(v))
	}
	return m.result(m.VPSLLD, U8(left), m.vector(v))
}

func (m *amd64) compare(a vector, p predicate, b vector) mask {
	selected := mask(m.newVector())
	if m.wide() {
		selected = mask(m.number(m.K()))
	}
	operands := []Op{m.vector(b), m.vector(a), m.registers[selected]}
	switch p {
	case equalInts:
		m.VPCMPEQD(operands...)
	case greaterInts:
		m.VPCMPGTD(operands...)
	default:
		code := [...]U8{greater: 0x1e, notEqual: 0x04, notLess: 0x15, notAtMost: 0x16}[p]
		m.VCMPPS(append([]Op{code}, operands...)...)
	}
	return selected
}

func (m *amd64) replace(into, from vector, selected mask) {
	if m.wide() {
		m.VBLENDMPS(m.vector(from), m.vector(into), m.registers[selected], m.vector(into))
	} else {
		m.VBLENDVPS(m.registers[selected], m.vector(from), m.vector(into), m.vector(into))
	}
}

func (m *amd64) keep(v vector, selected mask) vector {
	if m.wide() {
		return m.result(func(o ...Op) { m.VMOVAPS_Z(o[0], o[1], o[2]) }, m.vector(v), m.registers[selected])
	}
	return m.result(m.VANDPS, m.registers[selected], m.vector(v))
}

func (m *amd64) maskBits(selected mask) register {
	bits, r := m.newRegister()
	if m.wide() {
		m.KMOVW(m.registers[selected], r.As32())
	} else {
		m.VMOVMSKPS(m.registers[selected], r.As32())
	}
	return bits
}

func (m *amd64) storeBytes(v vector, to address) {
	if m.wide() {
		m.VPMOVUSDB(m.vector(m.result(m.VPMAXSD, m.vector(m.zero()), m.vector(v))), m.memory(to))
		return
	}
	narrow := m.XMM()
	m.VEXTRACTI128(U8(1), m.vector(v), narrow)
	m.VPACKSSDW(narrow, m.vector(v).AsX(), narrow)
	m.VPACKUSWB(narrow, narrow, narrow)
	m.VMOVQ(narrow, m.memory(to))
}

func (m *amd64) dotBytes(sum, a, b vector, add bool) {
	switch {
	case m.vnni && !add:
		m.compute(sum, xor, sum, sum)
		fallthrough
	case m.vnni:
		m.VPDPBUSD(m.vector(b), m.vector(a), m.vector(sum))
	case add:
		m.VPADDW(m.vector(m.result(m.VPMADDUBSW, m.vector(b), m.vector(a))), m.vector(sum), m.vector(sum))
	default:
		m.VPMADDUBSW(m.vector(b), m.vector(a), m.vector(sum))
	}
}

func (m *amd64) widen(sum vector) vector {
	if m.vnni {
		return sum
	}
	return m.result(m.VPMADDWD, m.static("ones", slices.Repeat([]uint32{0x00010001}, 16)...), m.vector(sum))
}
