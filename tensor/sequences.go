package tensor

import (
	"fmt"
	"math"

	"github.com/valence-ml/valence/kernels"
)

// Sequences divides the rows of a matrix into consecutive sequences of any
// lengths. That is a ragged batch: nothing is padded or cut short.
type Sequences struct {
	offsets  []int32
	onDevice kernels.Buffer
}

// NewSequences describes sequences of the given lengths, each at least 1.
func NewSequences(a Allocator, lengths ...int) Sequences {
	return newSequences(a, len(lengths), func(i int) int { return lengths[i] })
}

func newSequences(a Allocator, count int, length func(i int) int) Sequences {
	offsets := Scratch[int32](a, count+1)
	offsets[0] = 0
	for i := range count {
		n := length(i)
		if n < 1 || n > math.MaxInt32-int(offsets[i]) {
			panic(fmt.Sprintf("tensor: sequence %d has length %d: want at least 1, and under 2³¹ in all", i, n))
		}
		offsets[i+1] = offsets[i] + int32(n)
	}
	return Sequences{offsets, From(a, offsets).buffer}
}

// Slide describes the outputs of a window that slides along each sequence.
func (s Sequences) Slide(a Allocator, w kernels.Window) Sequences {
	if w.Width < 1 || w.Stride < 1 || w.Padding < 0 || w.Padding >= w.Width {
		panic(fmt.Sprintf("tensor: window %+v: want a width and a stride of at least 1, and padding below the width", w))
	}
	return newSequences(a, s.Count(), func(i int) int { return w.Outputs(s.Length(i)) })
}

// Count is the number of sequences.
func (s Sequences) Count() int { return max(len(s.offsets)-1, 0) }

// Length is the number of rows in sequence i.
func (s Sequences) Length(i int) int { return int(s.offsets[i+1] - s.offsets[i]) }

// Rows is the number of rows in all.
func (s Sequences) Rows() int {
	if s.Count() == 0 {
		return 0
	}
	return int(s.offsets[s.Count()])
}

// Ragged returns the form that backends take.
func (s Sequences) Ragged() kernels.Ragged {
	return kernels.Ragged{Count: s.Count(), Rows: s.Rows(), Offsets: s.onDevice}
}

// Split returns t with its rows divided into sequences, or undivided for the zero Sequences.
func (t Tensor) Split(s Sequences) Tensor {
	if s.Count() > 0 && s.Rows() != t.Rows() {
		panic(fmt.Sprintf("tensor: sequences of %d rows do not fit %v", s.Rows(), t))
	}
	t.sequences = s
	return t
}

// Sequences returns how the rows of t are divided. Its Count is 0 if they are not.
func (t Tensor) Sequences() Sequences { return t.sequences }
