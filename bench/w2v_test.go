package bench

import (
	"path/filepath"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text/corpus"
	"github.com/valence-ml/valence/w2v"
)

func readTweets(b *testing.B) *corpus.Corpus {
	b.Helper()
	files := must.Get(filepath.Glob(realdata.Path(b, "distant/*.gz")))(b)
	c := must.Get(corpus.Read(b.Context(), files, corpus.Options{Folder: b.TempDir()}))(b)
	b.Cleanup(func() { _ = c.Close() })
	return c
}

// BenchmarkCorpus decompresses, tokenises and numbers 2.7M tweets.
func BenchmarkCorpus(b *testing.B) {
	tokens := 0
	for b.Loop() {
		tokens += readTweets(b).Parts[0].Tokens()
	}
	b.ReportMetric(float64(tokens)/b.Elapsed().Seconds(), "tokens/s")
}

// BenchmarkWord2Vec is one epoch over them.
func BenchmarkWord2Vec(b *testing.B) {
	tweets := readTweets(b)
	for _, c := range []struct {
		name   string
		change func(*w2v.Options)
	}{
		{"skip-gram", func(*w2v.Options) {}},
		{"d=300", func(o *w2v.Options) { o.Dimension = 300 }},
		{"CBOW", func(o *w2v.Options) { o.CBOW = true }},
		{"hierarchical", func(o *w2v.Options) { o.Hierarchical = true }},
	} {
		b.Run(c.name, func(b *testing.B) {
			options := w2v.Defaults()
			options.Epochs = 1
			c.change(&options)
			for b.Loop() {
				must.Get(w2v.Train(b.Context(), tweets, options))(b)
			}
			b.ReportMetric(float64(b.N*tweets.Parts[0].Tokens())/b.Elapsed().Seconds(), "tokens/s")
		})
	}
}
