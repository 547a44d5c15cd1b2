package features

import (
	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/internal/simd"
)

// A keyIndex numbers hashes in the order that they are added. They are random
// already, so it is several times as fast as a map.
type keyIndex struct {
	keys  []uint64
	slots []keySlot // at most half full
}

type keySlot struct {
	key uint64
	id  int32 // plus one
}

func (x *keyIndex) home(key uint64) int { return int(key>>33) & (len(x.slots) - 1) }

func (x *keyIndex) slot(key uint64) *keySlot {
	for i := x.home(key); ; i++ {
		if s := &x.slots[i&(len(x.slots)-1)]; s.id == 0 || s.key == key {
			return s
		}
	}
}

// find returns -1 for a key that was never added.
func (x *keyIndex) find(key uint64) int32 {
	if len(x.slots) == 0 {
		return -1
	}
	return x.slot(key).id - 1
}

func (x *keyIndex) add(key uint64) int32 {
	if 2*len(x.keys) >= len(x.slots) {
		x.slots = memory.Aligned[keySlot](max(2*len(x.slots), 1024))
		for id, key := range x.keys {
			*x.slot(key) = keySlot{key, int32(id + 1)}
		}
	}
	s := x.slot(key)
	if s.id == 0 {
		x.keys = append(x.keys, key)
		*s = keySlot{key, int32(len(x.keys))}
	}
	return s.id - 1
}

// appendIDs adds keys, and appends their ids plus an offset.
func (x *keyIndex) appendIDs(ids []int32, keys []uint64, offset int32) []int32 {
	const ahead = 16
	for i, key := range keys {
		if i+ahead < len(keys) && len(x.slots) > 0 {
			simd.PrefetchElement(&x.slots[x.home(keys[i+ahead])])
		}
		ids = append(ids, offset+x.add(key))
	}
	return ids
}

// A repeatFilter tells the keys that have been seen twice, and wrongly a few that
// have been seen once, in two bits for each of its cells. Nine in ten n-grams occur
// only once, and this spares them a place in the index.
type repeatFilter []uint64

func newRepeatFilter(keys int) repeatFilter { return memory.Aligned[uint64](keys/2 + 1) }

// cells gives the word that holds a key's two cells, and their bits for "seen once". The next bits up are for "twice".
func (f repeatFilter) cells(key uint64) (word *uint64, once uint64) {
	return &f[key>>32*uint64(len(f))>>32], 1<<(key>>20&31*2) | 1<<(key>>25&31*2)
}

func (f repeatFilter) see(key uint64) {
	word, once := f.cells(key)
	*word |= once | (*word&once)<<1
}

// repeated removes the other keys. It does not branch on the filter, so that its cache misses overlap.
func (f repeatFilter) repeated(keys []uint64) []uint64 {
	kept := 0
	for _, key := range keys {
		word, once := f.cells(key)
		missing := once &^ (*word >> 1)
		keys[kept] = key
		kept += int((missing - 1) >> 63)
	}
	return keys[:kept]
}
