package features

import (
	"cmp"
	"math/bits"
	"unicode/utf8"

	"github.com/valence-ml/valence/kernels"
)

// Stored models know their features by these hashes, so they can never change.

func hashOf[T string | []byte](seed uint64, s T) uint64 {
	for i := range len(s) {
		seed = (seed ^ uint64(s[i])) * 0x100000001b3 // FNV-1a
	}
	return kernels.Scramble(seed)
}

// then extends a sequence's hash by one element's.
func then(hash, next uint64) uint64 { return (bits.RotateLeft64(hash, 29) ^ next) * 0x9e3779b97f4a7c15 }

const (
	wordSeed = iota + 1
	tagSeed
	characterSeed
	openPlace

	longest = 6
)

// findKeys lists the features of the five groups that are present or not.
func (s *scanner) findKeys() {
	n := s.tokens.Len()
	s.keys = s.keys[:0]
	words := make([]uint64, n)
	for i := range words {
		words[i] = hashOf(wordSeed, s.tokens.Text(i))
	}
	if s.uses(Words) {
		s.keys = append(s.keys, words...)
	}
	if s.uses(WordNGrams) {
		s.addRuns(wordSeed, words, 2, s.LongestWords)
	}
	if s.uses(SkipGrams) {
		s.addSkipGrams(words)
	}
	if s.uses(CharNGrams) {
		s.addRuns(characterSeed, s.characters(), 3, s.LongestCharacters)
	}
	if s.uses(POSNGrams) {
		tags := make([]uint64, n)
		for i := range tags {
			tags[i] = hashOf(tagSeed, s.tags[i])
		}
		for first := range n {
			end := min(first+longest, n)
			s.addTagged(tagSeed, words[first:end], tags[first:end], 0, 0)
		}
	}
}

func (s *scanner) addRuns(seed uint64, elements []uint64, shortest int, limit uint8) {
	for first := range elements {
		hash := seed
		for i, element := range elements[first:min(first+cmp.Or(int(limit), longest), len(elements))] {
			if hash = then(hash, element); i+1 >= shortest {
				s.keys = append(s.keys, hash)
			}
		}
	}
}

func (s *scanner) addSkipGrams(words []uint64) {
	for first := range words {
		run, before := words[first:min(first+longest, len(words))], uint64(wordSeed)
		for open := 1; open < len(run)-1; open++ {
			before = then(before, run[open-1])
			hash := then(before, openPlace)
			for _, word := range run[open+1:] {
				hash = then(hash, word)
				s.keys = append(s.keys, hash)
			}
		}
	}
}

// characters are those of the tokens, without marks, with a space round each.
func (s *scanner) characters() []uint64 {
	all := append(make([]uint64, 0, 8*s.tokens.Len()), ' ')
	for i := range s.tokens.Len() {
		for token, _ := s.plain(i); len(token) > 0; {
			r, size := utf8.DecodeRune(token)
			all, token = append(all, uint64(r)), token[size:]
		}
		all = append(all, ' ')
	}
	return all
}

// addTagged extends a pattern of some length, with so many words in it, by the next word and by its tag.
func (s *scanner) addTagged(hash uint64, words, tags []uint64, length, kept int) {
	// A pattern of words alone is in the group of word n-grams.
	if length >= 3 && kept >= 2 && kept < length {
		s.keys = append(s.keys, hash)
	}
	if length == len(words) {
		return
	}
	if kept < 3 {
		s.addTagged(then(hash, words[length]), words, tags, length+1, kept+1)
	}
	s.addTagged(then(hash, tags[length]), words, tags, length+1, kept)
}
