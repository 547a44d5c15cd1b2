package train

import (
	"bytes"
	"regexp"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
)

// identifying matches what may be an address, a user's name or a number of someone's.
var identifying = regexp.MustCompile(`(\d\D?){4}\d|\w\w[@/_]\w|\w[@/_]\w\w|\w\w\.[a-z]{2}|^[@_]\w\w|\w\w_$|^http`)

// vocabulary is the unknown word, the words that have vectors, and any others that are common in the training data.
func (r *run) vocabulary(withVectors *text.Vocabulary) *text.Vocabulary {
	words, ignored := text.NewVocabulary(valence.UnknownWord), text.NewVocabulary(r.Network.Ignore...)
	words.Grow(withVectors.Len())
	admit := func(word []byte) {
		_, isIgnored := ignored.Lookup(bytes.TrimSuffix(bytes.TrimPrefix(word, []byte("#")), []byte("'s")))
		full := r.Network.MaxWords > 0 && words.Len() >= r.Network.MaxWords
		if !isIgnored && !full && (!r.Network.Anonymous || !identifying.Match(word)) {
			words.Add(word)
		}
	}
	for id := range int32(withVectors.Len()) {
		if word := withVectors.Bytes(id); !bytes.ContainsAny(word, " \n") { // no token has either
			admit(word)
		}
	}
	var seen text.Vocabulary
	var counts []int64
	count := func(word []byte, n int64) {
		id := seen.Add(word)
		if int(id) == len(counts) {
			counts = append(counts, 0)
		}
		if least := int64(r.Network.MinCount); counts[id] < least && counts[id]+n >= least {
			admit(word)
		}
		counts[id] += n
	}
	for id := 0; r.weak != nil && id < len(r.weak.Counts); id++ {
		count(r.weak.Words.Bytes(int32(id)), r.weak.Counts[id])
	}
	var tokens text.Tokens
	for _, message := range r.train.Texts {
		r.Tokenizer.Scan(&tokens, message)
		for i := range tokens.Len() {
			count(tokens.Text(i), 1)
		}
	}
	return words
}

// withIgnored gives some words the unknown word's embedding. Left out, they could be split into pieces that are known.
func withIgnored(n valence.Network, ignored []string) (valence.Network, error) {
	if !n.Pieces || len(ignored) == 0 {
		return n, nil
	}
	table, err := tensor.Read[float32](n.Weights[0])
	for _, word := range ignored {
		if int(n.Words.Add([]byte(word))) == n.Spec.Words {
			table, n.Spec.Words = append(table, table[:n.Dimension]...), n.Spec.Words+1
		}
	}
	n.Weights[0].Free()
	n.Weights[0] = tensor.From(n.Weights[0].Device(), table, n.Spec.Words, n.Dimension)
	return n, err
}
