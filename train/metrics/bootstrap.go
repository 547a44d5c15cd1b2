package metrics

import (
	"math/rand/v2"
	"slices"
)

// An Estimate is a figure, and its 95% interval under resampling of the messages.
type Estimate struct {
	Figure string  `json:"figure"` // its name: f1_pn, or macro_f1 for labels that are not polarities
	Value  float64 `json:"value"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	// P, for a difference, is the two-sided chance of one as large if there were none.
	P float64 `json:"p,omitempty"`
}

const resamplings = 2000

// Interval estimates the main figure of some predictions by the percentile bootstrap. It repeats.
func Interval(truth, predicted []string) (Estimate, error) {
	e, _, err := bootstrap(truth, predicted)
	return e, err
}

// Difference estimates how much better some predictions are than others, by the paired bootstrap.
func Difference(truth, predicted, others []string) (Estimate, error) {
	e, draws, err := bootstrap(truth, predicted, others)
	extreme := 1
	for _, draw := range draws {
		if max(draw-e.Value, e.Value-draw) >= max(e.Value, -e.Value) {
			extreme++
		}
	}
	e.P = float64(extreme) / (resamplings + 1)
	return e, err
}

// bootstrap resamples the first system's figure, less any second's.
func bootstrap(truth []string, systems ...[]string) (e Estimate, draws []float64, _ error) {
	draws = make([]float64, resamplings)
	for i, predicted := range systems {
		score, err := Compare(truth, predicted)
		if err != nil {
			return e, nil, err
		}
		value, name := score.Figure("f1_pn")
		sign, pairs := float64(1-2*i), score.numbered(truth, predicted)
		e.Figure, e.Value = name, e.Value+sign*value
		random, counts := rand.New(rand.NewPCG(1, 1)), make([]tally, len(score.Labels))
		for d := range draws {
			clear(counts)
			for range pairs {
				pairs[random.IntN(len(pairs))].count(counts)
			}
			draws[d] += sign * meanF1(counts, score.Labels, name == "f1_pn")
		}
	}
	slices.Sort(draws)
	e.Low, e.High = draws[resamplings/40], draws[resamplings-1-resamplings/40]
	return e, draws, nil
}

func meanF1(counts []tally, labels []string, polarOnly bool) float64 {
	sum, classes := 0.0, 0
	for i, c := range counts {
		if polarOnly && (labels[i] == "positive" || labels[i] == "negative") || !polarOnly && c.support+c.predicted > 0 {
			sum, classes = sum+c.f1(), classes+1
		}
	}
	return sum / float64(classes)
}
