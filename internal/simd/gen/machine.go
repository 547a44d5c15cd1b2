package main

// A machine is an instruction set, as the routines see it. Registers are
// virtual, and there is no spilling: a routine must fit.
type machine interface {
	begin(symbol, parameters string)
	leave()
	// leaveWith returns the first lane.
	leaveWith(vector)
	// write saves every routine so far as assembly.
	write(path string) error

	scalarUnit
	vectorUnit
	byteUnit
}

type scalarUnit interface {
	label(name string)
	jumpIf(a integer, c condition, b integer, label string)
	// countDown subtracts 1, and jumps unless that leaves 0.
	countDown(count integer, label string)

	clone(integer) register
	change(target integer, op scalarOp, by integer)
	// takeLowestBit clears the lowest set bit, and returns its position.
	takeLowestBit(bits register) register
	loadInt32(address) register
	loadInt64(address) register
	storeInt64(register, address)
	// table returns the address of read-only words.
	table(name string, words ...uint32) address
	prefetch(address)
}

type vectorUnit interface {
	newVector() vector
	zero() vector
	broadcast(address) vector
	// broadcastInt takes a register, a constant or a 4-byte argument.
	broadcastInt(integer) vector
	firstLanes(count register) tail
	// loadInto zeroes the lanes outside the tail, and does not touch their memory.
	loadInto(v vector, from address, t tail)
	store(v vector, to address, t tail)

	// compute sets result to a op b. Operations of one operand take nil for b.
	compute(result vector, op vectorOp, a vector, b source)
	shift(v vector, left int) vector
	// fold combines all the lanes in the first.
	fold(op vectorOp, v vector) vector
	// storeTotals stores the sum of each of six vectors, and two more floats of no meaning.
	storeTotals(six []vector, to address)
	// transposeBlock does a square whose side is the lanes, or 8 if that is less. It moves to on by as many rows.
	transposeBlock(to, toStride, from, fromStride register)

	compare(a vector, p predicate, b vector) mask
	// replace sets the selected lanes of into to those of from.
	replace(into, from vector, m mask)
	// keep returns v with the other lanes set to zero.
	keep(v vector, m mask) vector
	maskBits(mask) register
}

// byteUnit multiplies bytes from 0 to 127 in a by signed bytes in b, four to a lane.
type byteUnit interface {
	// storeBytes narrows each integer to a byte, with saturation.
	storeBytes(v vector, to address)
	// dotBytes adds to sum, or sets it. Where sums are narrow, a lane is two halves of 16 bits.
	dotBytes(sum, a, b vector, add bool)
	// widen returns such sums as whole lanes.
	widen(sum vector) vector
}

type (
	register int
	argument string // its place in the frame, which may be changed
	constant int

	vector int
	mask   int // the lanes that a comparison selects
	tail   int // the first lanes of a vector in memory
)

const whole tail = 0

// An integer is a register, an argument or a constant.
type integer interface{ isInteger() }

func (register) isInteger() {}
func (argument) isInteger() {}
func (constant) isInteger() {}

// A source is a vector, or the address of one.
type source interface{ isSource() }

func (vector) isSource()  {}
func (address) isSource() {}

// An address is base + index·scale + offset. A scale of 0 means no index.
type address struct {
	base, index   register
	scale, offset int
}

func at(base register) address { return address{base: base} }

func indexed(base, index register, scale int) address { return address{base, index, scale, 0} }

func (a address) plus(bytes int) address {
	a.offset += bytes
	return a
}

type condition int

const (
	equal condition = iota
	unequal
	less
	atLeast
)

type scalarOp int

const (
	assign scalarOp = iota
	plus
	minus
	times
	bitOr
	shiftLeft
)

type vectorOp int

const (
	add vectorOp = iota
	subtract
	multiply
	divide
	maximum
	minimum
	addProduct      // result += a·b, rounded once
	subtractProduct // result -= a·b
	addInts
	multiplyInts
	maximumInts
	and
	or
	xor

	same
	squareRoot
	toInts // the nearest
	toFloats
)

// A predicate compares lanes. Those that start with "not" hold for NaN.
type predicate int

const (
	greater predicate = iota
	notEqual
	notLess
	notAtMost
	equalInts
	greaterInts
)
