package simd

import (
	"github.com/valence-ml/valence/kernels"
)

// Add sets z = x + y.
func (s Set) Add(z, x, y []float32) {
	if s.assembly != nil {
		s.assembly.add.run(z, x, y)
		return
	}
	for i := range z {
		z[i] = x[i] + y[i]
	}
}

// Multiply sets z = x · y.
func (s Set) Multiply(z, x, y []float32) {
	if s.assembly != nil {
		s.assembly.multiply.run(z, x, y)
		return
	}
	for i := range z {
		z[i] = x[i] * y[i]
	}
}

func (f pairwiseFunc) run(z, x, y []float32) { f(&z[0], &x[:len(z)][0], &y[:len(z)][0], len(z)) }

// Mix sets z = a·x + b·y.
func (s Set) Mix(z []float32, a float32, x []float32, b float32, y []float32) {
	if s.assembly != nil {
		s.assembly.mix(&z[0], &x[:len(z)][0], &y[:len(z)][0], len(z), a, b)
		return
	}
	for i := range z {
		z[i] = a*x[i] + b*y[i]
	}
}

// Affine sets z = a·x + b.
func (s Set) Affine(z []float32, a float32, x []float32, b float32) {
	if s.assembly != nil {
		s.assembly.affine(&z[0], &x[:len(z)][0], &x[0], len(z), a, b)
		return
	}
	for i := range z {
		z[i] = a*x[i] + b
	}
}

// Dropout applies d to x, whose first element has the given index.
func (s Set) Dropout(y, x []float32, index int, d kernels.Dropout) {
	scale := float32(d.Scale())
	if s.assembly != nil {
		s.assembly.dropout(&y[0], &x[:len(y)][0], len(y), d.Counter(index), d.Key(), uint32(d.Threshold()), scale)
		return
	}
	for i := range y {
		if d.Keeps(index + i) {
			y[i] = x[i] * scale
		} else {
			y[i] = 0
		}
	}
}
