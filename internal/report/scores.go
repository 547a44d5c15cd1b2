package report

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/train"
	"github.com/valence-ml/valence/train/metrics"
)

const (
	mostLabels   = 20 // that get a matrix and examples
	errorsShown  = 4
	longestQuote = 400
)

// scoreSections returns one with every set's scores, and then one with each set's errors.
func scoreSections(ctx context.Context, model *valence.Model, sets []*train.Set) ([]section, error) {
	sections, rows := []section{{Title: "Scores", Text: "In percent. The interval is the 95% bootstrap interval, over the messages."}}, [][]string(nil)
	for i, set := range sets {
		predictions, err := set.Predict(ctx, model)
		if err != nil {
			return nil, err
		}
		labels, name := valence.LabelsOf(predictions), filepath.Base(set.Name)
		score, err := metrics.Compare(set.Labels, labels)
		if err != nil {
			return nil, err
		}
		e, _ := metrics.Interval(set.Labels, labels) // it fails only as Compare does
		if i == 0 {
			rows = append(rows, []string{"set", "messages", e.Figure, "interval", "average recall", "accuracy"})
		}
		rows = append(rows, []string{name, fmt.Sprint(score.N), percent(e.Value), percent(e.Low) + " to " + percent(e.High), percent(score.AverageRecall), percent(score.Accuracy)})
		sections[0].Tables = []table{{Rows: rows}}
		sections = append(sections, section{
			Title: "Errors on " + name, Folded: i != min(1, len(sets)-1),
			Tables: append([]table{confusion(score)}, errorTables(set, predictions, commonest(score))...),
		})
	}
	return sections, nil
}

func percent(value float64) string { return fmt.Sprintf("%.2f", value) }

func commonest(score metrics.Score) []string {
	labels := slices.SortedStableFunc(slices.Values(score.Labels), func(a, b string) int { return cmp.Compare(score.Classes[b].Support, score.Classes[a].Support) })
	return slices.Sorted(slices.Values(labels[:min(len(labels), mostLabels)]))
}

func confusion(score metrics.Score) table {
	t := table{Caption: "By true label", Rows: [][]string{{"label", "precision", "recall", "F1"}}}
	for i, label := range commonest(score) {
		c := score.Classes[label]
		row := []string{label, percent(c.Precision), percent(c.Recall), percent(c.F1)}
		if len(score.Labels) <= mostLabels {
			t.Rows[0] = append(t.Rows[0], "as "+label)
			for _, count := range score.Confusion[i] {
				row = append(row, fmt.Sprint(count))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func errorTables(set *train.Set, predictions []valence.Prediction, labels []string) (tables []table) {
	for _, label := range labels {
		var wrong []int
		for i, p := range predictions {
			if p.Label == label && set.Labels[i] != label {
				wrong = append(wrong, i)
			}
		}
		slices.SortStableFunc(wrong, func(a, b int) int { return cmp.Compare(predictions[b].Confidence, predictions[a].Confidence) })
		t := table{Prose: true, Rows: [][]string{{"conf.", "truth", "message"}}}
		t.Caption = fmt.Sprintf("Wrongly called %s: the most and the least confident of %d", label, len(wrong))
		for rank, i := range wrong {
			if rank < errorsShown || rank >= len(wrong)-errorsShown {
				t.Rows = append(t.Rows, []string{fmt.Sprintf("%.2f", predictions[i].Confidence), set.Labels[i], fmt.Sprintf("%.*s", longestQuote, set.Texts[i])})
			}
		}
		if len(wrong) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}
