package valence

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
)

const networkKind = "network"

// UnknownWord has id 0 in a network's vocabulary, and stands for every word that is not in it.
const UnknownWord = "<unk>"

// A Network is a convolutional network and the words of its embedding table.
type Network struct {
	*layers.Network
	Words *text.Vocabulary
}

// FromNetwork makes a model that shares the network's weights, which must not change while it is in use.
func FromNetwork(n Network, tokenizer text.Tokenizer, labels []string) (*Model, error) {
	if n.Words.Len() != n.Spec.Words || len(labels) != n.Classes {
		return nil, fmt.Errorf("%d words and %d labels do not fit a network for %d and %d", n.Words.Len(), len(labels), n.Spec.Words, n.Classes)
	}
	classifier, _ := newNetworkClassifier(n, false)
	device := n.Weights[0].Device()
	return &Model{tokenizer, slices.Clone(labels), classifier, device}, device.Backend().Sync()
}

func newNetworkClassifier(n Network, int8 bool) (_ *networkClassifier, frozen bool) {
	c := &networkClassifier{Network: n}
	device, frozen := n.Weights[0].Device().Frozen(int8)
	c.sessions.New = func() any { return &session{tape: autodiff.NewTape(device.Fork())} }
	return c, frozen
}

// Int8 returns the model with its later convolutions in 8-bit integers, which is faster and moves
// probabilities a little. It needs a network on the CPU. Saving it saves the original.
func (m *Model) Int8() (*Model, error) {
	if n, ok := m.Network(); ok {
		if classifier, frozen := newNetworkClassifier(n, true); frozen {
			return &Model{m.tokenizer, m.labels, classifier, m.device}, nil
		}
	}
	return nil, fmt.Errorf("int8 is for a network on the CPU, and this is a model of the kind %q on %v", m.classifier.kind(), m.device)
}

// Network returns the model's network, if it is one. The weights are shared.
func (m *Model) Network() (Network, bool) {
	if classifier, ok := m.classifier.(*networkClassifier); ok {
		return classifier.Network, true
	}
	return Network{}, false
}

type networkClassifier struct {
	Network
	sessions sync.Pool
}

// A session is the working memory of one prediction.
type session struct {
	tape    *autodiff.Tape
	tokens  text.Tokens
	ids     []int32
	batch   layers.Messages
	weights []*autodiff.Value
}

func (*networkClassifier) kind() string { return networkKind }

func (c *networkClassifier) classify(probabilities []float32, tokenizer text.Tokenizer, messages []string) error {
	s := c.sessions.Get().(*session)
	defer c.sessions.Put(s)
	s.batch.Reset()
	for _, message := range messages {
		tokenizer.Scan(&s.tokens, message)
		s.ids = c.Words.Encode(s.ids[:0], &s.tokens)
		s.batch.Add(s.ids)
	}
	s.tape.Reset()
	s.weights = c.Constants(s.weights[:0], s.tape)
	return tensor.ReadInto(probabilities, c.Logits(s.weights, &s.batch, layers.Dropout{}).Softmax().Data())
}

func (c *networkClassifier) store(w *safetensors.Writer) error {
	for i, p := range c.Parameters() {
		w.Add(p.Name, c.Weights[i])
	}
	return errors.Join(storeWords(w, "vocabulary", c.Words), w.SetJSON("architecture", c.Spec))
}

func loadNetwork(file *safetensors.File, device *tensor.Device) (Network, error) {
	n := Network{new(layers.Network), new(text.Vocabulary)}
	if err := file.JSON("architecture", &n.Spec); err != nil {
		return n, err
	}
	if err := n.Validate(); err != nil {
		return n, err
	}
	words, err := file.Bytes("vocabulary")
	if err != nil {
		return n, err
	}
	var indexing sync.WaitGroup
	defer indexing.Wait()
	indexing.Go(func() { indexWords(n.Words, words) })
	for _, p := range n.Parameters() {
		weights, err := file.Load(p.Name, device, p.Shape...)
		if err != nil {
			return n, err
		}
		n.Weights = append(n.Weights, weights)
	}
	return n, nil
}
