package train

import (
	"encoding/binary"
	"fmt"
	"hash"
	"math"
	"slices"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/corpus"
)

// examples is a phase's training data, as ids.
type examples interface {
	// size is the number of examples in an epoch.
	size() int
	// at appends an example of an epoch to ids. Goroutines may call it at once.
	at(ids []int32, epoch, i int) (_ []int32, label int32)
	// digest writes all that decides the examples.
	digest(hash.Hash)
}

func digestMessage(h hash.Hash, ids []int32, label int32) {
	h.Write(kernels.Bytes(ids))
	h.Write(binary.LittleEndian.AppendUint32(nil, ^uint32(label)))
}

type labelledExamples struct {
	ids    [][]int32
	labels []int32
}

func encodeSet(s *Set, labels []string, tokenizer text.Tokenizer, words *text.Vocabulary) *labelledExamples {
	e := new(labelledExamples)
	var tokens text.Tokens
	for i, message := range s.Texts {
		tokenizer.Scan(&tokens, message)
		label, _ := slices.BinarySearch(labels, s.Labels[i])
		e.ids, e.labels = append(e.ids, words.Encode(make([]int32, 0, tokens.Len()), &tokens)), append(e.labels, int32(label))
	}
	return e
}

func (e *labelledExamples) size() int { return len(e.ids) }

func (e *labelledExamples) at(ids []int32, _, i int) ([]int32, int32) {
	return append(ids, e.ids[i]...), e.labels[i]
}

func (e *labelledExamples) digest(h hash.Hash) {
	for i, ids := range e.ids {
		digestMessage(h, ids, e.labels[i])
	}
}

// classWeights is frequency^-power for each class.
func (e *labelledExamples) classWeights(classes int, power float64) []float64 {
	weights := make([]float64, classes)
	for _, label := range e.labels {
		weights[label]++
	}
	for class, count := range weights {
		weights[class] = math.Pow(count, -power)
	}
	return weights
}

// distantExamples has as many messages of each polarity.
type distantExamples struct {
	corpus     *corpus.Corpus
	renumbered []int32 // the network's id for each of the corpus's
	each       int
	limited    bool
	seed       uint64
}

func checkDistant(c *corpus.Corpus) error {
	if negative, positive := c.Parts[0].Len(), c.Parts[1].Len(); min(negative, positive) == 0 {
		return fmt.Errorf("the distant files have %d negative and %d positive messages, and training needs both; "+
			"a message needs an emoticon such as :) or :(, or one of those two labels (--labels renames others)", negative, positive)
	}
	return nil
}

// distantEach is how many messages of each polarity an epoch takes.
func distantEach(c *corpus.Corpus, limit int) int {
	each := min(c.Parts[0].Len(), c.Parts[1].Len())
	if limit > 0 {
		return min(each, max(limit/2, 1))
	}
	return each
}

func newDistantExamples(c *corpus.Corpus, words *text.Vocabulary, limit int, seed uint64) *distantExamples {
	e := &distantExamples{corpus: c, each: distantEach(c, limit), seed: seed}
	e.limited = e.each < distantEach(c, 0)
	for id := range int32(c.Words.Len()) {
		known, _ := words.Lookup(c.Words.Bytes(id))
		e.renumbered = append(e.renumbered, known)
	}
	return e
}

func (e *distantExamples) size() int { return 2 * e.each }

// at draws anew from the larger class at each epoch, unless the user has limited the data.
func (e *distantExamples) at(ids []int32, epoch, i int) ([]int32, int32) {
	if e.limited {
		epoch = 0
	}
	label := i % 2
	store := e.corpus.Parts[label]
	return e.message(ids, store, newPermutation(store.Len(), e.seed, uint64(epoch), uint64(label)).at(i/2)), int32(label)
}

// mostDistantTokens keeps a stray line of a whole book from exhausting memory.
const mostDistantTokens = 10_000

func (e *distantExamples) message(ids []int32, store *corpus.Store, i int) []int32 {
	stored := store.Message(i)
	for _, id := range stored[:min(len(stored), mostDistantTokens)] {
		ids = append(ids, e.renumbered[id])
	}
	return ids
}

func (e *distantExamples) digest(h hash.Hash) {
	var ids []int32
	for label, store := range e.corpus.Parts {
		for i := range store.Len() {
			ids = e.message(ids[:0], store, i)
			digestMessage(h, ids, int32(label))
		}
	}
}
