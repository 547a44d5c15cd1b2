package metrics

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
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
		if math.Abs(draw-e.Value) >= math.Abs(e.Value) {
			extreme++
		}
	}
	e.P = float64(extreme) / (resamplings + 1)
	return e, err
}

// A cell is the messages that have the same true label, and the same predictions from one or two systems.
type cell struct {
	pairs    [2]pair
	messages int
}

// bootstrap resamples the first system's figure, less any second's. It draws how many
// messages fall in each cell, so its cost does not grow with their number.
func bootstrap(truth []string, systems ...[]string) (e Estimate, draws []float64, _ error) {
	scores, pairs := make([]Score, len(systems)), make([][2]pair, len(truth))
	for s, predicted := range systems {
		var err error
		if scores[s], err = Compare(truth, predicted); err != nil {
			return e, nil, err
		}
		value, name := scores[s].Figure("f1_pn")
		e.Figure, e.Value = name, e.Value+float64(1-2*s)*value
		for i, p := range scores[s].numbered(truth, predicted) {
			pairs[i][s] = p
		}
	}
	cells, random := cellsOf(pairs), rand.NewPCG(1, 1)
	draws = make([]float64, resamplings)
	for d := range draws {
		drawn := resample(cells, len(truth), random)
		for s, score := range scores {
			counts := make([]tally, len(score.Labels))
			for i, c := range cells {
				c.pairs[s].count(counts, drawn[i])
			}
			draws[d] += float64(1-2*s) * meanF1(counts, score.Labels, e.Figure == "f1_pn")
		}
	}
	slices.Sort(draws)
	e.Low, e.High = draws[resamplings/40], draws[resamplings-1-resamplings/40]
	return e, draws, nil
}

func cellsOf(pairs [][2]pair) (cells []cell) {
	places := map[[2]pair]int{}
	for _, p := range pairs {
		if _, seen := places[p]; !seen {
			places[p], cells = len(cells), append(cells, cell{pairs: p})
		}
		cells[places[p]].messages++
	}
	return cells
}

// resample draws from the multinomial distribution, a cell at a time.
func resample(cells []cell, messages int, random rand.Source) []int {
	drawn, left := make([]int, len(cells)), messages
	for i, c := range cells {
		if drawn[i] = left; c.messages < messages && left > 0 {
			drawn[i] = int(distuv.Binomial{N: float64(left), P: float64(c.messages) / float64(messages), Src: random}.Rand())
		}
		left, messages = left-drawn[i], messages-c.messages
	}
	return drawn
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
