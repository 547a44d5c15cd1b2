package main

import (
	"bytes"
	"os"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// program is the assembly of all the x86 instruction sets, and their scalar unit. avo allocates its registers.
type program struct {
	*Context
	registers []reg.Register // by number; 0 is not used
	tables    map[string]Mem
}

func newProgram() *program {
	return &program{Context: NewContext(), registers: []reg.Register{nil}, tables: map[string]Mem{}}
}

func (p *program) number(r reg.Register) int {
	p.registers = append(p.registers, r)
	return len(p.registers) - 1
}

func (p *program) newRegister() (register, reg.GPVirtual) {
	r := p.GP64()
	return register(p.number(r)), r
}

func (p *program) integer(i integer) Op {
	switch i := i.(type) {
	case register:
		return p.registers[i]
	case argument:
		place, err := p.Param(string(i)).Resolve()
		if err != nil {
			panic(err)
		}
		return place.Addr
	default:
		return I32(i.(constant))
	}
}

func (p *program) memory(a address) Mem {
	m := Mem{Base: p.registers[a.base], Disp: a.offset}
	if a.scale > 0 {
		m.Index, m.Scale = p.registers[a.index], uint8(a.scale)
	}
	return m
}

func (p *program) begin(symbol, signature string) {
	p.Function(symbol)
	p.Attributes(NOSPLIT)
	p.SignatureExpr("func" + signature)
}

func (p *program) write(path string) error {
	file, err := p.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	if err != nil {
		return err
	}
	_, body, _ := bytes.Cut(text, []byte("#include"))
	return os.WriteFile(path, append([]byte(header+"#include"), body...), 0o644)
}

func (p *program) label(name string) { p.Label(name) }

func (p *program) jumpIf(a integer, c condition, b integer, label string) {
	p.CMPQ(p.integer(a), p.integer(b))
	[...]func(Op){equal: p.JEQ, unequal: p.JNE, less: p.JLT, atLeast: p.JGE}[c](LabelRef(label))
}

func (p *program) countDown(count integer, label string) {
	p.DECQ(p.integer(count))
	p.JNZ(LabelRef(label))
}

func (p *program) clone(i integer) register {
	copied, _ := p.newRegister()
	p.change(copied, assign, i)
	return copied
}

func (p *program) change(target integer, op scalarOp, by integer) {
	if op == shiftLeft {
		p.SHLQ(U8(by.(constant)), p.integer(target))
		return
	}
	instruction := [...]func(Op, Op){
		assign: p.MOVQ, plus: p.ADDQ, minus: p.SUBQ, bitOr: p.ORQ, times: func(a, b Op) { p.IMULQ(a, b) },
	}[op]
	instruction(p.integer(by), p.integer(target))
}

func (p *program) produce(instruction func(Op, Op), from Op) register {
	result, r := p.newRegister()
	instruction(from, r)
	return result
}

func (p *program) takeLowestBit(bits register) register {
	position := p.produce(p.TZCNTQ, p.integer(bits))
	p.BLSRQ(p.integer(bits), p.integer(bits))
	return position
}

func (p *program) loadInt32(from address) register { return p.produce(p.MOVLQSX, p.memory(from)) }

func (p *program) loadInt64(from address) register { return p.produce(p.MOVQ, p.memory(from)) }

func (p *program) storeInt64(r register, to address) { p.MOVQ(p.integer(r), p.memory(to)) }

func (p *program) static(name string, words ...uint32) Mem {
	if _, ok := p.tables[name]; !ok {
		p.tables[name] = p.StaticGlobal(name)
		p.DataAttributes(RODATA | NOPTR)
		for i, word := range words {
			p.AddDatum(4*i, U32(word))
		}
	}
	return p.tables[name]
}

func (p *program) table(name string, words ...uint32) address {
	return at(p.produce(p.LEAQ, p.static(name, words...)))
}

func (p *program) prefetch(line address) { p.PREFETCHT0(p.memory(line)) }
