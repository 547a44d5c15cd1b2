package simd

// routines is one instruction set's assembly. Strides count elements. A slice of
// functions is a family: unless it says otherwise, member i handles rows of i+1
// vectors, and tail is the number of lanes in the last.
type routines struct {
	lanes, tileRows int

	product []productFunc // every width for one row, then for two, up to tileRows
	peak    func(rounds int)

	maskedProduct             []maskedProductFunc
	rowMasks                  func(masks *uint64, x *float32, stride, rows, n int)
	gatherTerms, scatterTerms []termsFunc

	byteProduct []byteProductFunc // may be missing
	largest     func(x *float32, n int) float32
	quantise    func(y *byte, x *float32, n int, scale float32)
	dequantise  func(y *float32, stride, rows int, scales, bias *float32, n int, scale float32)

	sumRows      []sumRowsFunc
	blend        []blendFunc // member i has i+1 inputs
	sumDiagonals []sumDiagonalsFunc
	dot          func(x, y *float32, n int) float32

	transpose            func(y *float32, yStride int, x *float32, xStride, blocks int)
	maxPool, maxPoolOnly func(y *float32, winners *int32, x *float32, stride, n, length, windows, start, width, step int,
		floor float32, unbeaten int32) float32
	unpool func(y *float32, winners *int32, x *float32, stride, n, length, windows, start, width, step int)

	add, subtract, multiply, divide, gate pairwiseFunc
	exp, log, sqrt, tanh, sigmoid         pairwiseFunc // ignore y
	tanhSlope, sigmoidSlope               pairwiseFunc

	greatest func(x *float32, n int) float32 // of a vector or more
	decay    func(y, x *float32, n int, top float32) float32
	affine   func(z, x, y *float32, n int, a, b float32) // ignores y
	mix      func(z, x, y *float32, n int, a, b float32)
	dropout  func(y, x *float32, n int, counter, key, threshold uint32, scale float32)

	sgd, adaGrad, adam, adaDelta optimiserFunc

	learn func(lesson, in, out *float32, stride, inputs, width int)
}

type (
	productFunc func(c *float32, cStride int, a *float32, aRows *int32, aStride, aStep int,
		b *float32, bStride int, init *float32, initStride, tiles, depth, tail int)
	maskedProductFunc func(c *float32, cStride int, a *float32, aStride, aStep int, masks *uint64,
		b *float32, bStride, rows int)
	termsFunc       func(held *float32, heldStride int, listed *float32, listedStride int, terms *int32, rows, count int)
	byteProductFunc func(c *int32, cStride int, a *byte, aRows *int32, aStride int, b *byte, tiles, depth int)
	sumRowsFunc     func(y *float32, yStride int, x *float32, xStride int, starts, members *int32,
		init *float32, groups, tail int)
	sumDiagonalsFunc func(y *float32, yStride int, x *[]float32, skip, xStep, width int, init *float32, outputs, tail int)
	blendFunc        func(outputs, inputs *[]float32, weights *float32, count, n int, scale float32)
	pairwiseFunc     func(z, x, y *float32, n int)
	optimiserFunc    func(weights, gradient, first, second *float32, n int, coefficients *float32)
)
