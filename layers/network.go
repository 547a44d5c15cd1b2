package layers

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/tensor"
)

// A Spec is all that fixes the shapes of a network.
type Spec struct {
	Architecture
	Words     int `json:"words"`
	Dimension int `json:"dimension"` // of an embedding
	Classes   int `json:"classes"`
	Channels  int `json:"channels,omitempty"` // numbers that each token has beside its embedding
}

// Validate reports the first setting that makes no network.
func (s Spec) Validate() error {
	if s.Words < 1 || s.Words > math.MaxInt32 || s.Dimension < 1 || s.Dimension > maxUnits || s.Classes < 2 || s.Classes > math.MaxInt32 {
		return fmt.Errorf("a network needs a word, 1 to %d dimensions and two classes, not %d, %d and %d",
			maxUnits, s.Words, s.Dimension, s.Classes)
	}
	if s.Channels < 0 || s.Channels > maxUnits {
		return fmt.Errorf("a network can have up to %d channels, not %d", maxUnits, s.Channels)
	}
	if err := s.Architecture.Validate(); err != nil {
		return err
	}
	total := 0
	for _, p := range s.Parameters() {
		total += p.size()
	}
	if total > MaxWeights {
		return fmt.Errorf("the network would have %d weights, and the limit is %d; use fewer words, dimensions or filters", total, MaxWeights)
	}
	return nil
}

// MaxWeights is the most in a network, with its embeddings.
const MaxWeights = math.MaxInt32

// A Parameter describes one of a network's tensors.
type Parameter struct {
	Name  string
	Shape []int
	Bound float64 // it starts uniform in ±Bound
}

// Parameters lists the embedding table, and then the weights and the bias of
// each layer in turn. They start as in the code of the thesis.
func (s Spec) Parameters() []Parameter {
	all := []Parameter{{"embedding", []int{s.Words, s.Dimension}, 0.25}}
	inputs := s.Dimension + s.Channels
	add := func(name string, bound float64, shape ...int) {
		inputs = shape[len(shape)-1]
		all = append(all, Parameter{name + ".weight", shape, bound}, Parameter{name + ".bias", []int{inputs}, 0})
	}
	for i, l := range s.Layers {
		add(fmt.Sprint("conv", i+1), math.Sqrt(1/float64(l.Width*inputs)), l.Width, inputs, l.Filters)
	}
	for i, units := range s.Hidden {
		add(fmt.Sprint("hidden", i+1), math.Sqrt(6/float64(inputs+units)), inputs, units)
	}
	add("output", 0, inputs, s.Classes)
	return all
}

func (p Parameter) size() int {
	n := 1
	for _, size := range p.Shape {
		n *= size
	}
	return n
}

// Initial draws the parameter's starting values.
func (p Parameter) Initial(random *rand.Rand) []float32 {
	values := make([]float32, p.size())
	for i := 0; i < len(values) && p.Bound > 0; i++ {
		values[i] = float32(p.Bound) * (2*random.Float32() - 1)
	}
	return values
}

// A Network is a Spec and its weights, in the order of [Spec.Parameters].
type Network struct {
	Spec
	Weights []tensor.Tensor
}

// New returns an untrained network.
func New(device *tensor.Device, spec Spec, seed uint64) (*Network, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	n := &Network{Spec: spec}
	for i, p := range spec.Parameters() {
		// A stream for each parameter keeps the layers' start independent of the vocabulary.
		n.Weights = append(n.Weights, tensor.From(device, p.Initial(rand.New(rand.NewPCG(seed, uint64(i)))), p.Shape...))
	}
	return n, nil
}

// WithNewHead returns a network that shares n's weights, but for an untrained
// output layer with so many classes.
func (n *Network) WithNewHead(classes int) *Network {
	headed := &Network{Spec: n.Spec, Weights: append([]tensor.Tensor(nil), n.Weights[:len(n.Weights)-2]...)}
	headed.Classes = classes
	for _, p := range headed.Parameters()[len(headed.Weights):] {
		headed.Weights = append(headed.Weights, tensor.Zeros(n.Weights[0].Device(), p.Shape...))
	}
	return headed
}

// Variables appends the network's weights to values, to train on a batch. In place of
// the embedding table it puts the rows of the batch's Words.
func (n *Network) Variables(values []*autodiff.Value, tape *autodiff.Tape, b *Batch) []*autodiff.Value {
	values = append(values, tape.Variable(tape.Rows(n.Weights[0], b.Words)))
	for _, weights := range n.Weights[1:] {
		values = append(values, tape.Variable(weights))
	}
	return values
}

// Constants appends the network's weights to values, to predict for Messages of word ids.
func (n *Network) Constants(values []*autodiff.Value, tape *autodiff.Tape) []*autodiff.Value {
	for _, weights := range n.Weights {
		values = append(values, tape.Constant(weights))
	}
	return values
}

// Dropout is the noise of one training step. The zero Dropout is none.
type Dropout struct {
	Embedding float64 // drawn once for each distinct word in the batch
	Pooled    float64 // after the last pooling
	Seed      uint64
}

// Logits runs the network on a batch, with weights from [Network.Variables] or [Network.Constants].
// The result has a row for each message, which does not depend on the others.
func (a Architecture) Logits(weights []*autodiff.Value, m *Messages, noise Dropout) *autodiff.Value {
	output := weights[1+2*len(a.Layers)+2*len(a.Hidden):]
	return a.Features(weights, m, noise).Linear(output[0], output[1])
}

// Features is Logits without the output layer.
func (a Architecture) Features(weights []*autodiff.Value, m *Messages, noise Dropout) *autodiff.Value {
	x, weights := weights[0].Dropout(noise.Embedding, noise.Seed), weights[1:]
	for i, l := range a.Layers {
		switch pool := (autodiff.Window{Width: l.PoolWidth, Stride: l.PoolStride}); {
		case i > 0:
			x = x.Block(autodiff.Filter{Weights: weights[0], Bias: weights[1]}, pool)
		case len(m.Channels) == 0:
			x = x.EmbeddedBlock(m.Tokens, m.Lengths, a.firstFilter(weights), pool)
		default: // channels differ from place to place, so no word's products can be used twice
			x = m.embed(x).Block(a.firstFilter(weights), pool)
		}
		weights = weights[2:]
	}
	x = x.Dropout(noise.Pooled, ^noise.Seed)
	for range a.Hidden {
		x, weights = x.Linear(weights[0], weights[1]).ReLU(), weights[2:]
	}
	return x
}

// FirstConvolution returns that layer's outputs before they are pooled.
func (a Architecture) FirstConvolution(weights []*autodiff.Value, m *Messages) *autodiff.Value {
	return m.embed(weights[0]).Conv1D(a.firstFilter(weights[1:]))
}

// firstFilter is padded so that every tap sees every token.
func (a Architecture) firstFilter(weights []*autodiff.Value) autodiff.Filter {
	return autodiff.Filter{Weights: weights[0], Bias: weights[1], Padding: a.Layers[0].Width - 1}
}

func (m *Messages) embed(table *autodiff.Value) *autodiff.Value {
	x, tape := table.Embedding(m.Tokens), table.Tape()
	if len(m.Channels) > 0 {
		x = x.Beside(tape.Constant(tensor.From(tape, m.Channels, len(m.Tokens), len(m.Channels)/len(m.Tokens))))
	}
	return x.Split(m.Lengths...)
}

// Blank returns a network like n whose weights are all zero.
func (n *Network) Blank() *Network {
	blank := &Network{Spec: n.Spec}
	for _, weights := range n.Weights {
		blank.Weights = append(blank.Weights, tensor.Zeros(weights.Device(), weights.Shape()...))
	}
	return blank
}

// Free releases the weights.
func (n *Network) Free() {
	for _, weights := range n.Weights {
		weights.Free()
	}
}
