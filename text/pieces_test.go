package text_test

import (
	"strings"
	"testing"

	"github.com/valence-ml/valence/text"
)

func TestUnknownWordsAreSplit(t *testing.T) {
	words := text.NewVocabulary(strings.Fields("<unk> a s not fun funny ny best day ever #known")...)
	for message, want := range map[string]string{
		"#NotFunny #known":      "not funny #known",
		"#a_best_day #bestxyz":  "a best day #bestxyz",
		"day's best-ever nots":  "day s best ever nots",
		"bestday bestdayever #": "best day bestdayever #",
	} {
		var tokens text.Tokens
		text.Tokenizer{}.Scan(&tokens, message)
		tokens.SplitUnknown(words)
		var got []string
		for i := range tokens.Len() {
			got = append(got, string(tokens.Text(i)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}
