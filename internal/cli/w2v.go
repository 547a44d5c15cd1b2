package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"github.com/valence-ml/valence/w2v"
)

type w2vCommands struct {
	Train   w2vTrainCommand `cmd:"" help:"Train word vectors."`
	Similar similarCommand  `cmd:"" help:"List the words nearest to a word."`
	Analogy analogyCommand  `cmd:"" help:"Answer \"A is to B as C is to what?\"."`
	Eval    w2vEvalCommand  `cmd:"" help:"Score vectors on word pairs and analogies."`
	Convert convertCommand  `cmd:"" help:"Write vectors in another format."`
}

// VectorFormatFlag chooses how vectors are written.
type VectorFormatFlag struct {
	Format w2v.Format `enum:",binary,text,glove" default:"" placeholder:"FORMAT" help:"binary, text or glove (default: text for .txt and .vec, else binary)."`
}

func (f VectorFormatFlag) save(v *w2v.Vectors, path string) error {
	format := w2v.FormatOf(path)
	if path == "-" {
		format = w2v.Text
	}
	return writeOutput(path, func(w io.Writer) error { return v.Write(w, cmp.Or(f.Format, format)) })
}

// SpaceFlags load vectors to search.
type SpaceFlags struct {
	Vectors  string `arg:"" help:"A file in word2vec's binary or text format, or GloVe's."`
	MaxWords int    `placeholder:"N" help:"Use only the first words, which are the most frequent."`
	JSON     bool   `name:"json" help:"Write lines of JSON."`
	ThreadFlags
}

func (f SpaceFlags) space() (*w2v.Space, error) {
	vectors, err := w2v.Load(f.Vectors)
	if err != nil {
		return nil, err
	}
	return w2v.NewSpace(vectors, f.MaxWords, f.threads())
}

func (f SpaceFlags) list(question func(*w2v.Space) ([]w2v.Neighbour, error)) error {
	space, err := f.space()
	if err != nil {
		return err
	}
	neighbours, err := question(space)
	out := output{err: err}
	for _, n := range neighbours {
		if f.JSON {
			out.text = appendJSONLine(out.text, n)
		} else {
			out.text = fmt.Appendf(out.text, "%s\t%.4f\n", n.Word, n.Similarity)
		}
	}
	return out.write()
}

type similarCommand struct {
	SpaceFlags
	Word string `arg:""`
	Top  uint16 `short:"n" default:"10" help:"How many words to list."`
}

func (*similarCommand) Help() string { return example(`valence w2v similar tweets.bin good`) }

func (c *similarCommand) Run() error {
	return c.list(func(s *w2v.Space) ([]w2v.Neighbour, error) { return s.Similar(c.Word, int(c.Top)) })
}

type analogyCommand struct {
	SpaceFlags
	A   string `arg:"" help:"Such as man."`
	B   string `arg:"" help:"Such as king."`
	C   string `arg:"" help:"Such as woman."`
	Top uint16 `short:"n" default:"10" help:"How many words to list."`
}

func (*analogyCommand) Help() string { return example(`valence w2v analogy tweets.bin man king woman`) }

func (c *analogyCommand) Run() error {
	return c.list(func(s *w2v.Space) ([]w2v.Neighbour, error) { return s.Analogy(c.A, c.B, c.C, int(c.Top)) })
}

type w2vEvalCommand struct {
	SpaceFlags
	Benchmarks []string `arg:"" name:"file" help:"Lines of two words and a score, or of four words."`
}

func (*w2vEvalCommand) Help() string { return example(`valence w2v eval tweets.bin EN-WS-353-ALL.txt`) }

func (c *w2vEvalCommand) Run() error {
	benchmarks := make([]w2v.Benchmark, len(c.Benchmarks))
	for i, path := range c.Benchmarks {
		var err error
		if benchmarks[i], err = w2v.ReadBenchmark(path); err != nil {
			return err
		}
	}
	space, err := c.space()
	if err != nil {
		return err
	}
	var lines []byte
	rows := [][]string{{"set", "metric", "score", "covered", "of"}}
	for i, path := range c.Benchmarks {
		score, value := space.Evaluate(benchmarks[i]), "-"
		if score.Value != nil {
			value = fmt.Sprintf("%.3f", *score.Value)
		}
		rows = append(rows, []string{filepath.Base(path), score.Metric, value, fmt.Sprint(score.Covered), fmt.Sprint(score.Questions)})
		lines = appendJSONLine(lines, struct {
			File string `json:"file"`
			w2v.Score
		}{path, score})
	}
	if !c.JSON {
		lines = []byte(table(rows))
	}
	return output{text: lines}.write()
}

type convertCommand struct {
	In  string `arg:"" help:"A file in word2vec's binary or text format, or GloVe's."`
	Out string `arg:"" help:"The file to write."`
	VectorFormatFlag
}

func (*convertCommand) Help() string { return example(`valence w2v convert tweets.bin tweets.txt`) }

func (c *convertCommand) Run() error {
	vectors, err := w2v.Load(c.In)
	if err != nil {
		return err
	}
	return c.save(vectors, c.Out)
}
