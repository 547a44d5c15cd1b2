package pos

import (
	"strings"
	"unicode"

	"github.com/valence-ml/valence/text"
)

// A word is what the features need to know of a token.
type word struct {
	normal, shape, sound, cluster string
	kind                          text.Kind
}

// describe puts an empty word, twice, at each end.
func describe(tokens []string, clusters Clusters) []word {
	words := make([]word, len(tokens)+4)
	var scanned text.Tokens
	for i, token := range tokens {
		w := &words[i+2]
		w.normal, w.shape = strings.ToLower(token), shapeOf(token)
		if (text.Tokenizer{MaxRepeat: 2}).Scan(&scanned, token); scanned.Len() == 1 {
			w.normal, w.kind = string(scanned.Text(0)), scanned.Kind(0)
		}
		w.sound, w.cluster = soundOf(w.normal), clusters.find(token, w)
	}
	return words
}

// shapeOf turns "McCoy's" into "XxXx'x".
func shapeOf(token string) string {
	return squeeze(token, func(r rune) rune {
		switch {
		case unicode.IsUpper(r):
			return 'X'
		case unicode.IsLetter(r):
			return 'x'
		case unicode.IsDigit(r):
			return '0'
		}
		return r
	})
}

// soundOf keeps the consonants, so that "thanks", "thnks" and "thankz" meet.
func soundOf(normal string) string {
	return squeeze(normal, func(r rune) rune {
		switch r {
		case 'a', 'e', 'i', 'o', 'u', 'y', '\'':
			return -1
		case 'z':
			return 's'
		case 'c', 'q':
			return 'k'
		}
		return r
	})
}

// squeeze maps each character, and drops repeats and those that map to -1.
func squeeze(s string, mapping func(rune) rune) string {
	previous := rune(-1)
	return strings.Map(func(r rune) rune {
		if r = mapping(r); r == previous || r < 0 {
			return -1
		}
		previous = r
		return r
	}, s)
}

// eachFeature passes the hash of each feature of token i. The built-in weights
// depend on every detail here: after a change, run "make tagger".
func eachFeature(words []word, i int, visit func(hash uint32)) {
	before2, before, w, after, after2 := &words[i], &words[i+1], &words[i+2], &words[i+3], &words[i+4]
	add := func(template byte, parts ...string) {
		hash := (2166136261 ^ uint32(template)) * 16777619 // FNV-1a
		for _, part := range parts {
			for k := range len(part) {
				hash = (hash ^ uint32(part[k])) * 16777619
			}
			hash *= 16777619
		}
		visit(hash)
	}
	add(0, string(rune('0'+w.kind)))
	add(1, w.normal)
	add(2, w.shape)
	add(3, w.sound)
	add(4, before.normal)
	add(5, after.normal)
	add(6, before.normal, w.normal)
	add(7, w.normal, after.normal)
	add(8, before.shape, w.shape)
	add(9, w.shape, after.shape)
	add(10, w.normal, w.shape)
	add(11, before2.shape, before.shape, w.shape)
	add(12, w.shape, after.shape, after2.shape)
	add(13, after.normal[max(len(after.normal)-2, 0):])
	for n := 1; n <= min(len(w.normal), 5); n++ {
		add(14, w.normal[:n])
		add(15, w.normal[len(w.normal)-n:])
	}
	for n := 2; n < len(w.cluster)+2; n += 2 {
		add(16, w.cluster[:min(n, len(w.cluster))])
	}
	for n := 4; n <= 12; n += 4 {
		for side, neighbour := range [...]*word{before, after} {
			if neighbour.cluster != "" {
				add(17+byte(side), neighbour.cluster[:min(n, len(neighbour.cluster))])
			}
		}
	}
}
