package ref

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/valence-ml/valence/kernels"
)

// MatMul implements [kernels.Dense].
func (b Backend[T]) MatMul(m kernels.MatMul) {
	b.Clear(m.C)
	if m.Bias.Present() {
		b.RepeatRow(m.C, m.Bias)
	}
	transposeA, strideA := operand(m.TransposeA, m.M, m.K)
	transposeB, strideB := operand(m.TransposeB, m.K, m.N)
	if b.Float() == kernels.Float32 {
		view := kernels.View[float32]
		gonum.Implementation{}.Sgemm(transposeA, transposeB, m.M, m.N, m.K,
			1, view(m.A), strideA, view(m.B), strideB, 1, view(m.C), m.N)
		return
	}
	view := kernels.View[float64]
	gonum.Implementation{}.Dgemm(transposeA, transposeB, m.M, m.N, m.K,
		1, view(m.A), strideA, view(m.B), strideB, 1, view(m.C), m.N)
}

func operand(transposed bool, rows, columns int) (_ blas.Transpose, stride int) {
	if transposed {
		return blas.Trans, rows
	}
	return blas.NoTrans, columns
}

// SumRows implements [kernels.Dense].
func (Backend[T]) SumRows(y, x kernels.Buffer, columns int) {
	values := kernels.View[T](x)
	for c := range columns {
		var sum float64
		for i := c; i < len(values); i += columns {
			sum += float64(values[i])
		}
		kernels.View[T](y)[c] = T(sum)
	}
}

// RepeatRow implements [kernels.Dense].
func (Backend[T]) RepeatRow(y, x kernels.Buffer) {
	row := kernels.View[T](x)
	for out := range slices.Chunk(kernels.View[T](y), len(row)) {
		copy(out, row)
	}
}

// Gather implements [kernels.Dense].
func (Backend[T]) Gather(y, table, ids kernels.Buffer, columns int) {
	out, rows := rowsOf[T](y, columns), rowsOf[T](table, columns)
	for i, id := range kernels.View[int32](ids) {
		copy(out.row(i), rows.row(int(id)))
	}
}

// SumGroups implements [kernels.Dense].
func (b Backend[T]) SumGroups(y, x kernels.Buffer, groups kernels.Groups, columns int) {
	b.Clear(y)
	out, in := rowsOf[T](y, columns), rowsOf[T](x, columns)
	starts, members := kernels.View[int32](groups.Starts), kernels.View[int32](groups.Members)
	for g := range out.rows() {
		for _, member := range members[starts[g]:starts[g+1]] {
			addTo(out.row(g), in.row(int(member)))
		}
	}
}

// Softmax implements [kernels.Dense].
func (Backend[T]) Softmax(y, x kernels.Buffer, columns int) {
	out, in := rowsOf[T](y, columns), rowsOf[T](x, columns)
	for r := range in.rows() {
		softmax(out.row(r), in.row(r))
	}
}

func softmax[T float32 | float64](y, x []T) {
	top, sum := slices.Max(x), 0.0
	for i, value := range x {
		// Flooring keeps probabilities, and the gradients made from them, clear of subnormals.
		y[i] = T(math.Exp(max(float64(value-top), -50)))
		sum += float64(y[i])
	}
	for i := range y {
		y[i] = T(float64(y[i]) / sum)
	}
}

// SoftmaxBackward implements [kernels.Dense].
func (Backend[T]) SoftmaxBackward(dx, dy, y kernels.Buffer, columns int) {
	out, gradients, probabilities := rowsOf[T](dx, columns), rowsOf[T](dy, columns), rowsOf[T](y, columns)
	for r := range out.rows() {
		var mean T
		for c, p := range probabilities.row(r) {
			mean += p * gradients.row(r)[c]
		}
		for c, p := range probabilities.row(r) {
			out.row(r)[c] = p * (gradients.row(r)[c] - mean)
		}
	}
}
