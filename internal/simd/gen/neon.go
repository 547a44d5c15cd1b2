package main

import "fmt"

// An encoding is an instruction on whole vectors, with its registers left at 0. Go's assembler lacks most of them.
type encoding struct {
	mnemonic string
	bits     int
}

var neonOps = [...]encoding{
	add: {"FADD", 0x4e20d400}, subtract: {"FSUB", 0x4ea0d400}, multiply: {"FMUL", 0x6e20dc00}, divide: {"FDIV", 0x6e20fc00},
	maximum: {"FMAX", 0x4e20f400}, minimum: {"FMIN", 0x4ea0f400},
	addProduct: {"FMLA", 0x4e20cc00}, subtractProduct: {"FMLS", 0x4ea0cc00},
	addInts: {"ADD", 0x4ea08400}, multiplyInts: {"MUL", 0x4ea09c00}, maximumInts: {"SMAX", 0x4ea06400},
	and: {"AND", 0x4e201c00}, or: {"ORR", 0x4ea01c00}, xor: {"EOR", 0x6e201c00},
	squareRoot: {"FSQRT", 0x6ea1f800}, toInts: {"FCVTNS", 0x4e21a800}, toFloats: {"SCVTF", 0x4e21d800},
}

// encode takes the result, and then one operand or two.
func (m *arm64) encode(e encoding, vectors ...any) {
	m.lines = append(m.lines, line{vectors, func(numbers []any) string {
		word, comment := e.bits, e.mnemonic
		for i, number := range numbers {
			word, comment = word|number.(int)<<[...]int{0, 5, 16}[i], fmt.Sprint(comment, " v", number)
		}
		return fmt.Sprintf("\tWORD $0x%08x // %s", word, comment)
	}})
}

func (m *arm64) encoded(e encoding, operands ...any) vector {
	v := m.newVector()
	m.encode(e, append([]any{v}, operands...)...)
	return v
}

// result emits an instruction whose last operand is a new vector.
func (m *arm64) result(format string, operands ...any) vector {
	v := m.newVector()
	m.emit(format, append(operands, v)...)
	return v
}

func (m *arm64) newVector() vector {
	m.count++
	return vector(m.count)
}

func (m *arm64) leaveWith(v vector) {
	m.emit("FMOVS F%d, %s", v, place(m.signature.Results().At(0)))
	m.leave()
}

func (m *arm64) zero() vector { return m.result("VMOVI $0, V%d.B16") }

func (m *arm64) broadcast(from address) vector {
	return m.result("VLD1R (R%d), [V%d.S4]", m.pointer(from))
}

func (m *arm64) broadcastInt(i integer) vector {
	if name, ok := i.(argument); ok {
		i = m.produce("MOVW %s", m.place(name))
	}
	return m.result("VDUP R%d, V%d.S4", m.inRegister(i))
}

func (m *arm64) firstLanes(count register) tail { return tail(m.clone(count)) }

// eachLane moves a tail one lane at a time.
func (m *arm64) eachLane(a address, t tail, move func(lane int, pointer register)) {
	done := fmt.Sprint("moved", len(m.lines))
	for lane := range 4 {
		if lane > 0 {
			m.jumpIf(register(t), equal, constant(lane), done)
		}
		move(lane, m.pointer(a.plus(4*lane)))
	}
	m.label(done)
}

func (m *arm64) loadInto(v vector, from address, t tail) {
	if t == whole {
		m.emit("FMOVQ %d(R%d), F%d", from.offset, m.base(from), v)
		return
	}
	m.emit("VMOVI $0, V%d.B16", v)
	m.eachLane(from, t, func(lane int, pointer register) { m.emit("VLD1 (R%d), V%d.S[%d]", pointer, v, lane) })
}

func (m *arm64) store(v vector, to address, t tail) {
	if t == whole {
		m.emit("FMOVQ F%d, %d(R%d)", v, to.offset, m.base(to))
		return
	}
	m.eachLane(to, t, func(lane int, pointer register) { m.emit("VST1 V%d.S[%d], (R%d)", v, lane, pointer) })
}

func (m *arm64) compute(result vector, op vectorOp, a vector, b source) {
	if from, ok := b.(address); ok {
		b = m.newVector()
		m.loadInto(b.(vector), from, whole)
	}
	switch {
	case op == same:
		m.emit("VMOV V%d.B16, V%d.B16", a, result)
	case b == nil:
		m.encode(neonOps[op], result, a)
	default:
		m.encode(neonOps[op], result, a, b)
	}
}

func (m *arm64) shift(v vector, left int) vector {
	if left < 0 {
		return m.result("VUSHR $%d, V%d.S4, V%d.S4", -left, v)
	}
	return m.result("VSHL $%d, V%d.S4, V%d.S4", left, v)
}

func (m *arm64) fold(op vectorOp, v vector) vector {
	for _, bytes := range []int{8, 4} {
		v = m.encoded(neonOps[op], v, m.result("VEXT $%d, V%d.B16, V%d.B16, V%d.B16", bytes, v, v))
	}
	return v
}

func (m *arm64) storeTotals(six []vector, to address) {
	pairs := func(a, b vector) vector { return m.encoded(encoding{"FADDP", 0x6e20d400}, a, b) }
	last := pairs(six[4], six[5])
	m.store(pairs(pairs(six[0], six[1]), pairs(six[2], six[3])), to, whole)
	m.store(pairs(last, last), to.plus(16), whole)
}

func (m *arm64) transposeBlock(to, toStride, from, fromStride register) {
	rows, from := several(4, m.newVector), m.clone(from)
	for _, row := range rows {
		m.loadInto(row, at(from), whole)
		m.change(from, plus, fromStride)
	}
	for round, size := range []string{"S4", "D2"} {
		for r := range rows {
			if other := r | 1<<round; other != r {
				half := func(which int) vector {
					return m.result("VTRN%d V%d."+size+", V%d."+size+", V%d."+size, which, rows[other], rows[r])
				}
				rows[r], rows[other] = half(1), half(2)
			}
		}
	}
	for _, row := range rows {
		m.store(row, at(to), whole)
		m.change(to, plus, toStride)
	}
}

func (m *arm64) compare(a vector, p predicate, b vector) mask {
	isGreater := encoding{"FCMGT", 0x6ea0e400}
	not := func(v vector) mask { return mask(m.encoded(encoding{"NOT", 0x6e205800}, v)) }
	switch p {
	case greater:
		return mask(m.encoded(isGreater, a, b))
	case notEqual:
		return not(m.encoded(encoding{"FCMEQ", 0x4e20e400}, a, b))
	case notLess:
		return not(m.encoded(isGreater, b, a))
	case notAtMost:
		return not(m.encoded(encoding{"FCMGE", 0x6e20e400}, b, a))
	case equalInts:
		return mask(m.encoded(encoding{"CMEQ", 0x6ea08c00}, a, b))
	default:
		return mask(m.encoded(encoding{"CMGT", 0x4ea03400}, a, b))
	}
}

func (m *arm64) replace(into, from vector, selected mask) {
	m.emit("VBIT V%d.B16, V%d.B16, V%d.B16", vector(selected), from, into)
}

func (m *arm64) keep(v vector, selected mask) vector {
	return m.encoded(neonOps[and], v, vector(selected))
}

func (m *arm64) maskBits(selected mask) register {
	bits := m.newVector()
	m.compute(bits, and, vector(selected), m.table("laneBits", 1, 2, 4, 8))
	return m.produce("VMOV V%d.S[0]", m.result("VADDV V%d.S4, V%d", bits))
}

func (m *arm64) storeBytes(v vector, to address) {
	narrow := m.encoded(encoding{"UQXTN", 0x2e214800}, m.encoded(encoding{"SQXTUN", 0x2e612800}, v))
	m.emit("FMOVS F%d, %d(R%d)", narrow, to.offset, m.base(to))
}

func (m *arm64) dotBytes(sum, a, b vector, add bool) {
	if !add {
		m.emit("VMOVI $0, V%d.B16", sum)
	}
	m.encode(encoding{"SDOT", 0x4e809400}, sum, a, b)
}

func (m *arm64) widen(sum vector) vector { return sum }
