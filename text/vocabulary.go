package text

import (
	"bytes"
	"hash/maphash"
)

// A Vocabulary numbers words from 0, in the order that they are added. Its zero
// value is empty. It holds no pointer for each word, so millions of them cost the
// garbage collector nothing. Goroutines may share one that is not being changed.
type Vocabulary struct {
	text  []byte
	ends  []int
	slots []slot // open addressing, at most half full
}

type slot struct {
	hash uint32
	id   int32 // plus one
}

var hashSeed = maphash.MakeSeed()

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
	s, _ := v.find(word)
	return max(s.id-1, 0), s.id > 0
}

// Add returns a word's id, which is the next one if the word is new.
func (v *Vocabulary) Add(word []byte) int32 {
	if 2*len(v.ends) >= len(v.slots) {
		v.Grow(1)
	}
	s, hash := v.find(word)
	if s.id == 0 {
		v.text = append(v.text, word...)
		v.ends = append(v.ends, len(v.text))
		*s = slot{hash, int32(len(v.ends))}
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
	v.slots = make([]slot, size)
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		i := int(s.hash) & (size - 1)
		for v.slots[i].id != 0 {
			i = (i + 1) & (size - 1)
		}
		v.slots[i] = s
	}
}

// Reset empties the vocabulary and keeps its memory.
func (v *Vocabulary) Reset() {
	v.text, v.ends = v.text[:0], v.ends[:0]
	clear(v.slots)
}

func (v *Vocabulary) find(word []byte) (*slot, uint32) {
	hash := uint32(maphash.Bytes(hashSeed, word))
	for i := int(hash); ; i++ {
		s := &v.slots[i&(len(v.slots)-1)]
		if s.id == 0 || s.hash == hash && bytes.Equal(v.Bytes(s.id-1), word) {
			return s, hash
		}
	}
}

// Encode appends the id of each token to ids. A word that is not there gets 0,
// which a model's vocabulary keeps for the unknown word.
func (v *Vocabulary) Encode(ids []int32, tokens *Tokens) []int32 {
	for i := range tokens.Len() {
		id, _ := v.Lookup(tokens.Text(i))
		ids = append(ids, id)
	}
	return ids
}
