package simd

import (
	"math"

	"github.com/valence-ml/valence/kernels"
)

// NoWinner marks a maximum that rectification replaced by zero.
const NoWinner = -1

// A Pooling is one sequence, and the windows on it.
type Pooling struct {
	kernels.Window
	X       Matrix // a row for each position
	Length  int
	Y       []float32 // a row of Columns for each window
	Winners []int32   // likewise
	Columns int
	Rectify bool
}

// MaxPool sets Y to the maximum of each column of X in each window, and Winners, unless that is
// nil, to the position that first reaches it. NaN beats everything. With Rectify, a maximum must exceed zero.
func (s Set) MaxPool(p *Pooling) {
	n, floor, unbeaten := p.Columns, float32(math.Inf(-1)), int32(0)
	if p.Rectify {
		floor, unbeaten = 0, NoWinner
	}
	if r := s.assembly; r != nil {
		routine, winners := r.maxPoolOnly, (*int32)(nil)
		if p.Winners != nil {
			routine, winners = r.maxPool, &p.Winners[:len(p.Y)][0]
		}
		// The assembly is quick because it only notices a NaN, and leaves the sequence to the loops below.
		squares := routine(&p.Y[0], winners, p.X.checked(p.Length, n), p.X.Stride, n, p.Length, len(p.Y)/n,
			p.Start(0), p.Width, p.Stride, floor, unbeaten)
		if !math.IsNaN(float64(squares)) {
			return
		}
	}
	for i := range p.Y {
		first, end := p.Span(i/n, p.Length)
		best, winner := floor, int32(first)|unbeaten
		for r := first; r < end; r++ {
			if value := p.X.Data[r*p.X.Stride+i%n]; value > best || math.IsNaN(float64(value)) {
				best, winner = value, int32(r)
			}
		}
		if p.Y[i] = best; p.Winners != nil {
			p.Winners[i] = winner
		}
	}
}

// Unpool sets each element of X to the sum of those of Y that it won.
func (s Set) Unpool(p *Pooling) {
	n := p.Columns
	if s.assembly != nil {
		s.assembly.unpool(&p.Y[0], &p.Winners[:len(p.Y)][0], p.X.checked(p.Length, n), p.X.Stride, n, p.Length, len(p.Y)/n,
			p.Start(0), p.Width, p.Stride)
		return
	}
	for position := range p.Length {
		clear(p.X.Row(position, n))
	}
	for i, value := range p.Y {
		if winner := int(p.Winners[i]); winner != NoWinner {
			p.X.Data[winner*p.X.Stride+i%n] += value
		}
	}
}
