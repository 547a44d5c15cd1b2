package train

import (
	"encoding/binary"
	"hash"
	"math"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/text"
)

// examples is a phase's training data, as ids.
type examples interface {
	// size is the number of examples in an epoch.
	size() int
	// add appends an example of an epoch to a meal. Goroutines may call it at once.
	add(m *meal, epoch, i int)
	// digest writes all that decides the examples.
	digest(hash.Hash)
}

func digestMessage(h hash.Hash, ids []int32, label int32) {
	h.Write(kernels.Bytes(ids))
	h.Write(binary.LittleEndian.AppendUint32(nil, ^uint32(label)))
}

// heldExamples are in memory, each with a label or with a probability for each label.
type heldExamples struct {
	ids      []int32
	starts   []int     // of each message in ids, and then their end
	channels []float32 // a row for each id
	labels   []int32
	targets  []float32
	origins  [][]float32 // optional
}

func encode(texts []string, tokenizer text.Tokenizer, network valence.Network) *heldExamples {
	e := &heldExamples{starts: make([]int, 1, len(texts)+1)}
	var tokens text.Tokens
	for _, message := range texts {
		tokenizer.Scan(&tokens, message)
		if e.ids, e.channels = network.Encode(e.ids, e.channels, &tokens); tokens.Len() == 0 {
			e.ids = append(e.ids, 0) // the unknown word, which has its row of channels
		}
		e.starts = append(e.starts, len(e.ids))
	}
	return e
}

func (e *heldExamples) size() int { return len(e.starts) - 1 }

func (e *heldExamples) message(i int) (ids []int32, channels []float32) {
	first, end, each := e.starts[i], e.starts[i+1], len(e.channels)/len(e.ids)
	return e.ids[first:end], e.channels[first*each : end*each]
}

func (e *heldExamples) add(m *meal, _, i int) {
	ids, channels := e.message(i)
	m.Add(ids)
	if m.Channels = append(m.Channels, channels...); e.origins != nil {
		m.origins = append(m.origins, e.origins[i]...)
	}
	if classes := len(e.targets) / e.size(); classes > 0 {
		m.targets = append(m.targets, e.targets[i*classes:][:classes]...)
	} else {
		m.labels = append(m.labels, e.labels[i])
	}
}

// digest leaves out the targets, whose last bits depend on the processor.
func (e *heldExamples) digest(h hash.Hash) {
	for i := range e.size() {
		ids, channels := e.message(i)
		label := int32(0)
		if h.Write(kernels.Bytes(channels)); e.labels != nil {
			label = e.labels[i]
		}
		digestMessage(h, ids, label)
	}
}

// classWeights is frequency^-power for each class.
func (e *heldExamples) classWeights(classes int, power float64) []float64 {
	weights := make([]float64, classes)
	for _, label := range e.labels {
		weights[label]++
	}
	for class, count := range weights {
		weights[class] = math.Pow(count, -power)
	}
	return weights
}
