package train_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/train"
)

// A fixture is the output of bench/peers/fixture.py.
type fixture struct {
	Spec         layers.Spec
	ClassWeights []float64 `json:"class_weights"`
	Batches      []struct {
		Messages [][]int32
		Labels   []int32
	}
	Weights, Gradients [][]float64
	Logits             []float64
	Runs               map[string]struct {
		Losses  []float64
		Weights [][]float64
	}
}

func (f *fixture) network(device *tensor.Device) *layers.Network {
	network := &layers.Network{Spec: f.Spec}
	for i, p := range f.Spec.Parameters() {
		network.Weights = append(network.Weights, tensor.From(device, f.Weights[i], p.Shape...))
	}
	return network
}

func (f *fixture) batch(step int) (*layers.Batch, []int32) {
	batch := new(layers.Batch)
	for _, message := range f.Batches[step].Messages {
		batch.Add(message)
	}
	return batch, f.Batches[step].Labels
}

func TestAgreesWithPyTorch(t *testing.T) {
	var f fixture
	must.Succeed(t, json.Unmarshal(must.Get(os.ReadFile("testdata/pytorch.json"))(t), &f))
	for device, tolerance := range map[*tensor.Device]float64{tensor.Reference(): 1e-11, must.Get(tensor.Open("cpu", 2))(t): 2e-5} {
		same := func(t *testing.T, what string, got, want []float64, tolerance float64) {
			t.Helper()
			if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, tolerance)); diff != "" {
				t.Errorf("%s (-PyTorch +Valence):\n%s", what, diff)
			}
		}
		t.Run(device.String()+"/gradients", func(t *testing.T) {
			tape, network := autodiff.NewTape(device), f.network(device)
			var variables []*autodiff.Value
			for _, weights := range network.Weights {
				variables = append(variables, tape.Variable(weights))
			}
			batch, labels := f.batch(0)
			logits := network.Logits(append([]*autodiff.Value{variables[0].Embedding(batch.Words)}, variables[1:]...), &batch.Messages, layers.Dropout{})
			tape.Backward(logits.CrossEntropy(labels, f.ClassWeights))
			same(t, "logits", must.Get(tensor.Read[float64](logits.Data()))(t), f.Logits, tolerance)
			for i, p := range network.Parameters() {
				same(t, p.Name, must.Get(tensor.Read[float64](variables[i].Grad()))(t), f.Gradients[i], tolerance)
			}
		})
		for rule, want := range f.Runs {
			t.Run(device.String()+"/"+rule, func(t *testing.T) {
				network, losses := descend(t, &f, device, rule)
				same(t, "losses", losses, want.Losses, max(tolerance, 1e-6)) // the trainer reads them as float32
				for i, p := range network.Parameters() {
					same(t, p.Name, must.Get(tensor.Read[float64](network.Weights[i]))(t), want.Weights[i], tolerance)
				}
			})
		}
	}
}

func descend(t *testing.T, f *fixture, device *tensor.Device, rule string) (_ *layers.Network, losses []float64) {
	t.Helper()
	phase := train.Phase{Epochs: 1, ReportsPerEpoch: 1, Optimiser: train.Optimiser{Rule: rule}, Embeddings: train.Optimiser{Rule: rule}}
	if rule == "adam" {
		phase.Optimiser.L2, phase.Embeddings.Rule = 0.01, "frozen"
	}
	network := f.network(device)
	trainer := must.Get(train.NewTrainer(network, phase, 1))(t)
	trainer.ClassWeights = f.ClassWeights
	for step := range f.Batches {
		must.Succeed(t, trainer.Step(f.batch(step)))
		losses = append(losses, must.Get(trainer.Loss())(t))
	}
	return network, losses
}
