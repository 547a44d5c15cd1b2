package text_test

import (
	"fmt"
	"testing"

	"github.com/valence-ml/valence/text"
)

func TestStripLabel(t *testing.T) {
	for _, c := range []struct{ given, message, want string }{
		{"", "Nice day:) really :-D 😊", "positive: Nice day really"},
		{"", "ugh :'( =( D: 💔 </3 T_T ):", "negative: ugh"},
		{"", "yes 👍🏿 ❤️ (: <3 ^_^ :P 🐣", "positive: yes :P 🐣"},
		{"", "up :) and down :(", "mixed: up and down"},
		{"", "no sign\there (really): :o", "unlabelled: no sign here (really): :o"},
		{"", "@ada :) http://t.co/x", "unlabelled: @ada http://t.co/x"},
		{"negative", "came labelled :(", "negative: came labelled"},
		{"negative", "stripped already", "negative: stripped already"},
		{"negative", "contradicted :)", "mixed: contradicted"},
		{"😍", "an emoji for a label", "positive: an emoji for a label"},
		{"📷", "not a polarity", "unlabelled: not a polarity"},
		{"surprise", "nor this :)", "positive: nor this"},
		{"neutral", "said to be neither :)", "unlabelled: said to be neither :)"},
	} {
		var tokens text.Tokens
		text.Tokenizer{}.Scan(&tokens, c.message)
		polarity := tokens.StripLabel(c.given)
		if got := fmt.Sprintf("%v: %s", polarity, tokens.AppendRaw(nil)); got != c.want {
			t.Errorf("%q, %q\n got %q\nwant %q", c.given, c.message, got, c.want)
		}
	}
}
