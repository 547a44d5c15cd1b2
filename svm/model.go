package svm

import "math"

// A Model is a trained linear classifier. Any number of goroutines may use it at once.
type Model struct {
	Solver   Solver
	Labels   []int
	Features int
	Bias     float64 // negative if there is none
	// Weights has a vector for each label, or with two labels one for the first
	// against the second. Each has the features' weights, and then any bias's.
	Weights [][]float64
}

func vectorsFor(s Solver, labels int) int {
	if labels == 2 && s != crammerSinger {
		return 1
	}
	return labels
}

// Scores appends an example's score under each weight vector. Indices count from 0,
// and those that the model does not know are ignored. It adds as LIBLINEAR does, to the bit.
func (m *Model) Scores(scores []float64, indices []int32, values []float64) []float64 {
	for _, w := range m.Weights {
		score := 0.0
		for k, index := range indices {
			if int(index) < m.Features {
				score += float64(w[index] * values[k]) // the conversion forbids a fused multiply-add
			}
		}
		if m.Bias >= 0 {
			score += float64(w[m.Features] * m.Bias)
		}
		scores = append(scores, score)
	}
	return scores
}

// Label returns the label that some scores choose.
func (m *Model) Label(scores []float64) int {
	best := 0
	if len(m.Labels) == 2 && !(scores[0] > 0) {
		best = 1
	}
	for i := 1; i < len(scores) && len(m.Labels) > 2; i++ {
		if scores[i] > scores[best] {
			best = i
		}
	}
	return m.Labels[best]
}

// Predict returns an example's label.
func (m *Model) Predict(indices []int32, values []float64) int {
	return m.Label(m.Scores(nil, indices, values))
}

// Probabilities turns scores into a probability for each label, in their place.
// They mean something only if the solver [Solver.HasProbabilities].
func (m *Model) Probabilities(scores []float64) []float64 {
	total := 0.0
	for i, score := range scores {
		scores[i] = 1 / (1 + math.Exp(-score))
		total += scores[i]
	}
	if len(m.Labels) == 2 {
		return append(scores[:1], 1-scores[0])
	}
	for i := range scores {
		scores[i] /= total
	}
	return scores
}

// ByClass returns a feature's weight for each label, where the labels are the numbers from 0. With
// two labels, the second gets the negative of the first's. A feature that no example had weighs nothing.
func (m *Model) ByClass(feature int) []float32 {
	if feature >= m.Features {
		return make([]float32, len(m.Labels))
	}
	return m.byClass(feature, 1)
}

// BiasByClass is ByClass for what the bias adds to the scores.
func (m *Model) BiasByClass() []float32 {
	if m.Bias < 0 {
		return make([]float32, len(m.Labels))
	}
	return m.byClass(m.Features, m.Bias)
}

func (m *Model) byClass(column int, scale float64) []float32 {
	row := make([]float32, len(m.Labels))
	for i, label := range m.Labels {
		if i < len(m.Weights) {
			row[label] = float32(scale * m.Weights[i][column])
		} else {
			row[label] = -row[m.Labels[0]]
		}
	}
	return row
}
