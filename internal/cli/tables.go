package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/valence-ml/valence/kernels/profile"
	"github.com/valence-ml/valence/train"
	"github.com/valence-ml/valence/train/metrics"
)

// table aligns the first column to the left, and the others to the right.
func table(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			if padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)); i == 0 {
				out.WriteString(cell + padding)
			} else {
				out.WriteString("  " + padding + cell)
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func figure(percent float64) string { return fmt.Sprintf("%.2f", percent) }

func scoreTable(scores []train.SetScore) string {
	rows := [][]string{{"set", "n", "F1PN", "avg recall", "macro F1", "accuracy"}}
	for i, name := range train.ShortNames(scores) {
		s, f1PN := scores[i], "-"
		if s.F1PN != nil {
			f1PN = figure(*s.F1PN)
		}
		rows = append(rows, []string{name, fmt.Sprint(s.N), f1PN, figure(s.AverageRecall), figure(s.MacroF1), figure(s.Accuracy)})
	}
	return table(rows)
}

// mostColumns is the most labels that get a column each.
const mostColumns = 8

// classTable has the confusion matrix beside the scores, if there is room for it.
func classTable(s metrics.Score) string {
	rows := [][]string{{"true label", "n", "precision", "recall", "F1"}}
	for i, label := range s.Labels {
		c := s.Classes[label]
		row := []string{label, fmt.Sprint(c.Support), figure(c.Precision), figure(c.Recall), figure(c.F1)}
		if len(s.Labels) <= mostColumns {
			rows[0] = append(rows[0], "as "+label)
			for _, count := range s.Confusion[i] {
				row = append(row, fmt.Sprint(count))
			}
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func profileTable(p *profile.Profile) string {
	rows, steps, rest := [][]string{{fmt.Sprint("mean of ", p.Steps, " steps"), "calls", "µs", "share"}}, float64(p.Steps), p.Total
	add := func(name, calls string, spent time.Duration) {
		rows = append(rows, []string{name, calls, fmt.Sprintf("%.0f", 1e6*spent.Seconds()/steps), fmt.Sprintf("%.1f%%", 100*spent.Seconds()/p.Total.Seconds())})
	}
	for _, e := range p.Entries() {
		add(e.Operation, fmt.Sprintf("%.3g", float64(e.Calls)/steps), e.Time)
		rest -= e.Time
	}
	add("batch and tape", "", rest)
	add("whole step", "", p.Total)
	if p.Serial > 0 {
		add("of which serial", "", p.Serial)
	}
	return table(rows)
}
