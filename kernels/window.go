package kernels

import "math"

// A Window slides along a sequence that has Padding empty positions at each end.
// Width and Stride are at least 1, and Padding is less than Width.
type Window struct {
	Width, Stride, Padding int
}

// Global is the window that covers any sequence whole.
var Global = Window{Width: math.MaxInt32, Stride: 1}

// Outputs is the number of windows on a sequence. The last may overhang the
// end but never starts past it, and there is always one.
func (w Window) Outputs(length int) int {
	overhang := length - w.Width + 2*w.Padding
	if overhang <= 0 {
		return 1
	}
	return min((overhang-1)/w.Stride+2, (length+w.Padding-1)/w.Stride+1)
}

// Start is the position at which window t begins. It is negative in the padding.
func (w Window) Start(t int) int { return t*w.Stride - w.Padding }

// Span gives the positions [first, end) of the sequence that window t covers.
func (w Window) Span(t, length int) (first, end int) {
	start := w.Start(t)
	return max(start, 0), start + min(w.Width, length-start)
}
