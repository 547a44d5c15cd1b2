package structured

import "gonum.org/v1/gonum/floats"

// A Vector is a sparse input.
type Vector struct {
	Indices []int32
	Values  []float64
}

// Multiclass is the Task of choosing one of some classes, numbered from 0, with
// a loss of 1 for any wrong one. It is Crammer and Singer's SVM.
type Multiclass struct {
	Classes, Width int // Width is the number of input features
}

// Dimension implements [Task].
func (m Multiclass) Dimension() int { return m.Width * m.Classes }

// Features implements [Task].
func (m Multiclass) Features(x Vector, class int, add func(int, float64)) {
	for k, index := range x.Indices {
		add(int(index)*m.Classes+class, x.Values[k])
	}
}

// Loss implements [Task].
func (Multiclass) Loss(truth, class int) float64 {
	if class == truth {
		return 0
	}
	return 1
}

// Decode implements [Task].
func (m Multiclass) Decode(w []float64, x Vector, truth *int) int {
	scores := make([]float64, m.Classes)
	for k, index := range x.Indices {
		floats.AddScaled(scores, x.Values[k], w[int(index)*m.Classes:][:m.Classes])
	}
	if truth != nil {
		scores[*truth]-- // which is to add 1 to the others
	}
	return floats.MaxIdx(scores)
}

// ClassWeights gives each example the weight of its class, for [Options].
func ClassWeights[X any](examples []Example[X, int], byClass []float64) []float64 {
	weights := make([]float64, len(examples))
	for i, e := range examples {
		weights[i] = byClass[e.Y]
	}
	return weights
}
