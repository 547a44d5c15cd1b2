package text

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence/internal/memory"
)

// A Vocabulary numbers words from 0, in the order that they are added. Its zero
// value is empty. It holds no pointer for each word, so millions of them cost the
// garbage collector nothing. Goroutines may share one that is not being changed.
type Vocabulary struct {
	text  []byte
	ends  []int
	slots []slot // open addressing, at most half full
	// marks has two bits set for each word's hash. It is small enough to stay in cache, and turns away most other words.
	marks []uint64
}

// A slot holds a short word itself, so that finding one costs a single cache miss.
type slot struct {
	key
	id int32 // plus one
}

// A key is a word's bytes and length, or the hash of one that is longer than longestInKey.
type key struct{ head, middle, tail uint32 }

const (
	longestInKey = 11
	hashed       = math.MaxUint32 // the tail of a longer word
)

var (
	hashSeed = maphash.MakeSeed()
	keySeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// keyOf reads pieces that may overlap, but that cover the word.
func keyOf(word []byte) key {
	n, order := len(word), binary.LittleEndian
	switch length := uint32(n) << 24; {
	case n > longestInKey:
		hash := maphash.Bytes(hashSeed, word)
		return key{uint32(hash), uint32(hash >> 32), hashed}
	case n >= 4:
		return key{order.Uint32(word), order.Uint32(word[min(4, n-4):]), order.Uint32(word[n-4:])>>8 | length}
	case n > 0:
		return key{uint32(word[0]), uint32(word[n/2]), uint32(word[n-1]) | length}
	}
	return key{}
}

func (k key) hash() int {
	high, low := bits.Mul64((uint64(k.middle)<<32|uint64(k.head))^keySeeds[0], uint64(k.tail)^keySeeds[1])
	high, low = bits.Mul64(high, low)
	return int(high ^ low)
}

// NewVocabulary numbers the given words, passing over any repeats.
func NewVocabulary(words ...string) *Vocabulary {
	v := new(Vocabulary)
	for _, word := range words {
		v.Add([]byte(word))
	}
	return v
}

// Len is the number of words.
func (v *Vocabulary) Len() int { return len(v.ends) }

// Word returns the word with the given id.
func (v *Vocabulary) Word(id int32) string { return string(v.Bytes(id)) }

// Bytes is Word without the copy. The result must not be changed.
func (v *Vocabulary) Bytes(id int32) []byte {
	start := 0
	if id > 0 {
		start = v.ends[id-1]
	}
	return v.text[start:v.ends[id]:v.ends[id]]
}

// Lookup returns a word's id, or 0 and false.
func (v *Vocabulary) Lookup(word []byte) (id int32, found bool) {
	if len(v.slots) == 0 {
		return 0, false
	}
	k := keyOf(word)
	if marks, own := v.mark(k); *marks&own != own {
		return 0, false
	}
	s := v.find(word, k)
	return max(s.id-1, 0), s.id > 0
}

// Add returns a word's id, which is the next one if the word is new.
func (v *Vocabulary) Add(word []byte) int32 {
	if 2*len(v.ends) >= len(v.slots) {
		v.Grow(1)
	}
	k := keyOf(word)
	s := v.find(word, k)
	if s.id == 0 {
		v.text = append(v.text, word...)
		v.ends = append(v.ends, len(v.text))
		v.place(s, slot{k, int32(len(v.ends))})
	}
	return s.id - 1
}

// Grow makes room for so many more words.
func (v *Vocabulary) Grow(words int) {
	size := max(len(v.slots), 16)
	for size < 2*(len(v.ends)+words) {
		size *= 2
	}
	if size == len(v.slots) {
		return
	}
	old := v.slots
	v.slots, v.ends = memory.Aligned[slot](size), slices.Grow(v.ends, words)
	v.marks = make([]uint64, size/16)
	clear(v.slots) // a fresh page that is read before it is written faults twice, and interrupts every core
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		i := s.hash() & (size - 1)
		for v.slots[i].id != 0 {
			i = (i + 1) & (size - 1)
		}
		v.place(&v.slots[i], s)
	}
}

// Reset empties the vocabulary and keeps its memory.
func (v *Vocabulary) Reset() {
	v.text, v.ends = v.text[:0], v.ends[:0]
	clear(v.slots)
	clear(v.marks)
}

func (v *Vocabulary) mark(k key) (marks *uint64, own uint64) {
	hash := uint64(k.hash())
	return &v.marks[hash>>6&uint64(len(v.marks)-1)], 1<<(hash&63) | 1<<(hash>>58)
}

func (v *Vocabulary) place(empty *slot, s slot) {
	marks, own := v.mark(s.key)
	*empty, *marks = s, *marks|own
}

func (v *Vocabulary) find(word []byte, k key) *slot {
	for i := k.hash(); ; i++ {
		s := &v.slots[i&(len(v.slots)-1)]
		if s.id == 0 || s.key == k && (k.tail != hashed || bytes.Equal(v.Bytes(s.id-1), word)) {
			return s
		}
	}
}

// Encode appends the id of each token to ids. A word that is not there gets 0,
// which a model's vocabulary keeps for the unknown word.
func (v *Vocabulary) Encode(ids []int32, tokens *Tokens) []int32 {
	if len(v.slots) == 0 {
		return append(ids, make([]int32, tokens.Len())...)
	}
	var keys [32]key
	var homes [len(keys)]slot
	for first := 0; first < tokens.Len(); first += len(keys) {
		n := min(len(keys), tokens.Len()-first)
		for i := range n {
			keys[i] = keyOf(tokens.Text(first + i))
		}
		for i, k := range keys[:n] { // nothing here waits for a slot, so their cache misses overlap
			homes[i] = v.slots[k.hash()&(len(v.slots)-1)]
		}
		for i, k := range keys[:n] {
			s := &homes[i]
			if s.key != k || k.tail == hashed {
				s = v.find(tokens.Text(first+i), k)
			}
			ids = append(ids, max(s.id-1, 0))
		}
	}
	return ids
}
