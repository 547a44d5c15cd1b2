package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/valence-ml/valence/train"
)

var phases = []string{train.EmbeddingPhase, train.DistantPhase, train.DistillationPhase, train.SupervisedPhase}

func inPhase(log []train.Report, phase string) []train.Report {
	return slices.DeleteFunc(slices.Clone(log), func(r train.Report) bool { return r.Phase != phase })
}

func byEpoch(reports []train.Report, value func(train.Report) float64) (points plotter.XYs) {
	for _, r := range reports {
		points = append(points, plotter.XY{X: r.Epoch, Y: value(r)})
	}
	return points
}

// scoreCurve draws the score of one of the reports' sets, with a dot where the weights were chosen. It returns that epoch.
func (f *figure) scoreCurve(name string, reports []train.Report, set int, measure string) float64 {
	points, chosen := byEpoch(reports, func(r train.Report) (value float64) {
		if set < len(r.Scores) {
			value, f.Y.Label.Text = r.Scores[set].Figure(measure)
		}
		return value
	}), len(reports)-1
	for i, r := range reports {
		if r.Best {
			chosen = i
		}
	}
	f.dots(points[chosen:chosen+1], f.line(name, points))
	return points[chosen].X
}

func curveSection(log []train.Report, measure string) section {
	s := section{Title: "Learning curves"}
	for _, phase := range slices.Backward(phases) {
		reports := inPhase(log, phase)
		if len(reports) == 0 {
			continue
		}
		if len(reports[0].Scores) > 0 {
			f, epoch := newFigure(phase+"-scores", "Scores in the "+phase+" phase", "epoch", ""), 0.0
			for set, name := range train.ShortNames(reports[0].Scores) {
				epoch = f.scoreCurve(name, reports, set, measure)
			}
			s.Plots, s.Text = append(s.Plots, f), s.Text+fmt.Sprintf("The %s phase kept the weights of epoch %.1f, which a dot marks. ", phase, epoch)
		}
		f := newFigure(phase+"-loss", "Training loss in the "+phase+" phase", "epoch", "loss")
		f.line("", byEpoch(reports, func(r train.Report) float64 { return r.Loss }))
		s.Plots = append(s.Plots, f)
	}
	return s
}

func gradientSection(log []train.Report) section {
	s := section{Title: "Gradient sizes", Text: "The Euclidean norm of the gradient of each layer's weights, in the step before each report."}
	for _, phase := range phases {
		reports := inPhase(log, phase)
		if len(reports) == 0 || len(reports[0].Gradients) == 0 {
			continue
		}
		f := newFigure(phase+"-gradients", "Gradients in the "+phase+" phase", "epoch", "norm")
		f.Y.Scale, f.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
		for _, name := range slices.Sorted(maps.Keys(reports[0].Gradients)) {
			f.line(strings.TrimSuffix(name, ".weight"), byEpoch(reports, func(r train.Report) float64 { return max(r.Gradients[name], 1e-9) }))
		}
		f.Y.Min, f.Y.Max = math.Pow(10, math.Floor(math.Log10(f.Y.Min))), math.Pow(10, math.Floor(math.Log10(f.Y.Max))+1)
		s.Plots = append(s.Plots, f)
	}
	return s
}
