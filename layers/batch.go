package layers

// A Batch is some messages, as word ids. Its zero value is empty, and it keeps
// its memory across Reset.
type Batch struct {
	Words   []int32 // the distinct ids, in order of first use
	Tokens  []int32 // each token's index in Words
	Lengths []int

	// slots is a hash table of indices in Words, plus one. Its size follows the
	// batch, so a large vocabulary costs nothing here.
	slots []int32
}

// Reset empties the batch.
func (b *Batch) Reset() {
	if len(b.slots) > 64*len(b.Words) {
		b.slots = b.slots[:min(len(b.slots), minSlots)]
	}
	clear(b.slots)
	b.Words, b.Tokens, b.Lengths = b.Words[:0], b.Tokens[:0], b.Lengths[:0]
}

// Len is the number of messages.
func (b *Batch) Len() int { return len(b.Lengths) }

// Add appends a message. An empty one counts as word 0, the unknown word.
func (b *Batch) Add(ids []int32) {
	if len(ids) == 0 {
		ids = []int32{0}
	}
	for _, id := range ids {
		if 4*len(b.Words) >= len(b.slots) {
			b.grow()
		}
		slot := b.find(id)
		if *slot == 0 {
			b.Words = append(b.Words, id)
			*slot = int32(len(b.Words))
		}
		b.Tokens = append(b.Tokens, *slot-1)
	}
	b.Lengths = append(b.Lengths, len(ids))
}

const minSlots = 256

func (b *Batch) grow() {
	b.slots = append(b.slots[:0], make([]int32, max(2*len(b.slots), minSlots))...)
	for i, id := range b.Words {
		*b.find(id) = int32(i + 1)
	}
}

func (b *Batch) find(id int32) *int32 {
	for i := int(uint64(id) * 0x9e3779b97f4a7c15 >> 33); ; i++ {
		if slot := &b.slots[i&(len(b.slots)-1)]; *slot == 0 || b.Words[*slot-1] == id {
			return slot
		}
	}
}
