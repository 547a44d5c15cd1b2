package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var labels int

func begin(symbol, parameters string) {
	labels = 0
	TEXT(symbol, NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func newLabel(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

// argument loads an integer or a pointer.
func argument(name string) reg.GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

// slot is an argument's place in the frame, for use when registers are scarce.
func slot(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// toBytes turns arguments that count floats into ones that count bytes.
func toBytes(names ...string) {
	for _, name := range names {
		SHLQ(U8(2), slot(name))
	}
}

func clone(r Op) reg.GPVirtual {
	copied := GP64()
	MOVQ(r, copied)
	return copied
}

func zeroed() reg.GPVirtual {
	r := GP64()
	MOVQ(U32(0), r)
	return r
}

func at(base reg.Register) Mem { return Mem{Base: base} }

func indexed(base, index reg.Register, scale uint8) Mem {
	return Mem{Base: base, Index: index, Scale: scale}
}

// repeat runs body count times, which must be at least once, and consumes count.
func repeat(count Op, body func()) {
	loop := newLabel("loop")
	Label(loop)
	body()
	DECQ(count)
	JNZ(LabelRef(loop))
}

// while runs body for as long as a < b.
func while(a, b Op, body func()) {
	loop, done := newLabel("while"), newLabel("done")
	CMPQ(a, b)
	JGE(LabelRef(done))
	Label(loop)
	body()
	CMPQ(a, b)
	JLT(LabelRef(loop))
	Label(done)
}
