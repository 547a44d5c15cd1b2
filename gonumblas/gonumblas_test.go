package gonumblas_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/valence-ml/valence/gonumblas"
)

func Example() {
	fast, err := gonumblas.New(0)
	if err != nil {
		log.Fatal(err)
	}
	blas32.Use(fast)

	a := blas32.General{Rows: 2, Cols: 2, Stride: 2, Data: []float32{1, 2, 3, 4}}
	c := blas32.General{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, c)
	fmt.Println(c.Data)
	// Output: [5 11 11 25]
}

type drawer struct{ *rand.Rand }

func oneOf[T any](d drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

// rarely is 1 for a planted fault, and otherwise 0.
func (d drawer) rarely() int { return d.IntN(40) / 39 }

func (d drawer) floats(n int) []float32 {
	values := make([]float32, max(n-d.rarely(), 0))
	for i := range values {
		values[i] = d.Float32() - 0.5
	}
	return values
}

func (d drawer) matrix(t blas.Transpose, rows, columns int) (values []float32, stride int) {
	if t != blas.NoTrans {
		rows, columns = columns, rows
	}
	stride = max(columns, 1) + oneOf(d, 0, 0, 3) - d.rarely()
	return d.floats((rows-1)*stride + columns), stride
}

// agree runs a call on both implementations. They must panic alike, or leave like results.
func agree(t *testing.T, name string, initial []float32, call func(with blas.Float32, result []float32)) {
	t.Helper()
	ours, err := gonumblas.New(3)
	if err != nil {
		t.Fatal(err)
	}
	outcome := func(with blas.Float32) (result []float32, fault any) {
		defer func() { fault = recover() }()
		result = slices.Clone(initial)
		call(with, result)
		return result, nil
	}
	got, gotFault := outcome(ours)
	want, wantFault := outcome(gonum.Implementation{})
	if gotFault != wantFault || gotFault == nil && !cmp.Equal(got, want, cmpopts.EquateApprox(0, 1e-4)) {
		t.Errorf("%s differs from gonum's; the panics are %v and %v", name, gotFault, wantFault)
	}
}

func TestSgemmAgreesWithGonum(t *testing.T) {
	d := drawer{rand.New(rand.NewPCG(1, 1))}
	for range 400 {
		size := func() int { return oneOf(d, 0, 1, 2, 7, 16, 33, 65, 100) - d.rarely() }
		transpose := func() blas.Transpose {
			return oneOf(d, blas.NoTrans, blas.Trans, blas.ConjTrans) + blas.Transpose(d.rarely())
		}
		tA, tB, m, n, k := transpose(), transpose(), size(), size(), size()*oneOf(d, 1, 1, 6)
		alpha, beta := oneOf[float32](d, 1, 1, 0, -0.7), oneOf[float32](d, 0, 1, 2.5)
		a, lda := d.matrix(tA, m, k)
		b, ldb := d.matrix(tB, k, n)
		c, ldc := d.matrix(blas.NoTrans, m, n)
		if beta == 0 && min(m, n, len(c)) > 0 {
			c[0] = float32(math.NaN()) // which must not be read
		}
		agree(t, fmt.Sprintf("Sgemm(%c, %c, %d, %d, %d, %v, %v)", tA, tB, m, n, k, alpha, beta), c, func(with blas.Float32, c []float32) {
			with.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		})
	}
}

func TestVectorRoutinesAgreeWithGonum(t *testing.T) {
	d := drawer{rand.New(rand.NewPCG(2, 2))}
	for range 400 {
		n, incX, incY := d.IntN(200)-1, oneOf(d, 1, 1, 1, 2, -1, 0), oneOf(d, 1, 1, 1, -3)
		x, y, alpha := d.floats(1+(n-1)*max(incX, -incX)), d.floats(2+(n-1)*max(incY, -incY)), oneOf[float32](d, 0, 1, -0.3)
		name := fmt.Sprintf("(%d, %d, %d)", n, incX, incY)
		agree(t, "Saxpy"+name, y, func(with blas.Float32, y []float32) { with.Saxpy(n, alpha, x, incX, y, incY) })
		agree(t, "Sdot"+name, []float32{0}, func(with blas.Float32, sum []float32) { sum[0] = with.Sdot(n, x, incX, y, incY) })
	}
}
