// Package simd holds the inner loops of the CPU backend and of
// word2vec. Each has a plain Go form, which defines it and runs everywhere,
// and assembly forms that the program in gen writes.
//
// Nothing here starts a goroutine or allocates. A sum always runs in the order
// that its plain form shows, so how a caller cuts up the work never changes a
// result.
package simd

import (
	"fmt"
	"os"
)

//go:generate go run -C gen .

// LevelVariable names the environment variable that overrides the choice of Set.
const LevelVariable = "VALENCE_SIMD"

// A Set is the routines for one instruction set.
type Set struct {
	name     string
	assembly *routines // nil for the portable set
}

// Supported lists the sets that this processor can run, fastest first.
func Supported() []Set { return append(accelerated(), Set{name: "portable"}) }

// Select returns the set that LevelVariable names, or else the fastest.
func Select() (Set, error) {
	sets, wanted := Supported(), os.Getenv(LevelVariable)
	for _, set := range sets {
		if wanted == "" || wanted == set.name {
			return set, nil
		}
	}
	return Set{}, fmt.Errorf("%s=%s: this processor can run %v", LevelVariable, wanted, sets)
}

func (s Set) String() string { return s.name }

// Lanes is the number of floats in a vector.
func (s Set) Lanes() int {
	if s.assembly == nil {
		return 1
	}
	return s.assembly.lanes
}

// Pad rounds n up to whole vectors.
func (s Set) Pad(n int) int { return ceilDiv(n, s.Lanes()) * s.Lanes() }

// A Matrix is a view of rows that start Stride floats apart. Rows may overlap.
type Matrix struct {
	Data   []float32
	Stride int
}

// From returns the view that starts at the given row and column.
func (m Matrix) From(row, column int) Matrix {
	return Matrix{m.Data[row*m.Stride+column:], m.Stride}
}

// Row returns the first n floats of a row.
func (m Matrix) Row(row, n int) []float32 { return m.Data[row*m.Stride:][:n] }

// checked returns the first element's address, having made sure that the view is large enough.
func (m Matrix) checked(rows, columns int) *float32 {
	_ = m.Data[(rows-1)*m.Stride+columns-1]
	return &m.Data[0]
}

// A Panel is a range of columns that a routine holds in registers.
type Panel struct{ Start, Width int }

// Panels cuts columns into Count panels of whole vectors, as equal as can be.
type Panels struct{ Count, columns, vectors, lanes int }

func (s Set) panels(columns, widest int) Panels {
	vectors := ceilDiv(columns, s.Lanes())
	return Panels{ceilDiv(vectors, widest), columns, vectors, s.Lanes()}
}

// At returns panel i.
func (p Panels) At(i int) Panel {
	start, end := p.vectors*i/p.Count*p.lanes, p.vectors*(i+1)/p.Count*p.lanes
	return Panel{start, min(end, p.columns) - start}
}

// split gives a panel's index in a family of routines, and the lanes of its last vector.
func (r *routines) split(width int) (member, tail int) {
	return (width - 1) / r.lanes, (width-1)%r.lanes + 1
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// zeros starts a sum, for a panel of any width.
var zeros [256]float32
