package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
	"github.com/valence-ml/valence/train/metrics"
)

type evalCommand struct {
	Gold        []string `arg:"" name:"gold" help:"Labelled data files."`
	Predictions string   `xor:"source" placeholder:"FILE" help:"Score these labels, one for each message of GOLD, in place of a model's."`
	JSON        bool     `name:"json" help:"Write a line of JSON for each file."`
	ModelFlags
	FileFlags
}

func (c *evalCommand) Run() error {
	score := c.scoreModel
	if c.Predictions != "" {
		score = c.scorePredictions
	}
	scores, err := score()
	if err != nil {
		return err
	}
	var text []byte
	for _, s := range scores {
		if label, only := s.OnlyPrediction(); only {
			warn("every message in %s is predicted to be %q", s.File, label)
		}
		text = appendJSONLine(text, s)
	}
	if !c.JSON {
		if text = []byte(scoreTable(scores)); len(scores) == 1 {
			text = append(text, "\n"+classTable(scores[0].Score)...)
		}
	}
	return output{text: text}.write()
}

func (c *evalCommand) scoreModel() (scores []train.SetScore, _ error) {
	model, err := c.load(c.Gold...)
	if err != nil {
		return nil, err
	}
	for _, path := range c.Gold {
		set, err := train.ReadSet(c.options(), path)
		if err != nil {
			return nil, err
		}
		score, err := set.Evaluate(context.Background(), model)
		if err != nil {
			return nil, err
		}
		scores = append(scores, train.SetScore{File: path, Score: score})
	}
	return scores, nil
}

func (c *evalCommand) scorePredictions() ([]train.SetScore, error) {
	if len(c.Gold) != 1 {
		return nil, usage("--predictions goes with one gold file, not %d", len(c.Gold))
	}
	options := c.options()
	options.LabelsOnly = true
	gold, err := datafile.ReadLabelled(c.Gold[0], options)
	if err != nil {
		return nil, err
	}
	predicted, err := datafile.ReadLabelled(c.Predictions, datafile.Options{Labels: c.Labels, LabelsOnly: true, Predictions: true})
	if err != nil {
		return nil, err
	}
	if len(predicted) != len(gold) {
		return nil, fmt.Errorf("%s has %d predictions, but %s has %d messages", c.Predictions, len(predicted), c.Gold[0], len(gold))
	}
	if predicted, err = c.align(predicted, gold); err != nil {
		return nil, err
	}
	score, err := metrics.Compare(labelsOf(gold), labelsOf(predicted))
	if err != nil {
		return nil, err
	}
	return []train.SetScore{{File: c.Gold[0], Score: score}}, c.checkLabels(predicted, score)
}

// align puts the predictions in the order of the gold file, if both have ids. Repeated ids pair off in order.
func (c *evalCommand) align(predicted, gold []datafile.Record) ([]datafile.Record, error) {
	if predicted[0].ID == "" || gold[0].ID == "" {
		return predicted, nil
	}
	byID := map[string][]datafile.Record{}
	for _, record := range predicted {
		byID[record.ID] = append(byID[record.ID], record)
	}
	aligned := make([]datafile.Record, len(gold))
	for i, record := range gold {
		waiting := byID[record.ID]
		if len(waiting) == 0 {
			return nil, &datafile.Error{File: c.Gold[0], Line: record.Line, Err: fmt.Errorf(
				"%s has no prediction for the id %q; to pair the rows by order, give it only the labels", c.Predictions, record.ID)}
		}
		aligned[i], byID[record.ID] = waiting[0], waiting[1:]
	}
	return aligned, nil
}

// checkLabels looks for a predicted label that the gold file lacks. That is a
// fault if it is not a polarity and the others are, or if no label is shared.
// Otherwise the gold file may just be small.
func (c *evalCommand) checkLabels(predicted []datafile.Record, score metrics.Score) error {
	shared := slices.ContainsFunc(predicted, func(r datafile.Record) bool { return score.Classes[r.Label].Support > 0 })
	var doubt error
	for _, record := range predicted {
		if score.Classes[record.Label].Support > 0 || slices.Contains(polarities, record.Label) && score.F1PN != nil {
			continue
		}
		doubt = &datafile.Error{File: c.Predictions, Line: record.Line, Err: fmt.Errorf(
			"unknown label %.40q: %s never has it; correct it, or rename it with --labels", record.Label, c.Gold[0])}
		break
	}
	if doubt != nil && shared && score.F1PN == nil {
		warn("%v", doubt)
		return nil
	}
	return doubt
}

var polarities = []string{"negative", "neutral", "positive"}

func labelsOf(records []datafile.Record) []string {
	labels := make([]string, len(records))
	for i, record := range records {
		labels[i] = record.Label
	}
	return labels
}
