package lexicon_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/lexicon"
)

func of(score float32, terms ...string) *lexicon.Lexicon {
	l := &lexicon.Lexicon{Terms: *text.NewVocabulary(terms...)}
	for range terms {
		l.Scores = append(l.Scores, score)
	}
	return l
}

func TestChannels(t *testing.T) {
	channels, words := lexicon.NewChannels([]*lexicon.Lexicon{of(3, "good", "not bad"), of(-1, "bad")}), bytes.Fields([]byte("not bad . good"))
	got := channels.Append(nil, len(words), func(i int) []byte { return words[i] })
	if want := "[0 0 0 0 0 1 -1 1 0 0 0 0 1 0 0 0]"; fmt.Sprint(got) != want || len(channels.Append(nil, 0, nil)) != 4 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThePostersNormalisation(t *testing.T) {
	spellings := lexicon.Spellings([]*lexicon.Lexicon{of(1, "cool", "good", "sooo", "so"), of(1, "col", "god", "hot", "ted")})
	got := text.Tokenizer{Spellings: spellings, MergeMarks: true}.Tokenize("Cooolll goood sooooo hooot teeedd hoot !?!? !! ?")
	if want := "cool good so hot teeedd hoot [!?] [!] ?"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
