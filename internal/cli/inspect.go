package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/inspect"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
)

type explainCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"Data files (default: standard input, unless there is --text)."`
	Text  []string `sep:"none" placeholder:"TEXT" help:"A message to explain. May be repeated."`
	JSON  bool     `name:"json" help:"Write a line of JSON for each message."`
	Color string   `enum:"auto,always,never" default:"auto" help:"auto, always or never. Without colour, each token has its weight after it."`
	ModelFlags
	FileFlags
}

func (*explainCommand) Help() string {
	return `A token's weight is how far the log-odds of the label fall without it. Green speaks for the label, and red against.

Example:

	valence explain --text "great cast, but a dreadful plot"`
}

func (c *explainCommand) Run() error {
	model, err := c.load()
	for i := 0; err == nil && i < len(c.Text); i++ {
		err = c.explain(model, "--text", datafile.Record{Line: i + 1, Text: c.Text[i]})
	}
	if len(c.Text)+len(c.Files) == 0 {
		c.Files = []string{"-"}
	}
	for i := 0; err == nil && i < len(c.Files); i++ {
		err = datafile.Each(c.Files[i], c.options(), func(record datafile.Record) error { return c.explain(model, c.Files[i], record) })
	}
	return err
}

func (c *explainCommand) explain(model *valence.Model, file string, record datafile.Record) error {
	e, err := inspect.Explain(context.Background(), model, record.Text)
	if err != nil {
		return &datafile.Error{File: file, Line: record.Line, Err: err}
	} else if c.JSON {
		return output{text: appendJSONLine(nil, e)}.write()
	}
	coloured := c.Color == "always" || c.Color == "auto" && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(os.Stdout.Fd()))
	line, largest := fmt.Appendf(nil, "%s\t%.4f\t", e.Label, e.Probability), 1.0
	for _, token := range e.Tokens {
		largest = max(largest, math.Abs(token.Weight))
	}
	for i, token := range e.Tokens {
		if token.Text = strings.Map(printable, token.Text); i > 0 {
			line = append(line, ' ')
		}
		if coloured {
			line = appendShaded(line, token.Text, token.Weight/largest)
		} else {
			line = fmt.Appendf(line, "%s[%+.2f]", token.Text, token.Weight)
		}
	}
	return output{text: append(line, '\n')}.write()
}

// printable keeps a message from sending the terminal commands.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}

// appendShaded takes a strength from −1 to 1, and uses the 256-colour cube.
func appendShaded(line []byte, word string, strength float64) []byte {
	const white, red, green, blue = 231, 36, 6, 1
	steps, faded := int(math.Round(4*math.Abs(strength))), red+blue
	if steps == 0 {
		return append(line, word...)
	} else if strength < 0 {
		faded = green + blue
	}
	return fmt.Appendf(line, "\x1b[30;48;5;%dm%s\x1b[0m", white-steps*faded, word)
}

type probeCommand struct {
	Phrases   []string `arg:"" name:"phrase" sep:"none" help:"A word or a phrase; or several, parted by commas, to put at separate places."`
	Filler    []string `sep:"none" placeholder:"FILE" help:"Messages whose tokens fill the sentences (default: the vocabulary of the model, or of the built-in one)."`
	Sentences uint16   `default:"250" help:"Random sentences for each phrase."`
	Length    uint8    `default:"10" help:"Words in a sentence."`
	Seed      uint64   `default:"1" help:"The seed of the random words."`
	JSON      bool     `name:"json" help:"Write a line of JSON for each phrase."`
	ModelFlags
	FileFlags
}

func (*probeCommand) Help() string {
	return `Puts each phrase among random words, and counts the labels.

Example:

	valence probe good "not good" "love,hate"`
}

func (c *probeCommand) Run() (err error) {
	prober := inspect.Prober{Sentences: int(c.Sentences), Length: int(c.Length), Seed: c.Seed}
	if prober.Model, err = c.load(); err != nil {
		return err
	}
	if prober.Filler, err = c.filler(prober.Model); err != nil {
		return err
	}
	labels := prober.Model.Labels()
	if len(labels) > mostColumns {
		labels = nil
	}
	rows, lines := [][]string{append([]string{"phrase", "label", "share", "confidence"}, labels...)}, []byte(nil)
	for _, phrase := range c.Phrases {
		e, err := prober.Probe(context.Background(), strings.Split(phrase, ",")...)
		if err != nil {
			return err
		}
		row := []string{phrase, e.Label, fmt.Sprintf("%.1f%%", e.Shares[e.Label]), fmt.Sprintf("%.3f", e.Confidence)}
		for _, label := range labels {
			row = append(row, fmt.Sprintf("%.1f%%", e.Shares[label]))
		}
		rows, lines = append(rows, row), appendJSONLine(lines, e)
	}
	if !c.JSON {
		lines = []byte(table(rows))
	}
	return output{text: lines}.write()
}

func (c *probeCommand) filler(model *valence.Model) (words []string, err error) {
	var tokens text.Tokens
	for i := 0; err == nil && i < len(c.Filler); i++ {
		err = datafile.Each(c.Filler[i], c.options(), func(record datafile.Record) error {
			text.Tokenizer{}.Scan(&tokens, record.Text)
			words = append(words, tokens.AllRaw()...)
			return nil
		})
	}
	if c.Filler != nil {
		return words, err
	} else if words = inspect.Vocabulary(model); words != nil {
		return words, nil
	}
	builtin, err := valence.Builtin()
	if err != nil {
		return nil, err
	}
	return inspect.Vocabulary(builtin), nil
}
