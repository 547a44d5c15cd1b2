package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
)

// eachFile opens the files in turn, or standard input if there are none.
func eachFile(paths []string, options datafile.Options, visit func(*datafile.Reader) error) error {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		reader, err := datafile.Open(path, options)
		if err != nil {
			return err
		}
		if err := errors.Join(visit(reader), reader.Close()); err != nil {
			return err
		}
	}
	return nil
}

// rewrite tokenises the messages of files in parallel, and writes what appendLine makes of each.
func rewrite(paths []string, files FileFlags, threads int, tokenizer text.Tokenizer, appendLine func([]byte, datafile.Record, *text.Tokens) []byte) error {
	const chunkRecords, chunkBytes = 4096, 256 << 10
	newWorker := func() func([]datafile.Record) output {
		var tokens text.Tokens
		size := 0
		return func(records []datafile.Record) output {
			lines := make([]byte, 0, size+size/8)
			for _, record := range records {
				tokenizer.Scan(&tokens, record.Text)
				lines = appendLine(lines, record, &tokens)
			}
			size = len(lines)
			return output{text: lines}
		}
	}
	return eachFile(paths, files.options(), func(reader *datafile.Reader) error {
		return pipeline.Run(context.Background(), threads, reader.Chunks(chunkRecords, chunkBytes), newWorker, output.write)
	})
}

type tokenizeCommand struct {
	Files     []string `arg:"" optional:"" name:"file" help:"Data files (default: standard input)."`
	Model     string   `xor:"case,negation,repeat" placeholder:"MODEL" help:"Tokenise as this model does."`
	KeepCase  bool     `xor:"case" help:"Do not lower-case."`
	Negation  bool     `xor:"negation" help:"Add _NEG to the words between a negation and the end of its clause."`
	MaxRepeat *uint8   `xor:"repeat" placeholder:"N" help:"Shorten longer runs of a character; 0 keeps them (default: as the default recipe does)."`
	FileFlags
	ThreadFlags
}

func (*tokenizeCommand) Help() string { return example(`valence tokenize tweets.csv > tokens.txt`) }

func (c *tokenizeCommand) Run() error {
	recipe, err := train.LoadRecipe()
	if err != nil {
		return err
	}
	tokenizer := recipe.Tokenizer
	if tokenizer.KeepCase, tokenizer.Negation = c.KeepCase, c.Negation; c.MaxRepeat != nil {
		tokenizer.MaxRepeat = int(*c.MaxRepeat)
	}
	if c.Model != "" {
		model, err := valence.Load(c.Model)
		if err != nil {
			return err
		}
		tokenizer = model.Tokenizer()
	}
	return rewrite(c.Files, c.FileFlags, c.threads(), tokenizer, func(line []byte, _ datafile.Record, tokens *text.Tokens) []byte {
		for i := range tokens.Len() {
			if i > 0 {
				line = append(line, ' ')
			}
			line = append(line, tokens.Text(i)...)
		}
		return append(line, '\n')
	})
}

type distantCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"Data files (default: standard input)."`
	FileFlags
	ThreadFlags
}

func (*distantCommand) Help() string { return example(`valence distant raw.txt > labelled.tsv`) }

func (c *distantCommand) Run() error {
	return rewrite(c.Files, c.FileFlags, c.threads(), text.Tokenizer{}, func(line []byte, record datafile.Record, tokens *text.Tokens) []byte {
		polarity := tokens.StripLabel(record.Label)
		if polarity != text.Negative && polarity != text.Positive {
			return line
		}
		return append(tokens.AppendRaw(append(append(line, polarity.String()...), '\t')), '\n')
	})
}

type hashtagsCommand struct {
	Files []string `arg:"" name:"file" help:"Data files of raw messages."`
	Top   uint16   `default:"100" help:"How many of the most frequent hashtags are labels."`
	FileFlags
}

func (*hashtagsCommand) Help() string {
	return example(`valence hashtags --top 100 raw.txt > labelled.tsv`)
}

func (c *hashtagsCommand) Run() error {
	labeller, err := train.NewHashtagLabeller(c.options(), int(c.Top), c.Files...)
	if err != nil {
		return err
	}
	set, err := labeller.Read(c.options(), c.Files...)
	out := output{err: err}
	for i, message := range set.Texts {
		out.text = fmt.Appendf(out.text, "%s\t%s\n", set.Labels[i], message)
	}
	return out.write()
}
