package lexicon

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/valence-ml/valence/text"
)

// Spellings resolves an elongated word through the first lexicon that can, to its shortest word there.
func Spellings(lexicons []*Lexicon) *text.Spellings {
	var words []string
	for _, l := range lexicons {
		first := len(words)
		for id := range int32(l.Terms.Len()) {
			if term := l.Terms.Word(id); !strings.ContainsFunc(term, func(r rune) bool { return !unicode.IsLetter(r) }) {
				words = append(words, term)
			}
		}
		slices.SortStableFunc(words[first:], func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	}
	return text.NewSpellings(words)
}
