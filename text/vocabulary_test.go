package text_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/text"
)

func TestVocabularyNumbersWordsInOrder(t *testing.T) {
	var v text.Vocabulary
	if _, found := v.Lookup([]byte("0")); found {
		t.Error("an empty vocabulary has a word")
	}
	for range 2 {
		for i := range int32(5000) {
			if id := v.Add(fmt.Append(nil, i)); id != i || v.Word(id) != fmt.Sprint(i) {
				t.Fatalf("word %d got id %d", i, id)
			}
		}
	}
	if id, found := v.Lookup([]byte("4321")); !found || id != 4321 || v.Len() != 5000 {
		t.Errorf("got %d, %v among %d", id, found, v.Len())
	}
	v.Reset()
	if id, found := v.Lookup([]byte("4321")); found || id != 0 {
		t.Errorf("after Reset, got %d, %v", id, found)
	}
}

// A slot holds only pieces of a word, so these differ in each byte and in each length.
func TestVocabularyTellsLikeWordsApart(t *testing.T) {
	words := []string{""}
	for length := 1; length < 20; length++ {
		words = append(words, strings.Repeat("a", length), strings.Repeat("\x00", length))
		for i := range length {
			words = append(words, strings.Repeat("a", i)+"b"+strings.Repeat("a", length-1-i))
		}
	}
	v := text.NewVocabulary(words...)
	if v.Len() != len(words) {
		t.Fatalf("%d words became %d", len(words), v.Len())
	}
	var tokens text.Tokens
	text.Tokenizer{}.Scan(&tokens, strings.Join(words, " ")+" unknown")
	ids := v.Encode(nil, &tokens)
	for i, id := range ids {
		if want := max(slices.Index(words, string(tokens.Text(i))), 0); int(id) != want || len(ids) != tokens.Len() {
			t.Errorf("%q is word %d, want %d", tokens.Text(i), id, want)
		}
	}
}
