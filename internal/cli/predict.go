package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/text/datafile"
)

type predictCommand struct {
	Files  []string `arg:"" optional:"" name:"file" help:"Data files (default: standard input, unless there is --text)."`
	Text   []string `sep:"none" placeholder:"TEXT" help:"A message to label. May be repeated."`
	Format string   `enum:",tsv,csv,jsonl,semeval" default:"" placeholder:"FORMAT" help:"tsv, csv, jsonl or semeval (default: the input's, or tsv)."`
	Top    uint16   `default:"1" placeholder:"K" help:"List the K likeliest labels."`
	ModelFlags
	FileFlags

	model   *valence.Model
	layout  *layout // of the output, once it has begun
	records int
}

func (*predictCommand) Help() string {
	return `Writes one record for each message, in order. A table keeps its columns and gains
the prediction and its probability; other input gives label, probability and text.

Examples:

	valence predict --text "not bad at all :)"
	valence predict --model runs/a tweets.csv > labelled.csv`
}

func (c *predictCommand) Run() (err error) {
	if c.model, err = c.load(c.Files...); err != nil {
		return err
	}
	if len(c.Text) > 0 {
		records := make([]datafile.Record, len(c.Text))
		for i, message := range c.Text {
			records[i] = datafile.Record{Line: i + 1, Text: message}
		}
		if err := c.begin("--text", datafile.Lines, nil); err != nil {
			return err
		}
		if err := c.label("--text", c.number(records)).write(); err != nil || len(c.Files) == 0 {
			return err
		}
	}
	return eachFile(c.Files, c.options(), c.labelFile)
}

// begin starts on an input, whose output must fit what has been written already.
func (c *predictCommand) begin(name string, input datafile.Format, header []string) error {
	own := map[datafile.Format]string{datafile.CSV: "csv", datafile.JSONL: "jsonl"}[input]
	next := &layout{format: cmp.Or(c.Format, own, "tsv"), input: input, header: header, labels: c.model.Labels()}
	next.top = min(max(int(c.Top), 1), len(next.labels))
	before := c.layout
	if c.layout = next; before == nil {
		c.Format = next.format
		return output{text: next.appendHeader(nil)}.write()
	}
	if next.isTabular() && (before.keepsColumns() != next.keepsColumns() || !slices.Equal(before.header, header)) {
		return fmt.Errorf("%s has other columns than the input before it; label it apart, or use --format jsonl", name)
	}
	return nil
}

// A chunk is records, and how many came before them.
type chunk struct {
	records []datafile.Record
	before  int
}

func (c *predictCommand) number(records []datafile.Record) chunk {
	c.records += len(records)
	return chunk{records, c.records - len(records)}
}

func (c *predictCommand) labelFile(reader *datafile.Reader) error {
	if err := c.begin(reader.Name(), reader.Format(), reader.Header()); err != nil {
		return err
	}
	next := reader.Chunks(c.model.BatchSize())
	return pipeline.Run(context.Background(), c.threads(), func() (chunk, error) {
		records, err := next()
		return c.number(records), err
	}, func() func(chunk) output {
		return func(k chunk) output { return c.label(reader.Name(), k) }
	}, output.write)
}

func (c *predictCommand) label(file string, k chunk) (out output) {
	var messages []string
	for _, record := range k.records {
		if len(record.Text) > valence.MaxMessage {
			out.err = &datafile.Error{File: file, Line: record.Line, Err: valence.ErrTooLong}
			break
		}
		messages = append(messages, record.Text)
	}
	predictions, err := c.model.PredictAll(context.Background(), messages)
	for i, prediction := range predictions {
		out.text = c.layout.appendRecord(out.text, k.records[i], k.before+i+1, prediction)
	}
	out.err = errors.Join(err, out.err)
	return out
}
