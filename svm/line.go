package svm

import (
	"math"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

func (l line) len() int { return max(len(l.indices), len(l.values)) }

func (l line) index(k int) int32 {
	if l.indices == nil {
		return int32(k)
	}
	return l.indices[k]
}

func (l line) value(k int) float32 {
	if l.values == nil {
		return 1
	}
	return l.values[k]
}

// dot is Σ value·x[index]. Several sums at once keep the adder busy.
func (l line) dot(x []float64) float64 {
	var a, b, c, d float64
	indices, values := l.indices, l.values
	switch {
	case values == nil:
		for ; len(indices) >= 4; indices = indices[4:] {
			a, b, c, d = a+x[indices[0]], b+x[indices[1]], c+x[indices[2]], d+x[indices[3]]
		}
		for _, i := range indices {
			a += x[i]
		}
	case indices == nil:
		for ; len(values) >= 4 && len(x) >= 4; values, x = values[4:], x[4:] {
			a, b, c, d = a+float64(values[0])*x[0], b+float64(values[1])*x[1], c+float64(values[2])*x[2], d+float64(values[3])*x[3]
		}
		for i, value := range values {
			a += float64(value) * x[i]
		}
	default:
		for ; len(indices) >= 2 && len(values) >= 2; indices, values = indices[2:], values[2:] {
			a, b = a+float64(values[0])*x[indices[0]], b+float64(values[1])*x[indices[1]]
		}
		for k, i := range indices {
			c += float64(values[k]) * x[i]
		}
	}
	return (a + b) + (c + d)
}

// addTo is y[index] += scale·value.
func (l line) addTo(y []float64, scale float64) {
	switch {
	case l.values == nil:
		for _, i := range l.indices {
			y[i] += scale
		}
	case l.indices == nil:
		y = y[:len(l.values)]
		for i, value := range l.values {
			y[i] += scale * float64(value)
		}
	default:
		for k, value := range l.values[:len(l.indices)] {
			y[l.indices[k]] += scale * float64(value)
		}
	}
}

// addWeightedTo is y[index] += scale·value·weights[index].
func (l line) addWeightedTo(y []float64, scale float64, weights []float64) {
	weights = weights[:len(y)]
	switch {
	case l.values == nil:
		for _, i := range l.indices {
			y[i] += scale * weights[i]
		}
	case l.indices == nil:
		for i, value := range l.values[:len(y)] {
			y[i] += scale * float64(value) * weights[i]
		}
	default:
		for k, value := range l.values[:len(l.indices)] {
			i := l.indices[k]
			y[i] += scale * float64(value) * weights[i]
		}
	}
}

// squares is Σ value²·weights[index], or Σ value² without weights.
func (l line) squares(weights []float64) (sum float64) {
	if l.values == nil && weights == nil {
		return float64(len(l.indices))
	} else if l.values == nil {
		return l.dot(weights)
	}
	for k, value := range l.values {
		square := float64(value) * float64(value)
		if weights != nil {
			square *= weights[l.index(k)]
		}
		sum += square
	}
	return sum
}

// mass is Σ |value|, and whether every value is 1.
func (l line) mass() (sum float64, ones bool) {
	if l.values == nil {
		return float64(len(l.indices)), true
	}
	ones = true
	for _, value := range l.values {
		sum, ones = sum+math.Abs(float64(value)), ones && value == 1
	}
	return sum, ones
}

func (l line) prefetch() {
	simd.Prefetch(kernels.Bytes(l.indices))
	simd.Prefetch(kernels.Bytes(l.values))
}
