package cpu

import (
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// A filterLayout is how the backward pass keeps weights and their gradients: a
// row for each filter, like a window of padded input, and cut into panels.
type filterLayout struct {
	panels            simd.Panels
	width, filters    int
	channels, present int // with and without the padding
}

func newFilterLayout(set simd.Set, c kernels.Conv) filterLayout {
	channels := set.Pad(c.Channels)
	return filterLayout{set.RowPanels(c.Width * channels), c.Width, c.Filters, channels, c.Channels}
}

func (l *filterLayout) size() int { return l.width * l.channels * l.filters }

func (l *filterLayout) panel(all []float32, i int) (simd.Panel, simd.Matrix) {
	panel := l.panels.At(i)
	return panel, simd.Matrix{Data: all[panel.Start*l.filters:], Stride: panel.Width}
}

// arrange copies from the natural layout.
func (l *filterLayout) arrange(b *Backend, arranged []float32, natural simd.Matrix) {
	l.convert(b, layoutJob{filterLayout: *l, natural: natural, arranged: arranged})
}

// total sums the parts into the natural layout.
func (l *filterLayout) total(b *Backend, natural simd.Matrix, parts partials) {
	l.convert(b, layoutJob{filterLayout: *l, natural: natural, parts: parts})
}

func (l *filterLayout) convert(b *Backend, j layoutJob) {
	run(b, l.panels.Count*ceilDiv(l.filters, filterStrip), 1+elementGrain/(filterStrip*l.panels.At(0).Width), j)
}

// filterStrip is enough filters for threads seldom to share a cache line of the natural layout.
const filterStrip = 128

// layoutJob's items are each a strip of filters in a panel.
type layoutJob struct {
	filterLayout
	natural  simd.Matrix
	arranged []float32
	parts    partials // in place of arranged
}

func (j *layoutJob) do(w *worker, firstItem, endItem int) {
	for item := firstItem; item < endItem; item++ {
		panel, first := j.panels.At(item%j.panels.Count), item/j.panels.Count*filterStrip
		filters, offset := min(filterStrip, j.filters-first), panel.Start*j.filters+first*panel.Width
		var strip simd.Matrix
		if j.arranged != nil {
			strip = simd.Matrix{Data: j.arranged[offset:][:filters*panel.Width], Stride: panel.Width}
			clear(strip.Data)
		} else {
			strip = takeMatrix(&w.local, filters, panel.Width)
			j.parts.sum(w, strip.Data, offset)
		}
		for tap := range j.width {
			start := tap * j.channels
			from, to := max(start, panel.Start), min(start+j.present, panel.Start+panel.Width)
			if from >= to {
				continue
			}
			inStrip, natural := strip.From(0, from-panel.Start), j.natural.From(tap*j.present+from-start, first)
			if j.arranged != nil {
				w.simd.Transpose(inStrip, natural, to-from, filters)
			} else {
				w.simd.Transpose(natural, inStrip, filters, to-from)
			}
		}
	}
}
