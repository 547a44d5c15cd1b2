// Package gonumblas offers Valence's SGEMM, dot and axpy to programs that use gonum.
package gonumblas

import (
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels/cpu"
)

// Implementation is a [blas.Float32] that any number of goroutines may use. Every other routine
// is gonum's, and so is any call with nothing to gain: a stride between the elements of a
// vector, an empty operand, or a bad argument, for which it panics as gonum does.
type Implementation struct {
	gonum.Implementation
	simd     simd.Set
	backends sync.Pool
}

var _ blas.Float32 = (*Implementation)(nil)

// New returns an Implementation whose Sgemm uses so many threads, or all cores for 0.
func New(threads int) (*Implementation, error) {
	set, err := simd.Select()
	if err != nil {
		return nil, err
	}
	first, err := cpu.New(threads)
	if err != nil {
		return nil, err
	}
	return &Implementation{simd: set, backends: sync.Pool{New: func() any { return first.Twin() }}}, nil
}

// Sgemm computes C = alpha·A·B + beta·C on row-major matrices, where A is m×k and B is k×n once transposed as asked.
func (i *Implementation) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if alpha == 0 || !fits(a, tA, m, k, lda) || !fits(b, tB, k, n, ldb) || !fits(c, blas.NoTrans, m, n, ldc) {
		i.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	backend := i.backends.Get().(*cpu.Backend)
	defer i.backends.Put(backend)
	backend.Gemm(cpu.Gemm{
		M: m, N: n, K: k, TransposeA: tA != blas.NoTrans, TransposeB: tB != blas.NoTrans, Alpha: alpha, Beta: beta,
		A: a, B: b, C: c, AStride: lda, BStride: ldb, CStride: ldc,
	})
}

func fits(matrix []float32, t blas.Transpose, rows, columns, stride int) bool {
	if t == blas.Trans || t == blas.ConjTrans {
		rows, columns = columns, rows
	} else if t != blas.NoTrans {
		return false
	}
	return rows > 0 && 0 < columns && columns <= stride && (rows-1)*stride+columns <= len(matrix)
}

// Sdot computes the sum of x[i]·y[i].
func (i *Implementation) Sdot(n int, x []float32, incX int, y []float32, incY int) float32 {
	if !contiguous(n, x, incX, y, incY) {
		return i.Implementation.Sdot(n, x, incX, y, incY)
	}
	return i.simd.Dot(x[:n], y)
}

// Saxpy computes y += alpha·x.
func (i *Implementation) Saxpy(n int, alpha float32, x []float32, incX int, y []float32, incY int) {
	if alpha == 0 || !contiguous(n, x, incX, y, incY) {
		i.Implementation.Saxpy(n, alpha, x, incX, y, incY)
		return
	}
	i.simd.Mix(y[:n], alpha, x, 1, y)
}

func contiguous(n int, x []float32, incX int, y []float32, incY int) bool {
	return incX == 1 && incY == 1 && 0 < n && n <= min(len(x), len(y))
}
