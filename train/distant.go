package train

import (
	"context"
	"errors"
	"fmt"
	"hash"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/text/corpus"
)

// Distant is the phase on messages labelled by their emoticons and emoji.
type Distant struct {
	Phase
	MaxMessages int `toml:"max_messages"` // 0 for as many as can be balanced
	// Seed, unless it is 0, replaces the run's until this phase ends. Runs can then share the phase.
	Seed int64 `toml:"seed"`
	// Symbols, unless it is 0, makes a label of each of so many frequent symbols, and of having none.
	// MaxMessages is then the most for each label.
	Symbols     int     `toml:"symbols"`
	KeepSymbols float64 `toml:"keep_symbols"` // the share of messages from which they are not removed
}

func (r *run) readDistant(ctx context.Context) (err error) {
	r.note("Labelling the distant messages.")
	options := r.corpusOptions()
	options.LabelSymbols, options.Distant, options.KeepSymbols = r.Distant.Symbols > 0, r.Distant.Symbols == 0, r.Distant.KeepSymbols
	options.OnFile = func(path string, messages, kept int) {
		if kept == 0 {
			r.Observer.Warning(fmt.Sprintf("%s: none of its %d messages has an emoticon, or the label positive or negative", path, messages))
		}
	}
	if r.weak, err = corpus.Read(ctx, r.Data.Distant, options); err != nil || !options.Distant {
		return err
	}
	if negative, positive := r.weak.Parts[0].Len(), r.weak.Parts[1].Len(); min(negative, positive) == 0 {
		return fmt.Errorf("the distant files have %d negative and %d positive messages, and training needs both; "+
			"a message needs an emoticon such as :) or :(, or one of those two labels (--labels renames others)", negative, positive)
	}
	return nil
}

func (r *run) distantStage(network valence.Network, seed uint64) (*stage, error) {
	s := &stage{Phase: r.Distant.Phase, name: DistantPhase, seed: seed + 1, labels: polarities}
	if r.Distant.Symbols == 0 {
		examples := newDistantExamples(r.weak, network, r.Distant.MaxMessages, seed)
		r.note("Distant: %d negative and %d positive messages, of which an epoch takes %d each.",
			r.weak.Parts[0].Len(), r.weak.Parts[1].Len(), examples.each)
		s.examples = examples
		return s, nil
	}
	examples, most := newTaggedExamples(r.weak, network, r.Distant.Symbols), r.Distant.MaxMessages
	if most == 0 {
		most = r.weak.Parts[0].Len()
	}
	if examples.draw(most, seed); len(examples.labels) < 2 || examples.size() == 0 {
		return nil, errors.New("no message in the distant files has both words and an emoticon or emoji")
	}
	r.note("Distant: %d messages, labelled by %d symbols.", examples.size(), len(examples.labels)-1)
	s.examples, s.labels, examples.keep = examples, examples.labels, r.Distant.KeepSymbols
	return s, nil
}

// A corpusReader turns a corpus's ids into what a network reads.
type corpusReader struct {
	corpus     *corpus.Corpus
	network    valence.Network
	renumbered []int32 // the network's id for each of the corpus's
}

func newCorpusReader(c *corpus.Corpus, network valence.Network) corpusReader {
	reader := corpusReader{c, network, make([]int32, c.Words.Len())}
	for id := range reader.renumbered {
		reader.renumbered[id], _ = network.Words.Lookup(c.Words.Bytes(int32(id)))
	}
	return reader
}

// mostDistantTokens keeps a stray line of a whole book from exhausting memory.
const mostDistantTokens = 10_000

func (c *corpusReader) renumber(ids, stored []int32) []int32 {
	for _, id := range stored[:min(len(stored), mostDistantTokens)] {
		ids = append(ids, c.renumbered[id])
	}
	return ids
}

func (c *corpusReader) serve(m *meal, stored []int32, label int32) {
	m.ids, m.labels = c.renumber(m.ids[:0], stored), append(m.labels, label)
	m.Add(m.ids)
	m.Channels = c.network.Channels.Append(m.Channels, len(m.ids), func(i int) []byte { return c.corpus.Words.Bytes(stored[i]) })
}

// distantExamples has as many messages of each polarity.
type distantExamples struct {
	corpusReader
	each    int
	limited bool
	seed    uint64
}

func newDistantExamples(c *corpus.Corpus, network valence.Network, limit int, seed uint64) *distantExamples {
	e := &distantExamples{corpusReader: newCorpusReader(c, network), each: min(c.Parts[0].Len(), c.Parts[1].Len()), seed: seed}
	if most := max(limit/2, 1); limit > 0 && most < e.each {
		e.each, e.limited = most, true
	}
	return e
}

func (e *distantExamples) size() int { return 2 * e.each }

// add draws anew from the larger class at each epoch, unless the user has limited the data.
func (e *distantExamples) add(m *meal, epoch, i int) {
	if e.limited {
		epoch = 0
	}
	label := i % 2
	store := e.corpus.Parts[label]
	e.serve(m, store.Message(newPermutation(store.Len(), e.seed, uint64(epoch), uint64(label)).at(i/2)), int32(label))
}

func (e *distantExamples) digest(h hash.Hash) {
	var ids []int32
	for label, store := range e.corpus.Parts {
		for i := range store.Len() {
			ids = e.renumber(ids[:0], store.Message(i))
			digestMessage(h, ids, int32(label))
		}
	}
}
