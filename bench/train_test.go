package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/train"
)

// zipfBatches are like tweets: 22 tokens on average, and about 4,300 distinct in 1,000.
// The words are spread over a table of the given size.
func zipfBatches(count, size, words int) (batches []layers.Batch, labels []int32) {
	random := rand.New(rand.NewPCG(1, 1))
	const inUse = 100_000
	zipf := rand.NewZipf(random, 1.22, 2, inUse-1)
	batches = make([]layers.Batch, count)
	for i := range batches {
		for range size {
			ids := make([]int32, 10+random.IntN(25))
			for j := range ids {
				ids[j] = int32(zipf.Uint64()) * int32(words/inUse)
			}
			batches[i].Add(ids)
		}
	}
	for range size {
		labels = append(labels, random.Int32N(3))
	}
	return batches, labels
}

func benchmarkStep(b *testing.B, name string, batch, words int) {
	b.Helper()
	spec := layers.Spec{Architecture: must(layers.Named(name))(b), Words: words, Dimension: 52, Classes: 3}
	network := must(layers.New(openDevice(b), spec, 1))(b)
	trainer := must(train.NewTrainer(network, must(train.LoadRecipe("thesis"))(b).Supervised.Phase, 1))(b)
	defer trainer.Free()
	batches, labels := zipfBatches(32, batch, words)
	step := func(i int) {
		if err := trainer.Step(&batches[i%len(batches)], labels); err != nil {
			b.Fatal(err)
		}
	}
	for i := range batches { // so that memory has settled
		step(i)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		step(i)
	}
	must(trainer.Loss())(b)
	b.ReportMetric(float64(batch*b.N)/b.Elapsed().Seconds(), "messages/s")
}

// BenchmarkStep is a whole training step with AdaDelta, the embeddings included.
func BenchmarkStep(b *testing.B) {
	for _, name := range layers.Names() {
		for _, batch := range []int{1000, 100} {
			b.Run(fmt.Sprintf("%s/batch=%d", name, batch), func(b *testing.B) { benchmarkStep(b, name, batch, 100_000) })
		}
	}
}

// BenchmarkVocabulary shows what the size of the embedding table costs a step.
func BenchmarkVocabulary(b *testing.B) {
	for _, words := range []int{100_000, 1_400_000} {
		b.Run(fmt.Sprint("words=", words), func(b *testing.B) { benchmarkStep(b, "L3A", 1000, words) })
	}
}
