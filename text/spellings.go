package text

import (
	"bytes"
	"slices"
	"strings"
)

// Spellings resolve elongated words, as "cooolll" to "cool". Goroutines may share them.
type Spellings struct {
	words      []string
	bySkeleton map[string][]string
}

// NewSpellings takes words in order of preference. An elongated word becomes the
// first of them that shortening its runs of three or more letters can give.
func NewSpellings(words []string) *Spellings {
	s := &Spellings{bySkeleton: map[string][]string{}}
	for _, word := range words {
		if key := skeleton([]byte(word)); !slices.Contains(s.bySkeleton[key], word) {
			s.words, s.bySkeleton[key] = append(s.words, word), append(s.bySkeleton[key], word)
		}
	}
	return s
}

// Words returns what NewSpellings needs to make the same again.
func (s *Spellings) Words() []string { return slices.Clone(s.words) }

func skeleton(word []byte) string { return string(slices.Compact(bytes.Runes(word))) }

// resolve works in place.
func (s *Spellings) resolve(word []byte) []byte {
	for i := 2; i < len(word); i++ {
		if word[i] != word[i-1] || word[i] != word[i-2] || word[i] < 'A' {
			continue
		}
		for _, candidate := range s.bySkeleton[skeleton(word)] {
			if shortens(string(word), candidate) {
				return append(word[:0], candidate...)
			}
		}
		break
	}
	return word
}

// shortens takes two words of one skeleton.
func shortens(word, candidate string) bool {
	for _, letter := range skeleton([]byte(word)) {
		restOfWord, restOfCandidate := strings.TrimLeft(word, string(letter)), strings.TrimLeft(candidate, string(letter))
		run, wanted := len(word)-len(restOfWord), len(candidate)-len(restOfCandidate)
		if wanted > run || wanted < run && run < 3 {
			return false
		}
		word, candidate = restOfWord, restOfCandidate
	}
	return true
}
