package cpu

import (
	"math"

	"github.com/valence-ml/valence/internal/simd"
)

// followMasks lays out a chunk's output gradient, and multiplies by the elements that are not zero.
func (j *backwardJob) followMasks(w *worker, c *chunk) {
	const side = simd.MaskBits
	dy := takeMatrix(&w.local, c.rows, w.simd.Pad(j.filters))
	for i, base := c.first, 0; i < c.end; i, base = i+1, base+j.padded(i) {
		j.layOut(w, i, dy.From(base, 0))
	}
	windows := c.rows - j.Width + 1
	w.addRows(c.dBias, dy, windows)

	// byRow has a mask for each block of filters and each row, and byFilter the other way round.
	rows, filters := ceilDiv(windows, side)*side, ceilDiv(j.filters, side)*side
	masks := w.masks.take(2 * rows * filters / side)
	byRow, byFilter := masks[:len(masks)/2], masks[len(masks)/2:]
	clear(byRow)
	for f := 0; f < filters; f += side {
		w.simd.RowMasks(byRow[f/side*rows:][:windows], dy.From(0, f), min(side, dy.Stride-f))
		for r := 0; r < rows; r += side {
			square := (*[side]uint64)(byFilter[r/side*filters+f:])
			copy(square[:], byRow[f/side*rows+r:])
			simd.TransposeMasks(square)
		}
	}

	for i := range j.layout.panels.Count {
		panel, dWeights := j.layout.panel(c.dWeights, i)
		for r := 0; r < rows; r += side {
			w.simd.MaskedProduct(simd.MaskedProduct{
				C: dWeights, A: simd.Matrix{Data: dy.From(r, 0).Data, Stride: 1}, AStep: dy.Stride,
				Masks: byFilter[r/side*filters:][:j.filters], B: c.x.From(r, panel.Start), Width: panel.Width,
			})
		}
	}
	for i := 0; i < j.layout.panels.Count && j.weights != nil; i++ {
		panel, weights := j.layout.panel(j.weights, i)
		for f := 0; f < filters; f += side {
			w.simd.MaskedProduct(simd.MaskedProduct{
				C: c.dx.From(0, panel.Start), A: dy.From(0, f), AStep: 1,
				Masks: byRow[f/side*rows:][:windows], B: weights.From(f, 0), Width: panel.Width,
			})
		}
	}
}

// sparseEnough is the mean length from which a global maximum's winners are better followed one by one.
const sparseEnough = 3

// winnersChunk gives the rows whose part of a panel fits the first-level cache, and the
// fewest sequences that repay a pass over the weights.
func (j *backwardJob) winnersChunk() (mostRows, fewestSequences int) {
	const cacheFloats = 7 << 10
	return cacheFloats / min(j.layout.channels, j.layout.panels.At(0).Width), 4
}

// followWinners is for a global maximum, after which a filter has one term for each sequence.
func (j *backwardJob) followWinners(w *worker, c *chunk) {
	count := c.end - c.first
	terms := w.terms.take(j.filters * count)
	for i, base := c.first, 0; i < c.end; i, base = i+1, base+j.padded(i) {
		dy, place := j.pool.values[i*j.filters:][:j.filters], i-c.first
		for f, winner := range j.pool.winners[i*j.filters:][:j.filters] {
			won := ^(winner >> 31) // NoWinner gets a term of zero, which is cheaper than a branch
			gradient := math.Float32frombits(math.Float32bits(dy[f]) & uint32(won))
			terms[f*count+place] = simd.Term{Row: int32(base) + winner&won*int32(j.Stride), Factor: gradient}
			c.dBias[f] += gradient
		}
	}
	for i := range j.layout.panels.Count {
		panel, dWeights := j.layout.panel(c.dWeights, i)
		w.simd.GatherTerms(simd.Terms{Held: dWeights, Listed: c.x.From(0, panel.Start), List: terms, Count: count, Width: panel.Width})
	}
	for i := 0; i < j.layout.panels.Count && j.weights != nil; i++ {
		panel, weights := j.layout.panel(j.weights, i)
		w.simd.ScatterTerms(simd.Terms{Held: weights, Listed: c.dx.From(0, panel.Start), List: terms, Count: count, Width: panel.Width})
	}
}
