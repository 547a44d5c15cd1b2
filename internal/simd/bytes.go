package simd

import (
	"math"

	"github.com/valence-ml/valence/kernels"
)

// The terms of a ByteProduct. Without VNNI, x86 multiplies bytes fastest if it may
// add them up in 16 bits. It does so over ByteGroup rows of B, apart for the first two
// of every four rows and for the last two. So in each such half of a column, the positive
// elements must add up to at most ByteGroupSum, and likewise the negative ones.
const (
	LargestByte  = 127 // in A
	ByteGroup    = 32
	ByteGroupSum = math.MaxInt16 / LargestByte
	ByteTileRows = 6
)

// A ByteProduct is C += A·B for one panel of B. It is exact, so every set gives the same result.
type ByteProduct struct {
	C       Matrix // holds int32s, until Dequantise
	A       []byte
	ARows   []int32 // a multiple of ByteTileRows of them
	AStride int
	// B is signed. It has its first four rows of each column in turn, then the next four.
	B     []byte
	Depth int // a multiple of ByteGroup
	Width int // whole vectors, within one of BytePanels
}

// BytePanels cuts columns into panels that ByteProduct accepts.
func (s Set) BytePanels(columns int) Panels {
	if !s.MultipliesBytes() {
		return s.panels(columns, portablePanel)
	}
	return s.panels(columns, len(s.assembly.byteProduct))
}

// MultipliesBytes reports whether ByteProduct has assembly. Without, it is slower than floats.
func (s Set) MultipliesBytes() bool { return s.assembly != nil && s.assembly.byteProduct != nil }

// ByteProduct computes p. The caller vouches for ARows.
func (s Set) ByteProduct(p ByteProduct) {
	sums, b := integers(p.C.Data[:(len(p.ARows)-1)*p.C.Stride+p.Width]), p.B[:p.Depth*p.Width]
	if s.MultipliesBytes() {
		member, _ := s.assembly.split(p.Width)
		s.assembly.byteProduct[member](&sums[0], p.C.Stride, &p.A[0], &p.ARows[0], p.AStride, &b[0], len(p.ARows)/ByteTileRows, p.Depth)
		return
	}
	for r, row := range p.ARows {
		c := sums[r*p.C.Stride:][:p.Width]
		for k, a := range p.A[int(row)*p.AStride:][:p.Depth] {
			for i, fours := 0, b[ByteIndex(k, 0, p.Width):]; a != 0 && i < len(c); i++ {
				c[i] += int32(a) * int32(int8(fours[4*i]))
			}
		}
	}
}

// ByteIndex is the place of an element in a ByteProduct's B.
func ByteIndex(row, column, width int) int { return row&^3*width + 4*column + row&3 }

func integers(x []float32) []int32 { return kernels.View[int32](kernels.HostBuffer(x)) }

// Largest returns the greatest magnitude in x, which is NaN if any is.
func (s Set) Largest(x []float32) float32 {
	if s.assembly != nil {
		return s.assembly.largest(&x[0], len(x))
	}
	var largest int32
	for _, bits := range integers(x) {
		largest = max(largest, bits&math.MaxInt32)
	}
	return math.Float32frombits(uint32(largest))
}

// Quantise rounds scale·x to the nearest bytes, and what is negative to 0. It may zero the rest of a vector after them.
func (s Set) Quantise(y []byte, x []float32, scale float32) {
	if y = y[:s.Pad(len(x))]; s.assembly != nil {
		s.assembly.quantise(&y[0], &x[0], len(x), scale)
		return
	}
	for i, value := range x {
		y[i] = byte(max(math.RoundToEven(float64(value*scale)), 0))
	}
}

// Dequantise turns the sums in rows of y into sum·scale·scales + bias.
func (s Set) Dequantise(y Matrix, rows int, scale float32, scales, bias []float32) {
	n := len(bias)
	if s.assembly != nil {
		s.assembly.dequantise(y.checked(rows, n), y.Stride, rows, &scales[:n][0], &bias[0], n, scale)
		return
	}
	for r := range rows {
		row := y.Row(r, n)
		for c, sum := range integers(row) {
			row[c] = float32(float32(sum)*(scale*scales[c])) + bias[c]
		}
	}
}
