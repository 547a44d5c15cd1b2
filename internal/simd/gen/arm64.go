package main

import (
	"fmt"
	"math/bits"
	"os"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// arm64 is NEON. A mask is a vector, and a tail is a register that counts its lanes.
type arm64 struct {
	listing
	signature  *gotypes.Signature
	data, text strings.Builder
}

func (m *arm64) begin(symbol, signature string) {
	m.text.WriteString(m.String())
	m.listing = listing{labels: map[string]int{}}
	var err error
	if m.signature, err = gotypes.ParseSignature("func" + signature); err != nil {
		panic(err)
	}
	fmt.Fprintf(&m.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", symbol, signature, m.signature.Bytes())
}

func (m *arm64) leave() { m.emit("RET") }

func (m *arm64) write(path string) error {
	return os.WriteFile(path, []byte(header+"#include \"textflag.h\"\n"+m.data.String()+m.text.String()+m.String()), 0o644)
}

func place(c gotypes.Component) string {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr.Asm()
}

func (m *arm64) place(name argument) string { return place(m.signature.Params().Lookup(string(name))) }

// produce emits an instruction whose last operand is a new register.
func (m *arm64) produce(format string, operands ...any) register {
	m.count++
	m.emit(format+", R%d", append(operands, register(m.count))...)
	return register(m.count)
}

func (m *arm64) clone(i integer) register {
	switch i := i.(type) {
	case register:
		return m.produce("MOVD R%d", i)
	case argument:
		return m.produce("MOVD %s", m.place(i))
	default:
		return m.produce("MOVD $%d", i)
	}
}

func (m *arm64) inRegister(i integer) register {
	if r, ok := i.(register); ok {
		return r
	}
	return m.clone(i)
}

// operate emits "mnemonic by, target" on a register, or on a copy of an argument, which it returns.
func (m *arm64) operate(mnemonic string, by, target integer) register {
	r := m.inRegister(target)
	if c, ok := by.(constant); ok {
		m.emit("%s $%d, R%d", mnemonic, c, r)
	} else {
		m.emit("%s R%d, R%d", mnemonic, m.inRegister(by), r)
	}
	return r
}

func (m *arm64) update(target integer, mnemonic string, by integer) {
	r := m.operate(mnemonic, by, target)
	if name, ok := target.(argument); ok {
		m.emit("MOVD R%d, %s", r, m.place(name))
	}
}

func (m *arm64) change(target integer, op scalarOp, by integer) {
	m.update(target, [...]string{assign: "MOVD", plus: "ADD", minus: "SUB", times: "MUL", bitOr: "ORR", shiftLeft: "LSL"}[op], by)
}

func (m *arm64) jumpIf(a integer, c condition, b integer, label string) {
	m.operate("CMP", b, a)
	m.branch([...]string{equal: "BEQ", unequal: "BNE", less: "BLT", atLeast: "BGE"}[c], label)
}

func (m *arm64) countDown(count integer, label string) {
	m.update(count, "SUBS", constant(1))
	m.branch("BNE", label)
}

func (m *arm64) takeLowestBit(bits register) register {
	position := m.produce("CLZ R%d", m.produce("RBIT R%d", bits))
	m.operate("AND", m.produce("SUB $1, R%d", bits), bits)
	return position
}

// base returns the register to which an address's offset is added.
func (m *arm64) base(a address) register {
	if a.scale == 0 {
		return a.base
	}
	return m.produce("ADD R%d<<%d, R%d", a.index, bits.TrailingZeros(uint(a.scale)), a.base)
}

// pointer is for the instructions that take no offset.
func (m *arm64) pointer(a address) register {
	if a.offset == 0 {
		return m.base(a)
	}
	return m.produce("ADD $%d, R%d", a.offset, m.base(a))
}

func (m *arm64) loadInt32(from address) register {
	return m.produce("MOVW %d(R%d)", from.offset, m.base(from))
}

func (m *arm64) loadInt64(from address) register {
	return m.produce("MOVD %d(R%d)", from.offset, m.base(from))
}

func (m *arm64) storeInt64(r register, to address) {
	m.emit("MOVD R%d, %d(R%d)", r, to.offset, m.base(to))
}

func (m *arm64) table(name string, words ...uint32) address {
	if symbol := name + "<>"; !strings.Contains(m.data.String(), symbol) {
		for i, word := range words {
			fmt.Fprintf(&m.data, "\nDATA %s+%d(SB)/4, $0x%08x", symbol, 4*i, word)
		}
		fmt.Fprintf(&m.data, "\nGLOBL %s(SB), RODATA|NOPTR, $%d\n", symbol, 4*len(words))
	}
	return at(m.produce("MOVD $%s<>(SB)", name))
}

func (m *arm64) prefetch(line address) { m.emit("PRFM (R%d), PLDL1KEEP", m.pointer(line)) }
