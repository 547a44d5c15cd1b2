package ptx

import "strings"

func (d *decoder) decodeShuffle(opcode string) bool {
	mode := strings.TrimSuffix(strings.TrimPrefix(opcode, "shfl.sync."), ".b32")
	if mode != "up" && mode != "down" && mode != "bfly" && mode != "idx" {
		return false
	}
	d.expect(5)
	result, predicate, hasPredicate := strings.Cut(d.operands[0], "|")
	out, in, operand, limits, inRange := d.slot(result), d.slot(d.operands[1]), d.slot(d.operands[2]), d.slot(d.operands[3]), 0
	if hasPredicate {
		inRange = d.slot(predicate)
	}
	d.flow, d.members = warpWide, d.slot(d.operands[4])
	d.run = func(w *warp, lanes mask) {
		values := w.registers[in]
		for lane := range lanes.all {
			source, valid := shuffleSource(mode, lane, int(w.registers[operand][lane]), int(w.registers[limits][lane]))
			if lanes>>source&1 == 0 {
				panic(fault("a shuffle reads lane %d, which does not take part", source))
			}
			if w.registers[out][lane] = values[source]; hasPredicate {
				w.registers[inRange][lane] = choose[uint64](valid, 1, 0)
			}
		}
	}
	return true
}

// shuffleSource takes the instruction's operands b and c. The latter packs a clamp and a mask of segments.
func shuffleSource(mode string, lane, b, c int) (source int, valid bool) {
	b, clamp, segment := b&31, c&31, c>>8&31
	first := lane & segment
	last := first | clamp&^segment
	switch mode {
	case "up":
		source = lane - b
		valid = source >= last
	case "down":
		source = lane + b
		valid = source <= last
	case "bfly":
		source = lane ^ b
		valid = source <= last
	default:
		source = first | b&^segment
		valid = source <= last
	}
	return choose(valid, source, lane), valid
}

// The places in m16n8k8's TF32 matrices of a lane's register i, from the ISA's
// "Matrix Fragments for mma.m16n8k8".
func fragmentA(lane, i int) (row, k int)      { return lane/4 + i%2*8, lane%4 + i/2*4 }
func fragmentB(lane, i int) (k, column int)   { return lane%4 + i*4, lane / 4 }
func fragmentC(lane, i int) (row, column int) { return lane/4 + i/2*8, lane%4*2 + i%2 }

// The ISA leaves the order and the rounding of the sum open. Here it is rounded once.
func (d *decoder) decodeMMA() {
	d.expect(4)
	out, left, right, addend := d.vector(d.operands[0], 4), d.vector(d.operands[1], 4), d.vector(d.operands[2], 2), d.vector(d.operands[3], 4)
	d.flow = warpWide
	d.run = func(w *warp, lanes mask) {
		if lanes != wholeWarp {
			panic(fault("divergent mma: it needs all 32 lanes"))
		}
		var a [16][8]float64
		var b [8][8]float64 // by column
		for lane := range warpSize {
			for i, slot := range left {
				row, k := fragmentA(lane, i)
				a[row][k] = toFloat(w.registers[slot][lane] & tf32Bits)
			}
			for i, slot := range right {
				k, column := fragmentB(lane, i)
				b[column][k] = toFloat(w.registers[slot][lane] & tf32Bits)
			}
		}
		for lane := range warpSize {
			var sums [4]float64
			for i, slot := range addend {
				row, column := fragmentC(lane, i)
				sums[i] = toFloat(w.registers[slot][lane])
				for k, x := range &a[row] {
					sums[i] += x * b[column][k]
				}
			}
			for i, slot := range out {
				w.registers[slot][lane] = fromFloat(sums[i])
			}
		}
	}
}
