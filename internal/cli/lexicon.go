package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/valence-ml/valence/svm/features"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/text/pos"
	"github.com/valence-ml/valence/train"
)

type lexiconCommand struct {
	Files       []string `arg:"" name:"file" help:"Messages to label by their emoticons."`
	Out         string   `default:"-" placeholder:"FILE" help:"The file to write (default: standard output)."`
	Kind        string   `enum:"pmi,svm" default:"pmi" help:"pmi for one score a term; svm for a weight for each of negative, neutral and positive."`
	MinCount    uint32   `default:"5" help:"Leave out terms that are in fewer messages."`
	MaxMessages uint32   `placeholder:"N" help:"The most to draw for each class (default: 1000000 for pmi, 100000 for svm)."`
	Seed        uint64   `default:"1" help:"The seed of that draw."`
	FileFlags
	ThreadFlags
}

func (*lexiconCommand) Help() string {
	return `Example:

	valence lexicon raw/*.txt --out pmi.tsv
	valence train --recipe svm --lexicon pmi.tsv --train labelled.csv`
}

func (c *lexiconCommand) Run() error {
	recipe, err := train.LoadRecipe()
	if err := cmp.Or(err, checkOutput(c.Out, c.Files...)); err != nil {
		return err
	}
	builder := features.Builder{Tokenizer: recipe.Tokenizer, MinCount: int(c.MinCount), Threads: c.threads()}
	build, most := builder.PMI, 1_000_000
	if c.Kind == "svm" {
		build, most = builder.SVM, 100_000
	}
	sample, err := features.DrawSample(context.Background(), c.Files, c.options(), cmp.Or(int(c.MaxMessages), most), c.Seed)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Drew %d negative, %d unlabelled and %d positive messages.\n", len(sample[0]), len(sample[1]), len(sample[2]))
	built, err := build(context.Background(), sample)
	if err != nil {
		return err
	}
	return writeOutput(c.Out, built.Write)
}

type tagCommand struct {
	Files    []string `arg:"" optional:"" name:"file" help:"Data files (default: standard input)."`
	Train    string   `placeholder:"FILE" help:"Train a tagger first, on lines of \"token TAB tag\", in place of the built-in one."`
	Clusters string   `placeholder:"FILE" help:"With --train, Brown clusters, such as ARK's 50mpaths2."`
	FileFlags
	ThreadFlags
}

func (*tagCommand) Help() string { return example(`echo "so proud of you" | valence tag`) }

func (c *tagCommand) Run() error {
	tagger, err := c.tagger()
	if err != nil {
		return err
	}
	return rewrite(c.Files, c.FileFlags, c.threads(), text.Tokenizer{}, func(line []byte, _ datafile.Record, tokens *text.Tokens) []byte {
		for i, tag := range tagger.Tag(tokens.AllRaw()) {
			line = fmt.Appendf(line, "%s\t%s\n", tokens.Raw(i), tag)
		}
		return append(line, '\n')
	})
}

func (c *tagCommand) tagger() (*pos.Tagger, error) {
	if c.Train == "" && c.Clusters != "" {
		return nil, usage("--clusters needs --train, since the built-in tagger was trained without")
	} else if c.Train == "" {
		return pos.Builtin(), nil
	}
	sentences, err := pos.ReadSentences(c.Train)
	var clusters pos.Clusters
	if err == nil && c.Clusters != "" {
		clusters, err = pos.ReadClusters(c.Clusters)
	}
	if err != nil {
		return nil, err
	}
	return pos.Train(context.Background(), sentences, clusters)
}
