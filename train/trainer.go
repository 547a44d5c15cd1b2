package train

import (
	"errors"
	"fmt"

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
	parameters []parameter

	losses   tensor.Tensor // of the steps since the device was last read
	unread   int
	lossSum  float64
	lossRead int
}

// A parameter is the optimiser's state for one tensor of weights.
type parameter struct {
	name                             string
	frozen                           bool
	optimiser                        kernels.Optimiser
	weights                          tensor.Tensor
	first, second, average, lastStep tensor.Tensor // as needed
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
	return t, nil
}

func (t *Trainer) add(name string, weights tensor.Tensor, optimiser Optimiser) {
	p := parameter{name: name, frozen: optimiser.Rule == frozen, optimiser: optimiser.kernel(), weights: weights}
	p.optimiser.Averaging = t.phase.Averaging
	states := []*tensor.Tensor{&p.first, &p.second}[:p.optimiser.Rule.States()]
	if t.phase.Averaging > 0 && !p.frozen {
		states = append(states, &p.average)
	}
	for _, state := range states {
		*state = tensor.Zeros(weights.Device(), weights.Shape()...)
	}
	t.parameters = append(t.parameters, p)
}

// addFileBiases gives each training file a bias of its own, which the model does not keep.
func (t *Trainer) addFileBiases(files int) {
	t.add("file.bias", tensor.Zeros(t.tape.Device(), files, t.network.Classes), Optimiser{Rule: "adam", Rate: 0.02})
}

// eat trains on a meal, in the way that its contents call for.
func (t *Trainer) eat(m *meal) error {
	if len(m.targets) > 0 {
		return t.Imitate(&m.Batch, m.targets)
	}
	return t.step(&m.Batch, func(logits *autodiff.Value) *autodiff.Value {
		if len(m.origins) > 0 {
			origins := t.tape.Constant(tensor.From(t.tape, m.origins, m.Len(), len(m.origins)/m.Len()))
			logits = logits.Add(origins.MatMul(t.bound[len(t.bound)-1]))
		}
		return logits.CrossEntropy(m.labels, t.ClassWeights)
	})
}

// Step trains on a batch. It returns an error, maybe some steps late, if the
// device has failed or training has diverged.
func (t *Trainer) Step(batch *layers.Batch, labels []int32) error {
	return t.step(batch, func(logits *autodiff.Value) *autodiff.Value { return logits.CrossEntropy(labels, t.ClassWeights) })
}

// Imitate is Step towards a row of probabilities for each message.
func (t *Trainer) Imitate(batch *layers.Batch, targets []float32) error {
	return t.step(batch, func(logits *autodiff.Value) *autodiff.Value { return logits.SoftCrossEntropy(targets) })
}

// perturb moves every element of the batch's embeddings a fixed way up the loss (Goodfellow et al., 2015).
func (t *Trainer) perturb() {
	rows, gradient := t.tape.Constant(t.bound[0].Data()), t.tape.Constant(t.bound[0].Grad())
	signs := gradient.Div(gradient.Mul(gradient).Shift(1e-30).Sqrt())
	t.bound[0] = t.tape.Variable(rows.Add(signs.Scale(t.phase.Adversarial)).Data())
}

func (t *Trainer) step(batch *layers.Batch, lossOf func(logits *autodiff.Value) *autodiff.Value) error {
	t.steps++
	t.tape.Reset()
	t.bound = t.network.Variables(t.bound[:0], t.tape, batch)
	for _, p := range t.parameters[len(t.bound):] {
		t.bound = append(t.bound, t.tape.Variable(p.weights))
	}
	noise := layers.Dropout{Embedding: t.phase.EmbeddingDropout, Pooled: t.phase.PooledDropout, Seed: t.seed + uint64(t.steps)}
	loss := lossOf(t.network.Logits(t.bound, &batch.Messages, noise))
	if t.tape.Backward(loss); t.phase.Adversarial > 0 {
		t.perturb()
		t.tape.Backward(lossOf(t.network.Logits(t.bound, &batch.Messages, noise)))
	}
	for i := range t.parameters {
		if p := &t.parameters[i]; !p.frozen {
			u := p.update(t.steps)
			u.Rate, u.Gradient = u.Rate*t.RateFactor, t.bound[i].Grad().Buffer()
			if p.lastStep.Present() {
				u.Rows = tensor.From(t.tape, batch.Words).Buffer()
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

func (p *parameter) update(step int) kernels.Update {
	return kernels.Update{
		Optimiser: p.optimiser, Step: step, Columns: p.weights.Columns(), Weights: p.weights.Buffer(),
		First: p.first.Buffer(), Second: p.second.Buffer(), Average: p.average.Buffer(), LastStep: p.lastStep.Buffer(),
	}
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

// Snapshot copies the weights to predict with into a network of the same shape:
// their moving average, if the phase keeps one.
func (t *Trainer) Snapshot(into *layers.Network) error {
	backend := t.tape.Device().Backend()
	for i := range into.Weights {
		if p := &t.parameters[i]; p.average.Present() {
			backend.Averaged(into.Weights[i].Buffer(), p.update(t.steps))
		} else {
			into.Weights[i].CopyFrom(p.weights)
		}
	}
	return backend.Sync()
}

// state names the tensors that a resumed trainer needs, the weights among them.
func (t *Trainer) state(visit func(name string, t tensor.Tensor)) {
	for _, p := range t.parameters {
		for j, state := range []tensor.Tensor{p.weights, p.first, p.second, p.average, p.lastStep} {
			if state.Present() {
				visit(p.name+[]string{"", ".first", ".second", ".average", ".last_step"}[j], state)
			}
		}
	}
}

// Free releases the optimiser's state. The network is left alone.
func (t *Trainer) Free() {
	for _, p := range t.parameters {
		for _, state := range []tensor.Tensor{p.first, p.second, p.average, p.lastStep} {
			state.Free()
		}
	}
	for _, p := range t.parameters[len(t.network.Weights):] {
		p.weights.Free()
	}
	t.losses.Free()
	t.tape.Free()
}
