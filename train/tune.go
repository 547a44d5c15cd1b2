package train

import (
	"math"
	"slices"

	"github.com/valence-ml/valence/train/metrics"
)

// tune fits a linear model at each cost, and returns the one whose scores do best on a set, with their sharpness.
func tune[T any](r *run, costs []float64, set *Set, fit func(cost float64) (_ T, scores []float32, _ error)) (best T, factor float32, _ error) {
	bestFigure := -1.0
	for _, cost := range costs {
		model, scores, err := fit(cost)
		if err != nil {
			return best, 0, err
		}
		var predicted []string
		for row := range slices.Chunk(scores, len(r.labels)) {
			predicted = append(predicted, r.labels[max(slices.Index(row, slices.Max(row)), 0)])
		}
		score, _ := metrics.Compare(set.Labels, predicted) // an empty set scores 0
		figure, name := score.Figure(r.Supervised.SelectBy)
		if len(costs) > 1 && r.Observer != nil {
			r.note("  C = %v: development %s %.2f", cost, name, figure)
		}
		if figure > bestFigure {
			best, bestFigure, factor = model, figure, sharpness(scores, set.numbered(r.labels))
		}
	}
	return best, factor, nil
}

// sharpness is the factor of some rows of scores at which their softmax best predicts the labels. It changes no decision.
func sharpness(scores []float32, labels []int) float32 {
	// The log-likelihood is concave in the factor, so bisection on its slope finds the top.
	// The range is narrow, so that a few easy messages cannot make a model certain.
	low, high := 0.25, 8.0
	for range 20 {
		factor, slope := (low+high)/2, 0.0
		for i, label := range labels {
			classes := len(scores) / len(labels)
			row := scores[i*classes:][:classes]
			top, total, expected := slices.Max(row), 0.0, 0.0
			for _, score := range row {
				weight := math.Exp(factor * float64(score-top))
				total, expected = total+weight, expected+weight*float64(score)
			}
			slope += float64(row[label]) - expected/total
		}
		if slope > 0 {
			low = factor
		} else {
			high = factor
		}
	}
	return float32(low)
}
