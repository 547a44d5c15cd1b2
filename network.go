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
	"github.com/valence-ml/valence/text/lexicon"
)

const networkKind = "network"

// UnknownWord has id 0 in a network's vocabulary, and stands for every word that is not in it.
const UnknownWord = "<unk>"

// A Network is a convolutional network, and how it reads tokens.
type Network struct {
	*layers.Network
	Words    *text.Vocabulary // of its embedding table
	Pieces   bool             // whether it splits unknown words and hashtags into known ones
	Channels *lexicon.Channels
}

// Encode appends a message's word ids to ids, and its channels to channels. It may split the tokens.
func (n Network) Encode(ids []int32, channels []float32, tokens *text.Tokens) ([]int32, []float32) {
	if n.Pieces {
		tokens.SplitUnknown(n.Words)
	}
	return n.Words.Encode(ids, tokens), n.Channels.Append(channels, tokens.Len(), tokens.Text)
}

// FromNetwork makes a model that shares the network's weights, which must not change while it is in use.
func FromNetwork(n Network, tokenizer text.Tokenizer, labels []string) (*Model, error) {
	if n.Words.Len() != n.Spec.Words || len(labels) != n.Classes {
		return nil, fmt.Errorf("%d words and %d labels do not fit a network for %d and %d", n.Words.Len(), len(labels), n.Spec.Words, n.Classes)
	}
	if n.Channels.Count() != n.Spec.Channels {
		return nil, fmt.Errorf("%d channels do not fit a network for %d", n.Channels.Count(), n.Spec.Channels)
	}
	classifier, _ := newNetworkClassifier(n, false)
	device := n.Weights[0].Device()
	return &Model{tokenizer, slices.Clone(labels), classifier, device}, device.Backend().Sync()
}

func newNetworkClassifier(n Network, inBytes bool) (_ *networkClassifier, frozen bool) {
	c := &networkClassifier{Network: n}
	device, frozen := n.Weights[0].Device().Frozen(inBytes)
	c.sessions.New = func() any { return &session{tape: autodiff.NewTape(device.Fork())} }
	return c, frozen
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

func (c *networkClassifier) score(scores []float32, tokenizer text.Tokenizer, messages []string) error {
	s := c.sessions.Get().(*session)
	defer c.sessions.Put(s)
	s.batch.Reset()
	for _, message := range messages {
		tokenizer.Scan(&s.tokens, message)
		s.ids, s.batch.Channels = c.Encode(s.ids[:0], s.batch.Channels, &s.tokens)
		s.batch.Add(s.ids)
	}
	s.tape.Reset()
	s.weights = c.Constants(s.weights[:0], s.tape)
	return tensor.ReadInto(scores, c.Logits(s.weights, &s.batch, layers.Dropout{}).Data())
}

func (c *networkClassifier) store(w *safetensors.Writer) error {
	for i, p := range c.Parameters() {
		w.Add(p.Name, c.Weights[i])
	}
	layout, err := networkLayout{Spec: c.Spec, Pieces: c.Pieces}, storeWords(w, "vocabulary", c.Words)
	if err == nil && c.Channels != nil {
		layout.Lexicons, err = storeLexicons(w, c.Channels.Lexicons)
	}
	return errors.Join(err, w.SetJSON("architecture", layout))
}

// networkLayout is what a network's tensors do not say.
type networkLayout struct {
	layers.Spec
	Pieces   bool       `json:"pieces,omitempty"`
	Lexicons [][]string `json:"lexicons,omitempty"` // the classes of each
}

func loadNetwork(file *safetensors.File, device *tensor.Device) (Network, error) {
	var layout networkLayout
	if err := file.JSON("architecture", &layout); err != nil {
		return Network{}, err
	}
	n := Network{Network: &layers.Network{Spec: layout.Spec}, Words: new(text.Vocabulary), Pieces: layout.Pieces}
	lexicons, err := loadLexicons(file, layout.Lexicons)
	if err := errors.Join(err, n.Validate()); err != nil {
		return n, err
	} else if n.Spec.Channels > 0 {
		n.Channels = lexicon.NewChannels(lexicons)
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
