package train

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
)

// A Trainer takes optimiser steps on a network's weights. A step neither waits
// for the device nor allocates, and touches only the embeddings of its batch.
type Trainer struct {
	// ClassWeights weighs the loss by label, and RateFactor scales the learning rates.
	ClassWeights []float64
	RateFactor   float64

	network    *layers.Network
	phase      Phase
	seed       uint64
	steps      int
	tape       *autodiff.Tape
	bound      []*autodiff.Value
	parameters []parameter   // the network's, and maybe one more
	labels     *layers.Batch // with the ranking loss, those of the step
	random     rand.PCG

	losses   tensor.Tensor // of the steps since the device was last read
	unread   int
	lossSum  float64
	lossRead int
}

// lossInterval is the most steps for which divergence can go unnoticed.
const lossInterval = 64

// NewTrainer starts a phase with new optimiser state. The seed drives dropout.
func NewTrainer(network *layers.Network, phase Phase, seed uint64) (*Trainer, error) {
	if err := phase.validate(); err != nil {
		return nil, err
	}
	device := network.Weights[0].Device()
	t := &Trainer{
		RateFactor: 1, network: network, phase: phase, seed: kernels.Scramble(seed),
		tape: autodiff.NewTape(device), losses: tensor.Zeros(device, lossInterval),
	}
	for i, described := range network.Parameters() {
		optimiser := phase.Optimiser
		if i == 0 {
			optimiser = phase.Embeddings
		}
		t.add(described.Name, network.Weights[i], optimiser)
	}
	t.parameters[0].lastStep = tensor.ZeroInts(device, network.Words)
	if phase.Negatives > 0 {
		return t, t.rankLabels()
	}
	return t, nil
}

// addFileBiases gives each training file a bias of its own, which the model does not keep.
func (t *Trainer) addFileBiases(files int) {
	t.add("file.bias", tensor.Zeros(t.tape.Device(), files, t.network.Classes), Optimiser{Rule: "adam", Rate: 0.02})
}

// Step trains on a batch. It returns an error, maybe some steps late, if the
// device has failed or training has diverged.
func (t *Trainer) Step(batch *layers.Batch, labels []int32) error {
	return t.step(batch, goal{labels: labels})
}

// A goal is what a batch should give: a label for each message, or a row of probabilities.
type goal struct {
	labels  []int32
	targets []float32
	origins []float32 // optional: a row for each message, from [Set.origins]
}

func (t *Trainer) step(batch *layers.Batch, g goal) error {
	t.steps++
	t.tape.Reset()
	t.bind(batch, g)
	loss := t.loss(&batch.Messages, g)
	t.tape.Backward(loss)
	for i := range t.parameters {
		if p := &t.parameters[i]; !p.frozen {
			u := p.update(t.steps)
			u.Rate, u.Gradient = u.Rate*t.RateFactor, t.bound[i].Grad().Buffer()
			if p.lastStep.Present() {
				u.Rows = tensor.From(t.tape, p.rows).Buffer()
			}
			t.tape.Device().Backend().Update(u)
		}
	}
	t.losses.Slice(t.unread, t.unread+1).CopyFrom(loss.Data().Reshape(1))
	t.tape.Device().Backend().Flush()
	if t.unread++; t.unread == lossInterval {
		return t.readLosses()
	}
	return nil
}

// bind makes a variable of each parameter, or of the rows that the step uses.
func (t *Trainer) bind(batch *layers.Batch, g goal) {
	t.bound, t.parameters[0].rows = t.network.Variables(t.bound[:0], t.tape, batch), batch.Words
	if len(t.parameters) == len(t.bound) {
		return
	}
	extra := &t.parameters[len(t.bound)]
	weights := extra.weights
	if t.labels != nil {
		t.drawLabels(g.labels)
		extra.rows, weights = t.labels.Words, t.tape.Rows(weights, t.labels.Words)
	}
	t.bound = append(t.bound, t.tape.Variable(weights))
}

func (t *Trainer) loss(m *layers.Messages, g goal) *autodiff.Value {
	noise := layers.Dropout{Embedding: t.phase.EmbeddingDropout, Pooled: t.phase.PooledDropout, Seed: t.seed + uint64(t.steps)}
	extra := t.bound[len(t.bound)-1]
	if t.labels != nil {
		return t.rankingLoss(t.network.Features(t.bound, m, noise), extra)
	}
	logits := t.network.Logits(t.bound, m, noise)
	if len(g.origins) > 0 {
		logits = logits.Add(t.tape.Constant(tensor.From(t.tape, g.origins, m.Len(), len(g.origins)/m.Len())).MatMul(extra))
	}
	if len(g.targets) > 0 {
		return logits.SoftCrossEntropy(g.targets)
	}
	return logits.CrossEntropy(g.labels, t.ClassWeights)
}

// gradientNorms describes the last step.
func (t *Trainer) gradientNorms() (map[string]float64, error) {
	norms := map[string]float64{}
	for i, p := range t.parameters {
		if p.frozen || strings.HasSuffix(p.name, ".bias") {
			continue
		}
		gradient, err := tensor.Read[float64](t.bound[i].Grad())
		if err != nil {
			return nil, err
		}
		if norm := floats.Norm(gradient, 2); norm <= math.MaxFloat64 { // JSON has no NaN, and the next loss will show one
			norms[p.name] = norm
		}
	}
	return norms, nil
}

// ErrDiverged is the error of training whose loss or weights have blown up.
var ErrDiverged = errors.New("training diverged, most likely because the learning rate is too high")

// divergedLoss is far above the loss of guessing, which is under 10 for any number of labels.
const divergedLoss = 1000

func (t *Trainer) readLosses() error {
	losses := tensor.Scratch[float32](t.tape, lossInterval)
	if err := tensor.ReadInto(losses, t.losses); err != nil {
		return err
	}
	for i, loss := range losses[:t.unread] {
		if !(loss < divergedLoss) {
			return fmt.Errorf("%w: the loss is %.3g at step %d", ErrDiverged, loss, t.steps-t.unread+i+1)
		}
		t.lossSum += float64(loss)
	}
	t.lossRead, t.unread = t.lossRead+t.unread, 0
	return nil
}

// Loss waits for the device, and returns the mean loss of the steps since it was last called.
func (t *Trainer) Loss() (float64, error) {
	err := t.readLosses()
	mean := t.lossSum / float64(max(t.lossRead, 1))
	t.lossSum, t.lossRead = 0, 0
	return mean, err
}
