package ptx

import (
	"fmt"
	"math/bits"
)

const warpSize = 32

// A mask is a set of a warp's lanes.
type mask uint32

const wholeWarp = ^mask(0)

func (m mask) all(yield func(lane int) bool) {
	for ; m != 0 && yield(bits.TrailingZeros32(uint32(m))&(warpSize-1)); m &= m - 1 { //nolint:revive // the condition does the work
	}
}

// A Fault is a kernel's mistake.
type Fault struct {
	Kernel      string
	Block       [2]int
	Warp        int
	Line        int
	Instruction string
	Cause       string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("%s: %s, in warp %d of block %v, at line %d: %s", f.Kernel, f.Cause, f.Warp, f.Block, f.Line, f.Instruction)
}

// fault is for a panic, which Launch recovers.
func fault(format string, arguments ...any) *Fault {
	return &Fault{Cause: fmt.Sprintf(format, arguments...)}
}

// A Launch is one run of a kernel.
type Launch struct {
	Grid      [2]int
	Threads   int
	Arguments []uint64
	Counters  *Counters // optional
}

type block struct {
	*Kernel
	memory   *Memory
	counters *Counters
	index    [2]int
	warps    []*warp
	shared   sharedMemory
	current  *warp
}

// A warp's lanes run in groups, each at its own place in the code. The group that
// is furthest behind goes first, so groups tend to meet again, and then merge.
type warp struct {
	*block
	number    int
	registers [][warpSize]uint64
	groups    []group
	present   mask // the lanes that are threads of the block
	at        *instruction
	copies    [warpSize]asyncCopies
	syncedAt  uint32
}

type group struct {
	pc      int
	lanes   mask
	waiting bool
}

// Launch runs a kernel's blocks one after another. Its error is a [*Fault] if the kernel is to blame.
func (m *Memory) Launch(k *Kernel, l Launch) (err error) {
	if l.Threads < 1 || l.Threads > k.maxThreads || len(l.Arguments) != len(k.parameters) || min(l.Grid[0], l.Grid[1]) < 1 || l.Grid[1] > 65535 {
		return fmt.Errorf("%s: cannot launch %v blocks of %d threads with %d arguments", k.Name, l.Grid, l.Threads, len(l.Arguments))
	}
	b := m.blockFor(k, l.Threads)
	b.counters, m.launchStart = l.Counters, m.blocksRun+1
	defer func() {
		if cause := recover(); cause != nil {
			f, ok := cause.(*Fault)
			if !ok {
				panic(cause)
			}
			f.Kernel, f.Block, f.Warp, f.Line, f.Instruction = k.Name, b.index, b.current.number, b.current.at.line, b.current.at.text
			err = f
		}
	}()
	for i := range l.Grid[0] * l.Grid[1] {
		b.index = [2]int{i % l.Grid[0], i / l.Grid[0]}
		m.blocksRun++
		b.start(l)
		b.run()
	}
	return nil
}

// blockFor reuses registers from launch to launch. Their old values are as good as a GPU's garbage.
func (m *Memory) blockFor(k *Kernel, threads int) *block {
	b := m.blocks[k]
	if b == nil {
		b = &block{Kernel: k, memory: m, shared: sharedMemory{words: make([]sharedWord, k.SharedBytes/4)}}
		m.blocks[k] = b
	}
	for len(b.warps)*warpSize < threads {
		w := &warp{block: b, number: len(b.warps), registers: make([][warpSize]uint64, len(k.slots))}
		for slot, value := range k.constants {
			w.fill(slot, value)
		}
		b.warps = append(b.warps, w)
	}
	b.warps = b.warps[:(threads+warpSize-1)/warpSize]
	return b
}

func (w *warp) fill(slot int, value uint64) {
	for lane := range warpSize {
		w.registers[slot][lane] = value
	}
}

func (b *block) start(l Launch) {
	b.shared.reset()
	for _, w := range b.warps {
		w.present = wholeWarp >> max((w.number+1)*warpSize-l.Threads, 0)
		w.groups, w.syncedAt = append(w.groups[:0], group{lanes: w.present}), 0
		for lane := range warpSize {
			for slot, value := range [...]int{w.number*warpSize + lane, l.Threads, b.index[0], b.index[1], l.Grid[0], l.Grid[1], lane} {
				w.registers[slot][lane] = uint64(value)
			}
			w.copies[lane].reset()
		}
		for i, name := range b.parameters {
			w.fill(b.slots[name], l.Arguments[i])
		}
	}
}

// run takes each warp in turn as far as the next barrier.
func (b *block) run() {
	for {
		var waiting *warp
		for _, b.current = range b.warps {
			if b.current.run(); len(b.current.groups) > 0 {
				waiting = b.current
			}
		}
		if waiting == nil {
			return
		}
		barrier := waiting.groups[0].pc
		for _, b.current = range b.warps {
			if w := b.current; len(w.groups) != 1 || w.groups[0] != (group{barrier, w.present, true}) || b.code[barrier].flow != blockBarrier {
				w.at = &b.code[barrier]
				panic(fault("divergent barrier: some threads wait here for others that have exited or wait elsewhere"))
			}
			b.current.groups[0] = group{pc: barrier + 1, lanes: b.current.present}
		}
		b.shared.barrier()
	}
}

// run returns when every group has exited or waits.
func (w *warp) run() {
	for {
		next := -1
		for i, g := range w.groups {
			if !g.waiting && (next < 0 || g.pc < w.groups[next].pc) {
				next = i
			}
		}
		if next < 0 {
			return
		}
		g := w.groups[next]
		w.groups[next] = w.groups[len(w.groups)-1]
		w.groups = w.groups[:len(w.groups)-1]
		w.advance(g)
	}
}

// advance runs a group until it branches, waits, or reaches another group.
func (w *warp) advance(g group) {
	meeting := len(w.code)
	for _, other := range w.groups {
		if other.pc > g.pc {
			meeting = min(meeting, other.pc)
		}
	}
	for ; g.pc != meeting; g.pc++ {
		w.at = &w.code[g.pc]
		active := w.guarded(g.lanes)
		if w.counters != nil {
			w.counters.Instructions++
		}
		switch w.at.flow {
		case straight:
			w.at.run(w, active)
			continue
		case warpWide:
			if active == 0 {
				continue
			} else if active == w.members(active) {
				w.at.run(w, active)
				continue
			}
			w.add(group{g.pc, active, true})
		case blockBarrier:
			w.add(group{g.pc, active, true})
		case branch:
			w.add(group{pc: w.at.branchTo, lanes: active})
		case exit:
		}
		w.add(group{pc: g.pc + 1, lanes: g.lanes &^ active})
		return
	}
	w.add(g)
}

func (w *warp) guarded(lanes mask) mask {
	if w.at.guard < 0 {
		return lanes
	}
	var set mask
	for lane, value := range &w.registers[w.at.guard] {
		set |= mask(value&1) << lane
	}
	return choose(w.at.negated, lanes&^set, lanes&set)
}

// members returns the lanes that must reach the current warp-wide instruction together.
func (w *warp) members(arrived mask) mask {
	if w.at.members < 0 {
		return w.present
	}
	return mask(w.registers[w.at.members][bits.TrailingZeros32(uint32(arrived))]) & w.present
}

// add merges g with any group at the same place. They try the instruction there again together.
func (w *warp) add(g group) {
	if g.lanes == 0 {
		return
	}
	for i := range w.groups {
		if other := &w.groups[i]; other.pc == g.pc {
			other.lanes, other.waiting = other.lanes|g.lanes, false
			return
		}
	}
	w.groups = append(w.groups, g)
}
