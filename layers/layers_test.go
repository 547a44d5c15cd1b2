package layers_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/autodiff/gradcheck"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
)

func Example() {
	architecture, _ := layers.Named("L2A")
	device := tensor.Reference()
	network, err := layers.New(device, layers.Spec{Architecture: architecture, Words: 100, Dimension: 8, Classes: 3}, 1)
	if err != nil {
		log.Fatal(err)
	}
	var batch layers.Messages
	batch.Add([]int32{5, 17, 5, 99})
	batch.Add([]int32{42})

	tape := autodiff.NewTape(device)
	weights := network.Constants(nil, tape)
	fmt.Println(network.Logits(weights, &batch, layers.Dropout{}).Data())
	// Output: float64[2 3]
}

func randomBatch(seed uint64, words int, lengths ...int) (*layers.Batch, [][]int32) {
	random, batch, messages := rand.New(rand.NewPCG(seed, 0)), new(layers.Batch), make([][]int32, len(lengths))
	for i, length := range lengths {
		for range length {
			messages[i] = append(messages[i], random.Int32N(int32(words)))
		}
		batch.Add(messages[i])
	}
	return batch, messages
}

// randomInputs has no zero parameter, which would hide the gradients below it.
func randomInputs(spec layers.Spec) (inputs []gradcheck.Input) {
	for i, p := range spec.Parameters() {
		input := gradcheck.Random(uint64(i), p.Shape...)
		for j := range input.Values {
			input.Values[j] *= 2 * max(p.Bound, 0.05)
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func TestEveryArchitecturePassesTheGradientCheck(t *testing.T) {
	if len(layers.Names()) != 12 {
		t.Fatalf("the thesis has twelve architectures, not %v", layers.Names())
	}
	batch, _ := randomBatch(1, 20, 0, 3, 31)
	for _, name := range layers.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			architecture, _ := layers.Named(name)
			spec := layers.Spec{Architecture: architecture, Words: len(batch.Words), Dimension: 6, Classes: 3}
			loss := func(weights []*autodiff.Value) *autodiff.Value {
				logits := spec.Logits(weights, &batch.Messages, layers.Dropout{Embedding: 0.2, Pooled: 0.2, Seed: 1})
				return logits.CrossEntropy([]int32{0, 2, 1}, []float64{1, 2, 3})
			}
			if err := (gradcheck.Checker{Samples: 10}).Check(loss, randomInputs(spec)...); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAMessageGetsTheSameBitsInAnyBatch(t *testing.T) {
	device, err := tensor.Open("cpu", 3)
	if err != nil {
		t.Fatal(err)
	}
	batch, messages := randomBatch(2, 500, slices.Repeat([]int{0, 1, 2, 7, 22, 60}, 20)...)
	for _, name := range layers.Names() {
		architecture, _ := layers.Named(name)
		network := &layers.Network{Spec: layers.Spec{Architecture: architecture, Words: 500, Dimension: 52, Classes: 3}}
		for _, input := range randomInputs(network.Spec) {
			network.Weights = append(network.Weights, tensor.From(device, input.Values, input.Shape...))
		}
		tape := autodiff.NewTape(device)
		logits := func(b *layers.Batch) []float32 {
			tape.Reset()
			values, err := tensor.Read[float32](network.Logits(network.Variables(nil, tape, b), &b.Messages, layers.Dropout{}).Data())
			if err != nil {
				t.Fatal(err)
			}
			return values
		}
		together := logits(batch)
		var alone layers.Batch
		for i, message := range messages[:12] {
			alone.Reset()
			alone.Add(message)
			if got, want := logits(&alone), together[3*i:][:3]; !slices.Equal(got, want) {
				t.Fatalf("%s, message %d: %v alone, %v in a batch", name, i, got, want)
			}
		}
	}
}

func TestBatchListsEachWordOnce(t *testing.T) {
	batch, messages := randomBatch(3, 3000, 5000, 1, 900)
	var restored []int32
	for _, token := range batch.Tokens {
		restored = append(restored, batch.Words[token])
	}
	all := slices.Concat(messages...)
	if !slices.Equal(restored, all) {
		t.Error("the tokens do not give back the messages")
	}
	if want := len(slices.Compact(slices.Sorted(slices.Values(all)))); len(batch.Words) != want {
		t.Errorf("%d words, want %d", len(batch.Words), want)
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	last := layers.Layer{Filters: 4, Width: 2}
	for want, architecture := range map[string]layers.Architecture{
		"needs a convolutional layer": {},
		"layer 1 needs 1 to":          {Layers: []layers.Layer{{Width: 3}}},
		"layer 1 needs a pool_width":  {Layers: []layers.Layer{last, last}},
		"remove its pool_width":       {Layers: []layers.Layer{{Filters: 4, Width: 2, PoolWidth: 2}}},
		"hidden layer 2":              {Layers: []layers.Layer{last}, Hidden: []int{4, -1}},
	} {
		if err := architecture.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
