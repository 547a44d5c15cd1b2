package train

import (
	"cmp"
	"hash"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/corpus"
)

// taggedExamples are a corpus's messages, each labelled by one of its frequent tags, such as emoji, and with those removed.
type taggedExamples struct {
	corpusReader
	labels   []string
	labelOf  []int32 // by the corpus's word id, or -1
	messages []taggedMessage
	keep     float64 // the share of messages that keep their tags
}

type taggedMessage struct{ index, label int32 }

// untagged is the label of a message without a tag. No token can be spelt so.
const untagged = "no tag"

// newTaggedExamples takes the most frequent emoticons and emoji as labels.
func newTaggedExamples(c *corpus.Corpus, network valence.Network, count int) *taggedExamples {
	e := &taggedExamples{corpusReader: newCorpusReader(c, network), labelOf: slices.Repeat([]int32{-1}, c.Words.Len())}
	var tags []int32
	var tokens text.Tokens
	for id := range int32(c.Words.Len()) {
		if (text.Tokenizer{}).Scan(&tokens, c.Words.Word(id)); tokens.Len() == 1 && (tokens.Kind(0) == text.Emoticon || tokens.Kind(0) == text.Emoji) {
			tags = append(tags, id)
		}
	}
	slices.SortStableFunc(tags, func(a, b int32) int { return cmp.Compare(c.Counts[b], c.Counts[a]) })
	for label, id := range tags[:min(count, len(tags))] {
		e.labels, e.labelOf[id] = append(e.labels, c.Words.Word(id)), int32(label)
	}
	return e
}

// draw picks up to most messages for each label, among which are the untagged ones.
func (e *taggedExamples) draw(most int, seed uint64) {
	store, random := e.corpus.Parts[0], rand.New(rand.NewPCG(seed, 3))
	e.labels = append(e.labels, untagged)
	taken, order := make([]int, len(e.labels)), newPermutation(store.Len(), seed)
	var own []int32
	for i := range store.Len() {
		index, label := order.at(i), int32(len(e.labels)-1)
		message := store.Message(index)
		if own = e.tagsOf(own[:0], message); len(own) > 0 {
			label = own[random.IntN(len(own))]
		}
		if taken[label] < most && len(own) < len(message) {
			e.messages, taken[label] = append(e.messages, taggedMessage{int32(index), label}), taken[label]+1
		}
	}
}

func (e *taggedExamples) tagsOf(labels, message []int32) []int32 {
	for _, id := range message {
		if label := e.labelOf[id]; label >= 0 {
			labels = append(labels, label)
		}
	}
	return labels
}

func (e *taggedExamples) size() int { return len(e.messages) }

func (e *taggedExamples) add(m *meal, _, i int) {
	message := e.messages[i]
	keepsTags := float64(kernels.Scramble(uint64(message.index))>>11) < e.keep*(1<<53)
	m.stored = m.stored[:0]
	for _, id := range e.corpus.Parts[0].Message(int(message.index)) {
		if keepsTags || e.labelOf[id] < 0 {
			m.stored = append(m.stored, id)
		}
	}
	e.serve(m, m.stored, message.label)
}

func (e *taggedExamples) digest(h hash.Hash) {
	var ids []int32
	for _, message := range e.messages {
		ids = e.renumber(ids[:0], e.corpus.Parts[0].Message(int(message.index)))
		digestMessage(h, ids, message.label)
	}
}
