package cli

import (
	"fmt"
	"slices"

	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train/metrics"
)

// A predictionFile has a label for each message of a gold file.
type predictionFile struct {
	path, column, gold string
	options            datafile.Options // of the gold file
}

func (f predictionFile) read() (truth, labels []string, _ error) {
	f.options.LabelsOnly = true
	gold, err := datafile.ReadLabelled(f.gold, f.options)
	if err != nil {
		return nil, nil, err
	}
	predicted, err := datafile.ReadLabelled(f.path, datafile.Options{Labels: f.options.Labels, LabelColumn: f.column, LabelsOnly: true, Predictions: true})
	if err != nil {
		return nil, nil, err
	}
	if len(predicted) != len(gold) {
		return nil, nil, fmt.Errorf("%s has %d predictions, but %s has %d messages", f.path, len(predicted), f.gold, len(gold))
	}
	if predicted, err = f.align(predicted, gold); err != nil {
		return nil, nil, err
	}
	score, err := metrics.Compare(labelsOf(gold), labelsOf(predicted))
	if err != nil {
		return nil, nil, err
	}
	return labelsOf(gold), labelsOf(predicted), f.checkLabels(predicted, score)
}

// align puts the predictions in the order of the gold file, if both have ids. Repeated ids pair off in order.
func (f predictionFile) align(predicted, gold []datafile.Record) ([]datafile.Record, error) {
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
			return nil, &datafile.Error{File: f.gold, Line: record.Line, Err: fmt.Errorf(
				"%s has no prediction for the id %q; to pair the rows by order, give it only the labels", f.path, record.ID)}
		}
		aligned[i], byID[record.ID] = waiting[0], waiting[1:]
	}
	return aligned, nil
}

// checkLabels looks for a predicted label that the gold file lacks. That is a
// fault if it is not a polarity and the others are, or if no label is shared.
// Otherwise the gold file may just be small.
func (f predictionFile) checkLabels(predicted []datafile.Record, score metrics.Score) error {
	shared := slices.ContainsFunc(predicted, func(r datafile.Record) bool { return score.Classes[r.Label].Support > 0 })
	var doubt error
	for _, record := range predicted {
		if score.Classes[record.Label].Support > 0 || slices.Contains(polarities, record.Label) && score.F1PN != nil {
			continue
		}
		doubt = &datafile.Error{File: f.path, Line: record.Line, Err: fmt.Errorf(
			"unknown label %.40q: %s never has it; correct it, or rename it with --labels", record.Label, f.gold)}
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
