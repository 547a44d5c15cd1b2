package simd

// routines is one instruction set's assembly. Strides count floats. A slice
// of functions is a family: member i handles rows of i+1 vectors, and tail is
// the number of lanes in the last.
type routines struct {
	lanes int

	product       []productFunc
	maskedProduct []maskedProductFunc
	sumRows       []sumRowsFunc

	rowMasks, columnMasks func(masks *uint32, x *float32, stride, rows, n int)

	transpose func(y *float32, yStride int, x *float32, xStride, blocks int)
	maxRows   func(y *float32, winners *int32, x *float32, rows, n int, floor float32, floorRow, firstRow int32)
	routeRows func(y, x *float32, winners *int32, rows, n int, row int32)

	add, multiply, gate pairwiseFunc

	mix     func(z, x, y *float32, n int, a, b float32)
	dropout func(y, x *float32, n int, counter, key, threshold uint32, scale float32)

	sgd, adaGrad, adam, adaDelta optimiserFunc

	learn func(lesson, in, out *float32, stride, inputs, width int)
}

type (
	productFunc func(c *float32, cStride int, a *float32, aRows *int32, aStride, aStep int,
		b *float32, bStride int, init *float32, initStride, rows, depth, tail int)
	maskedProductFunc func(c *float32, cStride int, a *float32, aStride, aStep int, masks *uint32,
		b *float32, bStride, rows int)
	sumRowsFunc func(y *float32, yStride int, x *float32, xStride int, starts, members *int32,
		init *float32, groups, tail int)
	pairwiseFunc  func(z, x, y *float32, n int)
	optimiserFunc func(weights, gradient, first, second *float32, n int, coefficients *float32)
)
