package train

import (
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
)

// A parameter is the optimiser's state for one tensor of weights.
type parameter struct {
	name                             string
	frozen                           bool
	optimiser                        kernels.Optimiser
	weights                          tensor.Tensor
	first, second, average, lastStep tensor.Tensor // as needed
	rows                             []int32       // of the step, if it has lastStep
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

func (p *parameter) update(step int) kernels.Update {
	return kernels.Update{
		Optimiser: p.optimiser, Step: step, Columns: p.weights.Columns(), Weights: p.weights.Buffer(),
		First: p.first.Buffer(), Second: p.second.Buffer(), Average: p.average.Buffer(), LastStep: p.lastStep.Buffer(),
	}
}

// Snapshot copies the weights to predict with into a network of the same shape:
// their moving average, if the phase keeps one.
func (t *Trainer) Snapshot(into *layers.Network) error {
	for i, weights := range into.Weights {
		t.parameters[i].snapshot(weights, t.steps)
	}
	if t.labels != nil {
		table := &t.parameters[len(into.Weights)]
		rows := tensor.EmptyLike(t.tape.Device(), table.weights)
		defer rows.Free()
		table.snapshot(rows, t.steps)
		if err := transpose(into.Weights[len(into.Weights)-2], rows); err != nil {
			return err
		}
	}
	return t.tape.Device().Backend().Sync()
}

func (p *parameter) snapshot(into tensor.Tensor, step int) {
	if p.average.Present() && !p.frozen {
		into.Device().Backend().Averaged(into.Buffer(), p.update(step))
	} else {
		into.CopyFrom(p.weights)
	}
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
