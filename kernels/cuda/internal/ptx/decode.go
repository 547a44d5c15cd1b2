package ptx

import "strings"

// decode fills in the instruction, and reports whether the opcode is known.
func (d *decoder) decode(opcode string) bool {
	switch opcode {
	case "bra", "bra.uni":
		d.expect(1)
		d.flow, d.label = branch, d.operands[0]
	case "ret", "exit":
		d.flow = exit
	case "bar.sync":
		if d.expect(1); d.operands[0] != "0" {
			d.fail("only barrier 0 is known")
		}
		d.flow = blockBarrier
	case "bar.warp.sync":
		d.expect(1)
		d.flow, d.members, d.run = warpWide, d.slot(d.operands[0]), (*warp).synchronise
	case "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32":
		d.decodeMMA()
	default:
		parts := strings.Split(opcode, ".")
		switch parts[0] {
		case "ld", "st":
			return d.decodeAccess(parts)
		case "cp":
			return d.decodeAsync(opcode)
		case "shfl":
			return d.decodeShuffle(opcode)
		}
		return d.decodeArithmetic(parts)
	}
	return true
}

// A scalar is an operand's type. A register holds its bits, zero-extended.
type scalar struct {
	bits          uint
	signed, float bool
}

var scalars = map[string]scalar{
	"pred": {bits: 1}, "f32": {bits: 32, float: true},
	"b8": {bits: 8}, "u8": {bits: 8}, "s8": {bits: 8, signed: true},
	"b16": {bits: 16}, "u16": {bits: 16}, "s16": {bits: 16, signed: true},
	"b32": {bits: 32}, "u32": {bits: 32}, "s32": {bits: 32, signed: true},
	"b64": {bits: 64}, "u64": {bits: 64}, "s64": {bits: 64, signed: true},
}

func (s scalar) truncate(x uint64) uint64 { return x << (64 - s.bits) >> (64 - s.bits) }

// extend widens to 64 bits as the type says.
func (s scalar) extend(x uint64) uint64 {
	if s.signed {
		return uint64(int64(x<<(64-s.bits)) >> (64 - s.bits))
	}
	return s.truncate(x)
}

func (s scalar) less(a, b uint64) bool {
	if s.signed {
		return int64(s.extend(a)) < int64(s.extend(b))
	}
	return s.truncate(a) < s.truncate(b)
}

// A formula computes one lane's result from up to three operands.
type formula struct {
	operands int
	compute  func(a, b, c uint64) uint64
}

func (d *decoder) decodeArithmetic(parts []string) bool {
	name := strings.Join(parts[:len(parts)-1], ".")
	t, known := scalars[parts[len(parts)-1]]
	var f formula
	switch {
	case !known:
		return false
	case name == "mov" || name == "cvta.to.global":
		f = formula{1, func(a, _, _ uint64) uint64 { return t.truncate(a) }}
	case name == "selp":
		f = formula{3, func(a, b, c uint64) uint64 { return t.truncate(choose(c != 0, a, b)) }}
	case parts[0] == "cvt":
		f = conversion(name, t)
	case parts[0] == "setp":
		f = comparison(name, t)
	case t.float:
		f = floatFormulas[name]
	default:
		f = integerFormula(name, t)
	}
	if f.compute == nil {
		return false
	}
	d.expect(1 + f.operands)
	var slots [4]int
	for i, operand := range d.operands {
		slots[i] = d.slot(operand)
	}
	d.run = func(w *warp, lanes mask) {
		out, a, b, c := &w.registers[slots[0]], &w.registers[slots[1]], &w.registers[slots[2]], &w.registers[slots[3]]
		for lane := range lanes.all {
			out[lane] = f.compute(a[lane], b[lane], c[lane])
		}
	}
	return true
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
