package bench

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/text"
)

var (
	modelFlag    = flag.String("model", "", "a model to predict with, in place of an untrained L3A")
	messagesFlag = flag.String("messages", "", "a file with a message on each line, in place of made-up ones")
)

const vocabulary = 100_000

func wordName(id int32) string { return fmt.Sprint("w", id) }

func messages(b *testing.B) (all []string) {
	b.Helper()
	if *messagesFlag != "" {
		return strings.Split(strings.TrimSpace(string(must.Get(os.ReadFile(*messagesFlag))(b))), "\n")
	}
	draw := zipfMessages(vocabulary)
	for range 20_000 {
		var words []string
		for _, id := range draw() {
			words = append(words, wordName(id))
		}
		all = append(all, strings.Join(words, " "))
	}
	return all
}

func openModel(b *testing.B) *valence.Model {
	b.Helper()
	if *modelFlag != "" {
		return must.Get(valence.LoadOn(openDevice(b), *modelFlag))(b)
	}
	words := new(text.Vocabulary)
	for id := range int32(vocabulary) {
		words.Add([]byte(wordName(id)))
	}
	network := valence.Network{Network: newNetwork(b, "L3A", vocabulary), Words: words}
	return must.Get(valence.FromNetwork(network, text.Tokenizer{}, []string{"a", "b", "c"}))(b)
}

func newNetwork(b *testing.B, name string, words int) *layers.Network {
	b.Helper()
	spec := layers.Spec{Architecture: must.Get(layers.Named(name))(b), Words: words, Dimension: 52, Classes: 3}
	return must.Get(layers.New(openDevice(b), spec, 1))(b)
}

func reportMessages(b *testing.B, each int) {
	b.Helper()
	b.ReportMetric(float64(each*b.N)/b.Elapsed().Seconds(), "messages/s")
}

// BenchmarkPredict goes from raw text to labels.
func BenchmarkPredict(b *testing.B) {
	model, texts := openModel(b), messages(b)
	all := func(b *testing.B, model *valence.Model) {
		b.Helper()
		for b.Loop() {
			must.Get(model.PredictAll(b.Context(), texts))(b)
		}
		reportMessages(b, len(texts))
	}
	b.Run("all", func(b *testing.B) { all(b, model) })
	if quantised, err := model.Int8(); err == nil {
		b.Run("int8", func(b *testing.B) { all(b, quantised) })
	}
	b.Run("one", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			must.Get(model.Predict(texts[i%len(texts)]))(b)
		}
		reportMessages(b, 1)
	})
}

func BenchmarkTokenize(b *testing.B) {
	texts, tokens := messages(b), new(text.Tokens)
	for i := 0; b.Loop(); i++ {
		text.Tokenizer{MaxRepeat: 3}.Scan(tokens, texts[i%len(texts)])
	}
	reportMessages(b, 1)
}
