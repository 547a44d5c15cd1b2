package ptx

import (
	"encoding/binary"
	"slices"
	"strings"
)

// An access is a decoded load or store.
type access struct {
	address
	element   scalar
	registers []int
	store     bool
}

func (a *access) bytes() int { return int(a.element.bits) / 8 * len(a.registers) }

func (a address) of(w *warp, lane int) uint64 { return w.registers[a.base][lane] + a.offset }

// decodeAccess takes ld or st, a space, maybe nc, maybe a vector's size, and a type.
func (d *decoder) decodeAccess(parts []string) bool {
	element, known := scalars[parts[len(parts)-1]]
	if !known || len(parts) < 3 || element.bits < 8 {
		return false
	}
	form, count := strings.Join(parts[:len(parts)-1], "."), 1
	for suffix, size := range map[string]int{".v2": 2, ".v4": 4} {
		if scalarForm, ok := strings.CutSuffix(form, suffix); ok {
			form, count = scalarForm, size
		}
	}
	d.expect(2)
	a := &access{element: element, store: parts[0] == "st"}
	a.address, a.registers = d.address(d.operands[choose(a.store, 0, 1)]), d.vector(d.operands[choose(a.store, 1, 0)], count)
	switch {
	case form == "ld.param" && element.bits == 64 && a.offset == 0 && count == 1:
		d.run = func(w *warp, lanes mask) {
			for lane := range lanes.all {
				w.registers[a.registers[0]][lane] = a.of(w, lane) // a parameter's slot holds its value
			}
		}
	case slices.Contains([]string{"ld.global", "ld.global.nc", "st.global"}, form):
		d.run = a.global
	case (form == "ld.shared" || form == "st.shared") && element.bits == 32:
		d.run = a.shared
	default:
		return false
	}
	return true
}

func (a *access) global(w *warp, lanes mask) {
	size, bytes := int(a.element.bits)/8, a.bytes()
	w.counters.global(w, lanes, a.address, bytes)
	for lane := range lanes.all {
		data := w.memory.access(a.of(w, lane), bytes, bytes, a.store)
		for i, slot := range a.registers {
			var word [8]byte
			if a.store {
				binary.LittleEndian.PutUint64(word[:], w.registers[slot][lane])
				copy(data[i*size:], word[:size])
			} else {
				copy(word[:size], data[i*size:])
				w.registers[slot][lane] = a.element.extend(binary.LittleEndian.Uint64(word[:]))
			}
		}
	}
}

func (a *access) shared(w *warp, lanes mask) {
	bytes := a.bytes()
	w.counters.shared(w, lanes, a.address, bytes)
	for lane := range lanes.all {
		words := w.sharedWords(a.of(w, lane), bytes)
		for i, slot := range a.registers {
			if a.store {
				w.storeShared(&words[i], lane, uint32(w.registers[slot][lane]))
			} else {
				w.registers[slot][lane] = a.element.extend(uint64(w.loadShared(&words[i], lane)))
			}
		}
	}
}

func (d *decoder) decodeAsync(opcode string) bool {
	var each func(w *warp, lane int)
	switch opcode {
	case "cp.async.ca.shared.global", "cp.async.cg.shared.global":
		d.decodeCopy(strings.Contains(opcode, ".cg."))
		return true
	case "cp.async.commit_group":
		each = func(w *warp, lane int) { w.copies[lane].commit() }
	case "cp.async.wait_group":
		d.expect(1)
		newest := int(d.constants[d.slot(d.operands[0])])
		each = func(w *warp, lane int) { w.completeCopies(lane, newest) }
	case "cp.async.wait_all":
		each = func(w *warp, lane int) { w.copies[lane].commit(); w.completeCopies(lane, 0) }
	default:
		return false
	}
	d.run = func(w *warp, lanes mask) {
		for lane := range lanes.all {
			each(w, lane)
		}
	}
	return true
}

// decodeCopy takes a destination, a source, a size, and maybe how much of that
// to read, or a predicate that says to read nothing. The rest is zeros.
func (d *decoder) decodeCopy(only16 bool) {
	if len(d.operands) == 3 {
		d.operands = append(d.operands, d.operands[2])
	}
	d.expect(4)
	to, from, size, present := d.address(d.operands[0]), d.address(d.operands[1]), int(d.constants[d.slot(d.operands[2])]), d.slot(d.operands[3])
	if size != 16 && (only16 || size != 4 && size != 8) {
		d.fail("cannot copy %d bytes", size)
	}
	isPredicate := d.predicates[present]
	d.run = func(w *warp, lanes mask) {
		var reading mask
		for lane := range lanes.all {
			var data [16]byte
			n := int(uint32(w.registers[present][lane]))
			if isPredicate {
				n = choose(n == 0, size, 0)
			} else if n > size {
				panic(fault("out of bounds: a copy of %d bytes reads %d", size, n))
			}
			// Even a copy that reads nothing must have a sound address here, since the ISA does not excuse it.
			copy(data[:], w.memory.access(from.of(w, lane), n, size, false))
			reading |= mask(min(n, 1)) << lane
			words, copies := w.sharedWords(to.of(w, lane), size), &w.copies[lane]
			for i := range words {
				w.storeShared(&words[i], lane, binary.LittleEndian.Uint32(data[4*i:]))
				words[i].inFlight, copies.words, copies.loose = true, append(copies.words, &words[i]), copies.loose+1
			}
		}
		w.counters.global(w, reading, from, size)
		w.counters.shared(w, lanes, to, size)
	}
}
