package layers

import "slices"

// Messages are sequences of tokens, each of which names a row of an embedding
// table. The zero value is empty, and it keeps its memory across Reset.
type Messages struct {
	Tokens  []int32
	Lengths []int
	// Channels has a row for each token, if the network has any. Whoever adds a message appends to it.
	Channels []float32
}

// Reset empties m.
func (m *Messages) Reset() {
	m.Tokens, m.Lengths, m.Channels = m.Tokens[:0], m.Lengths[:0], m.Channels[:0]
}

// Len is the number of messages.
func (m *Messages) Len() int { return len(m.Lengths) }

// Add appends a message. An empty one counts as word 0, the unknown word.
func (m *Messages) Add(ids []int32) {
	if len(ids) == 0 {
		ids = []int32{0}
	}
	m.Tokens, m.Lengths = append(m.Tokens, ids...), append(m.Lengths, len(ids))
}

// A Batch is Messages whose table has only their own words, so that a training step costs the same for any vocabulary.
type Batch struct {
	Messages
	Words []int32 // the id of each row, in order of first use

	places []int32 // by word id: its index in Words plus one, or 0
}

// Reset empties the batch.
func (b *Batch) Reset() {
	for _, id := range b.Words {
		b.places[id] = 0
	}
	b.Messages.Reset()
	b.Words = b.Words[:0]
}

// Add appends a message of word ids.
func (b *Batch) Add(ids []int32) {
	first := len(b.Tokens)
	b.Messages.Add(ids)
	added := b.Tokens[first:]
	if missing := int(slices.Max(added)) + 1 - len(b.places); missing > 0 {
		b.places = append(b.places, make([]int32, missing)...)
	}
	count, words := int32(len(b.Words)), slices.Grow(b.Words, len(added))[:len(b.Words)+len(added)]
	for i, id := range added {
		// Whether a word is new cannot be predicted, so nothing branches on it.
		place := b.places[id]
		isNew := (place - 1) >> 31 & 1
		words[count], count = id, count+isNew
		place += isNew * count
		b.places[id], added[i] = place, place-1
	}
	b.Words = words[:count]
}
