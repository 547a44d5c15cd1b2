package cuda

import (
	"math"

	"github.com/valence-ml/valence/kernels"
)

// log2 is how the kernels get a decay, which they raise to the power of a row's idle steps.
func log2(decay float64) float32 { return float32(math.Log2(decay)) }

// Update implements [kernels.Learning].
func (b *Backend) Update(u kernels.Update) {
	const denseStretch = 64 // elements for a warp
	columns := denseStretch
	if u.Rows.Present() {
		columns = u.Columns
	}
	var o operands
	c, count := kernels.CoefficientsAt[float64](&u, 0), elements(u.Gradient)
	record(b.q, updateKernel, ceilDiv(count, columns*blockWarps), &updateArguments{
		weights: o.out(u.Weights), gradient: o.in(u.Gradient), first: o.out(u.First), second: o.out(u.Second), average: o.out(u.Average),
		rows: o.in(u.Rows), lastStep: o.out(u.LastStep), count: int64(count), columns: int32(columns), step: int32(u.Step), rule: int32(u.Rule),

		rate: float32(c.Rate), l2: float32(c.L2), epsilon: float32(c.Epsilon), negligible: float32(c.Negligible), averaging: float32(u.Averaging),
		decay1: float32(c.Decay1), gain1: float32(c.Gain1), decay2: float32(c.Decay2), gain2: float32(c.Gain2),
		log2Decay1: log2(c.Decay1), log2Decay2: log2(c.Decay2), log2Averaging: log2(u.Averaging),
	}, &o)
}

// Averaged implements [kernels.Learning].
func (b *Backend) Averaged(y kernels.Buffer, u kernels.Update) {
	if u.Step == 0 {
		b.Copy(y, u.Weights)
		return
	}
	var o operands
	rows := elements(y) / u.Columns
	correction, _ := u.AverageFactors(0)
	record(b.q, averagedKernel, ceilDiv(rows, blockWarps), &averagedArguments{
		o.out(y), o.in(u.Weights), o.in(u.Average), o.in(u.LastStep),
		int32(rows), int32(u.Columns), int32(u.Step), log2(u.Averaging), float32(correction),
	}, &o)
}
