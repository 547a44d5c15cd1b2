package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/valence-ml/valence/text/corpus"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
	"github.com/valence-ml/valence/w2v"
)

type w2vTrainCommand struct {
	Corpus       []string `sep:"none" placeholder:"FILE" help:"Text, a message to a line, or any data file. May be repeated, and takes wildcards."`
	More         []string `arg:"" optional:"" name:"file" help:"More of the corpus."`
	Out          string   `required:"" placeholder:"VECTORS" help:"The file to write."`
	Pretokenized bool     `help:"Take the tokens between white space as they are."`
	VectorFormatFlag

	Dim      int     `group:"Settings" default:"${dimension}" help:"The size of a vector."`
	Window   int     `group:"Settings" default:"${window}" help:"The most words on each side."`
	MinCount int     `group:"Settings" default:"${minCount}" help:"Drop rarer words."`
	MaxWords int     `group:"Settings" placeholder:"N" help:"Keep only the most frequent words."`
	Sample   float64 `group:"Settings" default:"${sample}" help:"Thin out words with more than this share of the text; 0 keeps all."`
	CBOW     bool    `group:"Settings" name:"cbow" help:"Continuous bag of words, in place of skip-gram."`
	HS       bool    `group:"Settings" name:"hs" aliases:"hierarchical" help:"Hierarchical softmax, in place of negative sampling."`
	Negative int     `group:"Settings" default:"${negative}" help:"Negative samples for each word."`
	Epochs   int     `group:"Settings" default:"${epochs}" help:"Passes over the corpus."`
	Rate     float64 `group:"Settings" default:"${rate}" help:"The learning rate at the start."`
	Seed     uint64  `group:"Settings" default:"1" help:"With --threads 1, a seed gives the same bits."`
	FileFlags
	ThreadFlags
}

func w2vDefaults() map[string]string {
	o, values := w2v.Defaults(), map[string]string{}
	for name, value := range map[string]any{
		"dimension": o.Dimension, "window": o.Window, "minCount": o.MinCount, "sample": o.Sample,
		"negative": o.Negative, "epochs": o.Epochs, "rate": o.Rate,
	} {
		values[name] = fmt.Sprint(value)
	}
	return values
}

func (*w2vTrainCommand) Help() string {
	return `Examples:

	valence w2v train --corpus tweets.txt --out tweets.bin
	valence w2v train --corpus text8 --pretokenized --dim 300 --cbow --out text8.txt`
}

func (c *w2vTrainCommand) Run() (err error) {
	limitGarbage(trainingGarbage)
	options := w2v.Options{
		Dimension: c.Dim, Window: c.Window, MinCount: c.MinCount, MaxWords: c.MaxWords, Sample: c.Sample, CBOW: c.CBOW,
		Hierarchical: c.HS, Negative: c.Negative, Epochs: c.Epochs, Rate: c.Rate, Seed: c.Seed, Threads: c.threads(),
	}
	files := train.Data{Corpus: slices.Concat(c.Corpus, c.More)}
	if err := options.Validate(); err != nil {
		return usageError{err}
	} else if len(files.Corpus) == 0 {
		return usage("give the text with --corpus")
	}
	if err := cmp.Or(files.Resolve(""), checkOutput(c.Out, files.Corpus...)); err != nil {
		return err
	}
	tokens, err := c.read(files.Corpus)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tokens.Close()) }()

	progress, began := newConsole(train.Recipe{}), time.Now()
	progress.Note(fmt.Sprintf("Read %d tokens, %d of them distinct.", tokens.Parts[0].Tokens(), tokens.Words.Len()))
	options.OnProgress = func(p w2v.Progress) {
		if progress.Progress(train.EmbeddingPhase, p.Tokens, p.Total); p.Epoch > 0 {
			progress.Report(train.Report{Phase: train.EmbeddingPhase, Epoch: float64(p.Epoch), Loss: p.Loss, Rate: p.Rate})
		}
	}
	vectors, err := w2v.Train(context.Background(), tokens, options)
	if err == nil {
		err = c.save(vectors, c.Out)
	}
	if progress.clear(); err == nil {
		progress.Note(fmt.Sprintf("Wrote %d vectors to %s in %v.", vectors.Words.Len(), c.Out, time.Since(began).Round(100*time.Millisecond)))
	}
	return err
}

func (c *w2vTrainCommand) read(paths []string) (*corpus.Corpus, error) {
	recipe, err := train.LoadRecipe()
	if err != nil {
		return nil, err
	}
	options := corpus.Options{Files: c.options(), Tokenizer: recipe.Tokenizer, Pretokenized: c.Pretokenized, Threads: c.threads()}
	if c.Pretokenized && c.TextColumn == "" {
		options.Files.Format = cmp.Or(options.Files.Format, datafile.Lines)
	}
	// The system's temporary folder is often in memory, and the ids can be larger than that.
	if info, err := os.Stat(c.Out); c.Out != "-" && (err != nil || info.Mode().IsRegular()) {
		options.Folder = filepath.Dir(c.Out)
	}
	return corpus.Read(context.Background(), paths, options)
}
