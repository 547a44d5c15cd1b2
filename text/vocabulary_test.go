package text_test

import (
	"fmt"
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
