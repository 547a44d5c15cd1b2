package w2v_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/text/corpus"
	"github.com/valence-ml/valence/w2v"
)

func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	files, _ := sample.Write(folder)

	text, err := corpus.Read(context.Background(), []string{files.Raw}, corpus.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer text.Close() //nolint:errcheck // it was only read
	options := w2v.Defaults()
	options.Sample = 0.01
	vectors, err := w2v.Train(context.Background(), text, options)
	if err != nil {
		log.Panic(err)
	}
	space, _ := w2v.NewSpace(vectors, 0, 0)
	nearest, _ := space.Similar("monday", 1)
	fmt.Println(strings.HasSuffix(nearest[0].Word, "day"))
	// Output: true
}

func fileOf(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must.Get(0, os.WriteFile(path, []byte(content), 0o600))(t)
	return path
}

func corpusOf(t *testing.T, content string) *corpus.Corpus {
	t.Helper()
	c := must.Get(corpus.Read(t.Context(), []string{fileOf(t, "corpus.txt", content)}, corpus.Options{Pretokenized: true}))(t)
	t.Cleanup(func() { must.Get(0, c.Close())(t) })
	return c
}

// topics is sentences of 20 words, each from one of some topics of 10 words: a0 to a9, b0 to b9, and so on.
func topics(names string, sentences int, separator string) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for range sentences {
		topic := names[random.IntN(len(names))]
		for range 20 {
			fmt.Fprintf(&text, "%c%d ", topic, random.IntN(10))
		}
		text.WriteString(separator)
	}
	return text.String()
}

func small() w2v.Options {
	o := w2v.Defaults()
	o.Dimension, o.Sample = 20, 0
	return o
}

func checkTopics(t *testing.T, v *w2v.Vectors, names string) {
	t.Helper()
	space := must.Get(w2v.NewSpace(v, 0, 0))(t)
	for _, topic := range names {
		for _, neighbour := range must.Get(space.Similar(string(topic)+"0", 9))(t) {
			if rune(neighbour.Word[0]) != topic {
				t.Fatalf("%c0 is near %v", topic, neighbour)
			}
		}
	}
}

func TestEveryModeLearnsTopicsAndRepeatsOnOneThread(t *testing.T) {
	text := corpusOf(t, topics("abcdef", 1500, "\n"))
	for name, change := range map[string]func(*w2v.Options){
		"skip-gram":           func(*w2v.Options) {},
		"CBOW":                func(o *w2v.Options) { o.CBOW = true },
		"hierarchical":        func(o *w2v.Options) { o.Hierarchical, o.Negative = true, 0 },
		"CBOW, hierarchical":  func(o *w2v.Options) { o.CBOW, o.Hierarchical, o.Dimension = true, true, 301 },
		"one negative":        func(o *w2v.Options) { o.Negative, o.Dimension, o.Sample = 1, 7, 0.005 },
		"wide, many negative": func(o *w2v.Options) { o.Window, o.Negative = 40, 14 },
	} {
		t.Run(name, func(t *testing.T) {
			o := small()
			change(&o)
			o.Threads = 32
			checkTopics(t, must.Get(w2v.Train(t.Context(), text, o))(t), "abcdef")

			var losses []float64
			o.Threads, o.OnProgress = 1, func(p w2v.Progress) {
				if p.Epoch > 0 {
					losses = append(losses, p.Loss)
				}
			}
			first, second := must.Get(w2v.Train(t.Context(), text, o))(t), must.Get(w2v.Train(t.Context(), text, o))(t)
			untrained := float64(max(o.Negative+1, 6)) * math.Ln2
			if !slices.Equal(first.Data, second.Data) || len(losses) != 2*o.Epochs || !(0 < losses[4] && losses[4] < 0.8*untrained) {
				t.Errorf("two runs differ, or the losses are %v", losses)
			}
		})
	}
}

// The topics y and z come only after the first million tokens.
func TestACorpusOfOneLineIsTrainedOnWhole(t *testing.T) {
	o, read := small(), int64(0)
	o.Epochs, o.OnProgress = 1, func(p w2v.Progress) { read = p.Tokens }
	vectors := must.Get(w2v.Train(t.Context(), corpusOf(t, topics("ab", 50_000, "")+topics("yz", 50_000, "")), o))(t)
	if checkTopics(t, vectors, "abyz"); read != 2_000_000 {
		t.Errorf("read %d tokens", read)
	}
}

// In gensim a float32 sum stops growing at 2²⁷, so that later epochs seem to have no loss.
func TestTheLossOfALongRunStaysTrue(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	o, total, last := small(), 0.0, 0.0
	o.Dimension, o.Epochs, o.Window, o.Rate = 1, 600, 10, 1e-9 // so slow that the loss stays that of guessing
	const tokens, pairsForEach = 20 * 500, 8                   // at least
	o.OnProgress = func(p w2v.Progress) {
		if p.Epoch > 0 {
			total, last = total+p.Loss*tokens*pairsForEach, p.Loss
		}
	}
	must.Get(w2v.Train(t.Context(), corpusOf(t, topics("abcdefghijklmnopqrstuvwxyz", tokens/20, "\n")), o))(t)
	if total < 1<<27 || !(math.Abs(last-6*math.Ln2) < 0.1) {
		t.Errorf("after a loss of %g in all, an epoch's is %v", total, last)
	}
}

func TestTheVocabularyIsTheMostFrequentWords(t *testing.T) {
	o := small()
	o.MinCount, o.MaxWords = 2, 3
	vectors := must.Get(w2v.Train(t.Context(), corpusOf(t, "d d c c c once\nb b b a a a a e e"), o))(t)
	if got := fmt.Sprint(vectors.Words.Word(0), vectors.Words.Word(1), vectors.Words.Word(2), vectors.Words.Len()); got != "abc3" {
		t.Errorf("got %s", got)
	}
}

func TestFaultsAreErrors(t *testing.T) {
	if _, err := w2v.Train(t.Context(), corpusOf(t, " \n\nrare words only\n"), small()); err == nil || !strings.Contains(err.Error(), "lower the minimum count") {
		t.Errorf("with no frequent words, got %v", err)
	}
	text, o := corpusOf(t, topics("abc", 500, "\n")), small()
	o.Rate = 100
	if _, err := w2v.Train(t.Context(), text, o); err == nil || !strings.Contains(err.Error(), "lower its rate") {
		t.Errorf("at a rate of 100, got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w2v.Train(ctx, text, small()); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled, got %v", err)
	}
}
