package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/train"
)

// zipfMessages draws messages like tweets: 22 tokens on average, and about 4,300 distinct in 1,000.
// The words are spread over a table of the given size.
func zipfMessages(words int) func() []int32 {
	random := rand.New(rand.NewPCG(1, 1))
	zipf := rand.NewZipf(random, 1.22, 2, vocabulary-1)
	return func() []int32 {
		ids := make([]int32, 10+random.IntN(25))
		for i := range ids {
			ids[i] = int32(zipf.Uint64()) * int32(words/vocabulary)
		}
		return ids
	}
}

func zipfBatches(count, size, words int) []layers.Batch {
	draw := zipfMessages(words)
	batches := make([]layers.Batch, count)
	for i := range count * size {
		batches[i/size].Add(draw())
	}
	return batches
}

func benchmarkStep(b *testing.B, network *layers.Network, recipe string, batch int) {
	b.Helper()
	trainer := must.Get(train.NewTrainer(network, must.Get(train.LoadRecipe(recipe))(b).Supervised.Phase, 1))(b)
	defer trainer.Free()
	batches, labels := zipfBatches(32, batch, network.Words), make([]int32, batch)
	for i := range labels {
		labels[i] = int32(i * 7919 % network.Classes)
	}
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
	must.Get(trainer.Loss())(b)
	reportMessages(b, batch)
}

// BenchmarkStep is a whole training step with AdaDelta, the embeddings included.
func BenchmarkStep(b *testing.B) {
	for _, name := range layers.Names() {
		for _, batch := range []int{1000, 100} {
			b.Run(fmt.Sprintf("%s/batch=%d", name, batch), func(b *testing.B) { benchmarkStep(b, newNetwork(b, name, vocabulary), "thesis", batch) })
		}
	}
}

// BenchmarkVocabulary shows what the size of the embedding table costs a step.
func BenchmarkVocabulary(b *testing.B) {
	for _, words := range []int{100_000, 1_400_000} {
		b.Run(fmt.Sprint("words=", words), func(b *testing.B) { benchmarkStep(b, newNetwork(b, "L3A", words), "thesis", 1000) })
	}
}

// BenchmarkHashtags shows what the number of labels costs a step with the ranking loss.
func BenchmarkHashtags(b *testing.B) {
	for _, tags := range []int{100, 10_000} {
		b.Run(fmt.Sprint("tags=", tags), func(b *testing.B) {
			benchmarkStep(b, newNetwork(b, "L1A", vocabulary).WithNewHead(tags), "hashtags", 100)
		})
	}
}
