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
	for i, weights := range network.Weights {
		optimiser := phase.Optimiser
		if i == 0 {
			optimiser = phase.Embeddings
		}
		p := parameter{frozen: optimiser.Rule == frozen, optimiser: optimiser.kernel(), weights: weights}
		p.optimiser.Averaging = phase.Averaging
		states := []*tensor.Tensor{&p.first, &p.second}[:p.optimiser.Rule.States()]
		if phase.Averaging > 0 && !p.frozen {
			states = append(states, &p.average)
		}
		for _, state := range states {
			*state = tensor.Zeros(device, weights.Shape()...)
		}
		if i == 0 {
			p.lastStep = tensor.ZeroInts(device, weights.Rows())
		}
		t.parameters = append(t.parameters, p)
	}
	return t, nil
}

// Step trains on a batch. It returns an error, maybe some steps late, if the
// device has failed or training has diverged.
func (t *Trainer) Step(batch *layers.Batch, labels []int32) error {
	t.steps++
	t.tape.Reset()
	t.bound = t.network.Variables(t.bound[:0], t.tape, batch)
	noise := layers.Dropout{Embedding: t.phase.EmbeddingDropout, Pooled: t.phase.PooledDropout, Seed: t.seed + uint64(t.steps)}
	loss := t.network.Logits(t.bound, &batch.Messages, noise).CrossEntropy(labels, t.ClassWeights)
	t.tape.Backward(loss)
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
	for i := range t.parameters {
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
	for i, described := range t.network.Parameters() {
		p := t.parameters[i]
		for j, state := range []tensor.Tensor{p.weights, p.first, p.second, p.average, p.lastStep} {
			if state.Present() {
				visit(described.Name+[]string{"", ".first", ".second", ".average", ".last_step"}[j], state)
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
	t.losses.Free()
	t.tape.Free()
}
