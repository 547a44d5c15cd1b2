package cuda

import "github.com/valence-ml/valence/kernels"

func elements(b kernels.Buffer) int { return b.Size / 4 }

// Copy implements [kernels.Queue].
func (b *Backend) Copy(dst, src kernels.Buffer) {
	var o operands
	record(b.q, copyKernel, ceilDiv(dst.Size, 16*blockThreads), &copyArguments{o.out(dst), o.in(src), int64(dst.Size)}, &o)
}

// Clear implements [kernels.Queue].
func (b *Backend) Clear(dst kernels.Buffer) { b.Copy(dst, kernels.Buffer{}) }

func (b *Backend) elementwise(a elementwiseArguments, out kernels.Buffer, in ...kernels.Buffer) {
	var o operands
	var inputs [3]uint64
	for i, buffer := range in {
		inputs[i] = o.in(buffer)
	}
	a.out, a.first, a.second, a.third, a.count = o.out(out), inputs[0], inputs[1], inputs[2], int64(elements(out))
	record(b.q, elementwiseKernel, ceilDiv(elements(out), blockThreads), &a, &o)
}

// Map implements [kernels.Elementwise].
func (b *Backend) Map(f kernels.Function, y, x kernels.Buffer) {
	b.elementwise(elementwiseArguments{formula: mapFormula, choice: int32(f)}, y, x)
}

// MapBackward implements [kernels.Elementwise].
func (b *Backend) MapBackward(f kernels.Function, dx, dy, x, y kernels.Buffer) {
	b.elementwise(elementwiseArguments{formula: mapBackwardFormula, choice: int32(f)}, dx, dy, x, y)
}

// Combine implements [kernels.Elementwise].
func (b *Backend) Combine(op kernels.Operator, z, x, y kernels.Buffer) {
	b.elementwise(elementwiseArguments{formula: combineFormula, choice: int32(op)}, z, x, y)
}

// Affine implements [kernels.Elementwise].
func (b *Backend) Affine(y, x kernels.Buffer, scale, shift float64) {
	b.elementwise(elementwiseArguments{formula: affineFormula, scale: float32(scale), shift: float32(shift)}, y, x)
}

// Dropout implements [kernels.Elementwise].
func (b *Backend) Dropout(y, x kernels.Buffer, d kernels.Dropout) {
	b.elementwise(elementwiseArguments{
		formula: dropoutFormula, scale: float32(d.Scale()), counter: d.Counter(0), key: d.Key(), threshold: d.Threshold(),
	}, y, x)
}
