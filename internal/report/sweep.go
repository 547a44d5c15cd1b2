package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/valence-ml/valence/sweep"
	"github.com/valence-ml/valence/train"
)

func ofSweep(folder string, results *sweep.Results) (*Page, error) {
	page := &Page{Title: results.Title, Summary: fmt.Sprintf("%d cases. Figures are %s, as the mean ± the standard deviation over the seeds.", len(results.Rows), results.Figure)}
	scores := section{Title: "Scores", Tables: []table{{Rows: results.Table()}}}
	for i, set := range results.Sets {
		scores.Plots = append(scores.Plots, comparison(results, fmt.Sprint("scores-", i+1), set))
	}
	curves, err := sweepCurves(folder, results)
	page.add(scores, curves)
	return page, err
}

func caseName(row sweep.Row) string { return drawable(strings.Join(row.Names, ", ")) }

// comparison has a dot for each case's mean, on a bar of one standard deviation each way.
func comparison(results *sweep.Results, name, set string) *figure {
	f, names := newFigure(name, set, results.Figure, ""), []string(nil)
	for place, row := range slices.Backward(results.Rows) {
		if mean, spread, scored := row.Summary(set); scored {
			y := float64(len(results.Rows) - 1 - place)
			f.series = 0
			f.dots(plotter.XYs{{X: mean, Y: y}}, f.line("", plotter.XYs{{X: mean - spread, Y: y}, {X: mean + spread, Y: y}}))
		}
		names = append(names, caseName(row))
	}
	f.NominalY(names...)
	f.Y.Min, f.Y.Max, f.height = -0.5, float64(len(names))-0.5, vg.Length(80+15*len(names))
	return f
}

// sweepCurves has a plot for each few cases.
func sweepCurves(folder string, results *sweep.Results) (section, error) {
	s := section{Title: "Learning curves", Text: "The development set in the supervised phase, with each case's first seed. A dot marks the chosen weights."}
	for rows := range slices.Chunk(results.Rows, len(palette)-1) {
		f := newFigure(fmt.Sprint("curves-", len(s.Plots)+1), "Development score", "epoch", "")
		for _, row := range rows {
			for _, run := range row.Folders[:min(len(row.Folders), 1)] {
				log, err := train.ReadLog(filepath.Join(folder, run))
				if err != nil {
					return s, err
				}
				if reports := inPhase(log, train.SupervisedPhase); len(reports) > 0 && len(reports[0].Scores) > 0 {
					f.scoreCurve(caseName(row), reports, 0, results.Figure)
				}
			}
		}
		if f.series > 0 {
			s.Plots = append(s.Plots, f)
		}
	}
	return s, nil
}
