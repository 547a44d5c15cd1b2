package cpu

import "github.com/valence-ml/valence/internal/simd"

// Gemm is C = Alpha·A·B + Beta·C on row-major matrices of any stride, where A is M×K and B
// is K×N once transposed as asked. No size may be 0. If Beta is 0, C is not read.
type Gemm struct {
	M, N, K                   int
	TransposeA, TransposeB    bool
	Alpha, Beta               float32
	A, B, C                   []float32
	AStride, BStride, CStride int
}

func (g *Gemm) product() product {
	p := product{
		c: simd.Matrix{Data: g.C, Stride: g.CStride}, a: simd.Matrix{Data: g.A, Stride: g.AStride}, aStep: 1,
		b: factor{matrix: simd.Matrix{Data: g.B, Stride: g.BStride}, depth: g.K, columns: g.N, transposed: g.TransposeB},
	}
	rows, columns := g.M, g.K
	if g.TransposeA {
		p.a.Stride, p.aStep, rows, columns = 1, g.AStride, g.K, g.M
	}
	_ = g.A[(rows-1)*g.AStride+columns-1] // the one operand that the inner loops take on trust
	return p
}

// Gemm computes g. Package gonumblas offers it in the terms of BLAS.
func (b *Backend) Gemm(g Gemm) {
	p := g.product()
	if g.Alpha != 1 {
		rows, columns := g.K, g.N
		if g.TransposeB {
			rows, columns = columns, rows
		}
		scaled := takeMatrix(&b.transposed, rows, columns)
		run(b, rows, elementGrain/columns, scaleJob{scaled, p.b.matrix, columns, g.Alpha})
		p.b.matrix = scaled
	}
	if g.Beta != 0 {
		if p.init = p.c; g.Beta != 1 {
			run(b, g.M, elementGrain/g.N, scaleJob{p.c, p.c, g.N, g.Beta})
		}
	}
	b.matMul(p, g.M)
}

type scaleJob struct {
	y, x    simd.Matrix
	columns int
	scale   float32
}

func (j *scaleJob) do(w *worker, first, end int) {
	for r := first; r < end; r++ {
		w.simd.Affine(j.y.Row(r, j.columns), j.scale, j.x.Row(r, j.columns), 0)
	}
}
