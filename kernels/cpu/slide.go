package cpu

import (
	"slices"

	"github.com/valence-ml/valence/kernels"
)

// taskRows is about how many output rows a task takes. Their inputs, results
// and the weights fit the second-level cache together.
const taskRows = 160

// slide is a kernels.Slide whose offsets the host can read.
type slide struct {
	kernels.Window
	in, out []int32
}

func slideOf(s kernels.Slide) slide { return slide{s.Window, ints(s.In.Offsets), ints(s.Out.Offsets)} }

func (s *slide) inputs(i int) (first, count int) { return int(s.in[i]), int(s.in[i+1] - s.in[i]) }

func (s *slide) outputs(i int) (first, count int) { return int(s.out[i]), int(s.out[i+1] - s.out[i]) }

// padded is the number of rows that sequence i takes once there are zeros
// wherever a window reaches outside it. Every window is then one contiguous slice.
func (s *slide) padded(i int) int {
	_, length := s.inputs(i)
	_, outputs := s.outputs(i)
	return max((outputs-1)*s.Stride+s.Width, s.Padding+length)
}

func (s *slide) longest() (padded int) {
	for i := range len(s.in) - 1 {
		padded = max(padded, s.padded(i))
	}
	return padded
}

// starting returns the sequences whose outputs start in rows [first, end). Jobs
// count rows, not sequences, so that their tasks are of one size.
func (s *slide) starting(first, end int) (firstSequence, endSequence int) {
	firstSequence, _ = slices.BinarySearch(s.out, int32(first))
	endSequence, _ = slices.BinarySearch(s.out, int32(end))
	return firstSequence, endSequence
}
