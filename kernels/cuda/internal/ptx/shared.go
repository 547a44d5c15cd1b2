package ptx

// sharedMemory finds races with a clock that ticks at each barrier. Two accesses
// to a word, one of them a store, race unless they are by one thread, or a barrier
// of the block or of their common warp lies between them.
type sharedMemory struct {
	words            []sharedWord
	clock, barrierAt uint32
}

type sharedWord struct {
	value          uint32
	writer, reader stamp
	inFlight       bool // cp.async has been issued, but not waited for
}

// A stamp is who last used a word, and when. The time 0 is never.
type stamp struct {
	time       uint32
	warp, lane int8 // several if -1
}

func (s *sharedMemory) reset() {
	clear(s.words)
	s.clock, s.barrierAt = 1, 1
}

func (s *sharedMemory) barrier() {
	s.clock++
	s.barrierAt = s.clock
}

func (w *warp) synchronise(mask) {
	w.shared.clock++
	w.syncedAt = w.shared.clock
}

// concurrent reports whether nothing orders an earlier access before one by this lane.
func (w *warp) concurrent(earlier stamp, lane int) bool {
	return earlier.time >= w.shared.barrierAt &&
		(int(earlier.warp) != w.number || int(earlier.lane) != lane && earlier.time >= w.syncedAt)
}

func (w *warp) stamp(lane int) stamp { return stamp{w.shared.clock, int8(w.number), int8(lane)} }

func (w *warp) sharedWords(address uint64, bytes int) []sharedWord {
	offset := int(uint32(address)) - sharedBase
	if offset < 0 || offset+bytes > 4*len(w.shared.words) {
		panic(fault("out of bounds: %d bytes of shared memory at %d", bytes, offset))
	}
	if offset&(bytes-1) != 0 {
		panic(fault("misaligned: %d bytes of shared memory at %d", bytes, offset))
	}
	return w.shared.words[offset/4:][:bytes/4]
}

func (w *warp) loadShared(word *sharedWord, lane int) uint32 {
	switch {
	case word.inFlight:
		panic(fault("race in shared memory: a load before its cp.async was waited for"))
	case word.writer.time == 0:
		panic(fault("read of unwritten shared memory"))
	case w.concurrent(word.writer, lane):
		panic(fault("race in shared memory: a load after another thread's store, with no barrier between"))
	case w.concurrent(word.reader, lane):
		word.reader = stamp{w.shared.clock, choose(int(word.reader.warp) == w.number, word.reader.warp, -1), -1}
	default:
		word.reader = w.stamp(lane)
	}
	return word.value
}

func (w *warp) storeShared(word *sharedWord, lane int, value uint32) {
	if word.inFlight || w.concurrent(word.writer, lane) || w.concurrent(word.reader, lane) {
		panic(fault("race in shared memory: a store after another access, with no barrier between"))
	}
	word.value, word.writer = value, w.stamp(lane)
}

// asyncCopies are the shared words that one thread's cp.async has yet to complete.
type asyncCopies struct {
	words  []*sharedWord
	groups []int // how many of them each committed group has
	loose  int   // and how many are not committed
}

func (c *asyncCopies) reset() { c.words, c.groups, c.loose = c.words[:0], c.groups[:0], 0 }

func (c *asyncCopies) commit() { c.groups, c.loose = append(c.groups, c.loose), 0 }

// completeCopies waits for all but the newest groups. That shows their data to
// this thread alone: others still need a barrier.
func (w *warp) completeCopies(lane, newest int) {
	c := &w.copies[lane]
	for len(c.groups) > newest {
		for _, word := range c.words[:c.groups[0]] {
			word.inFlight, word.writer = false, w.stamp(lane)
		}
		c.words, c.groups = append(c.words[:0], c.words[c.groups[0]:]...), append(c.groups[:0], c.groups[1:]...)
	}
}
