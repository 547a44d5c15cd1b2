package train

import (
	"math/rand/v2"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
)

// The margin ranking loss keeps the output layer as a table with an embedding for each label. A step
// touches only its messages' labels and some random ones, so its cost does not grow with their number.

// rankLabels makes the table, in place of the network's output layer, whose bias stays as it is.
func (t *Trainer) rankLabels() error {
	output := t.network.Weights[len(t.network.Weights)-2]
	t.add("labels", tensor.Zeros(t.tape.Device(), output.Columns(), output.Rows()), t.phase.Optimiser)
	table := &t.parameters[len(t.parameters)-1]
	table.lastStep, t.labels = tensor.ZeroInts(t.tape.Device(), output.Columns()), new(layers.Batch)
	for i := range 2 {
		t.parameters[len(t.network.Weights)-1-i].frozen = true
	}
	return transpose(table.weights, output)
}

func transpose(into, from tensor.Tensor) error {
	values, err := tensor.Read[float32](from)
	turned, rows, columns := make([]float32, len(values)), from.Rows(), from.Columns()
	for i, value := range values {
		turned[i%columns*rows+i/columns] = value
	}
	tensor.Write(into, turned)
	return err
}

// drawLabels lists the step's random labels, and then its messages' own.
func (t *Trainer) drawLabels(own []int32) {
	t.random.Seed(t.seed, uint64(t.steps))
	random := rand.New(&t.random)
	drawn := tensor.Scratch[int32](t.tape, min(t.phase.Negatives, t.network.Classes))
	for i := range drawn {
		if drawn[i] = int32(i); len(drawn) < t.network.Classes {
			drawn[i] = random.Int32N(int32(t.network.Classes))
		}
	}
	t.labels.Reset()
	t.labels.Add(drawn)
	t.labels.Add(own)
}

// rankingLoss is the mean over the messages of log(1 + Σ max(0, 1 − f(own label) + f(wrong label))), over the random labels.
func (t *Trainer) rankingLoss(features, table *autodiff.Value) *autodiff.Value {
	drawn, own := t.labels.Tokens[:t.labels.Lengths[0]], t.labels.Tokens[t.labels.Lengths[0]:]
	constant := func(rows, columns int, value func(i int) bool) *autodiff.Value {
		values := tensor.Scratch[float32](t.tape, rows*columns)
		for i := range values {
			if values[i] = 0; value(i) {
				values[i] = 1
			}
		}
		return t.tape.Constant(tensor.From(t.tape, values, rows, columns))
	}
	ones, n := func(int) bool { return true }, len(drawn)
	right := features.Mul(table.Embedding(own)).MatMul(constant(features.Data().Columns(), 1, ones)).MatMul(constant(1, n, ones))
	wrong := constant(len(own), n, func(i int) bool { return drawn[i%n] != own[i/n] })
	hinges := features.Dots(table.Embedding(drawn)).Sub(right).Shift(1).ReLU().Mul(wrong)
	// The logarithm keeps a message with many labels above its own from drowning those that are nearly right, as in WARP.
	return hinges.MatMul(constant(n, 1, ones)).Shift(1).Log().Mean()
}
