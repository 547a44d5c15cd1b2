package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/train"
	"github.com/valence-ml/valence/train/metrics"
)

type evalCommand struct {
	Gold        []string `arg:"" name:"gold" help:"Labelled data files."`
	Predictions string   `xor:"source" placeholder:"FILE" help:"Score these labels, one for each message of GOLD, in place of a model's."`
	Interval    bool     `help:"Add a 95% bootstrap interval."`
	Against     string   `placeholder:"FILE" help:"Test the difference from these predictions, by the paired bootstrap."`
	Column      string   `placeholder:"COLUMN" help:"The labels' column in --against, or else in --predictions."`
	JSON        bool     `name:"json" help:"Write a line of JSON for each file."`
	ModelFlags
	FileFlags

	model *valence.Model
}

func (*evalCommand) Help() string {
	return `Examples:

	valence eval --model runs/a --interval test.tsv
	valence eval --model runs/a --against theirs.txt test.tsv`
}

// An evaluation is all that eval says of one file.
type evaluation struct {
	train.SetScore
	Interval   *metrics.Estimate `json:"interval,omitempty"`
	Difference *metrics.Estimate `json:"difference,omitempty"`
}

func (c *evalCommand) Run() (err error) {
	if c.Predictions+c.Against != "" && len(c.Gold) != 1 {
		return usage("--predictions and --against go with one gold file, not %d", len(c.Gold))
	}
	if c.Predictions == "" {
		if c.model, err = c.load(c.Gold...); err != nil {
			return err
		}
	}
	var scores []train.SetScore
	var lines, estimates []byte
	for _, path := range c.Gold {
		e, err := c.evaluate(path)
		if err != nil {
			return err
		}
		if label, only := e.OnlyPrediction(); only {
			warn("every message in %s is predicted to be %q", path, label)
		}
		scores, lines, estimates = append(scores, e.SetScore), appendJSONLine(lines, e), e.appendEstimates(estimates)
	}
	if !c.JSON {
		if lines = []byte(scoreTable(scores)); len(scores) == 1 {
			lines = append(lines, "\n"+classTable(scores[0].Score)...)
		}
		if len(estimates) > 0 {
			lines = append(append(lines, '\n'), estimates...)
		}
	}
	return output{text: lines}.write()
}

func (e evaluation) appendEstimates(text []byte) []byte {
	if i := e.Interval; i != nil {
		text = fmt.Appendf(text, "%s: %s %.2f, 95%% interval %.2f to %.2f\n", filepath.Base(e.File), i.Figure, i.Value, i.Low, i.High)
	}
	if d := e.Difference; d != nil {
		text = fmt.Appendf(text, "difference in %s: %+.2f, 95%% interval %+.2f to %+.2f, p = %.2g\n", d.Figure, d.Value, d.Low, d.High, d.P)
	}
	return text
}

func (c *evalCommand) evaluate(path string) (e evaluation, _ error) {
	truth, predicted, err := c.labels(path)
	if err != nil {
		return e, err
	}
	e.File = path
	if e.Score, err = metrics.Compare(truth, predicted); err == nil && c.Interval {
		e.Interval = new(metrics.Estimate)
		*e.Interval, err = metrics.Interval(truth, predicted)
	}
	if err != nil || c.Against == "" {
		return e, err
	}
	_, others, err := predictionFile{c.Against, c.Column, path, c.options()}.read()
	difference, failure := metrics.Difference(truth, predicted, others)
	e.Difference = &difference
	return e, cmp.Or(err, failure)
}

func (c *evalCommand) labels(path string) (truth, predicted []string, _ error) {
	if c.model == nil {
		file := predictionFile{c.Predictions, c.Column, path, c.options()}
		if c.Against != "" {
			file.column = ""
		}
		return file.read()
	}
	set, err := train.ReadSet(c.options(), path)
	if err != nil {
		return nil, nil, err
	}
	predictions, err := set.Predict(context.Background(), c.model)
	return set.Labels, valence.LabelsOf(predictions), err
}
