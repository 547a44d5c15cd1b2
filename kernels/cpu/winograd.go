package cpu

import (
	"sync"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// winograd convolves tiles of a few outputs with about half the multiplications:
// it blends a tile's inputs into a row for each point, multiplies that by the
// weights' value at the point, and blends the products into the outputs.
type winograd struct {
	*transform
	weights factor // each point's rows in turn
	memory  scratch[float32]
}

const widestWinograd = len(points) - 1

var transforms = sync.OnceValue(func() (byWidth [widestWinograd + 1]*transform) {
	for width := 2; width <= widestWinograd; width++ {
		byWidth[width] = newTransform(width)
	}
	return byWidth
})

// suitsWinograd asks for products that are large enough to repay the blending.
func suitsWinograd(c kernels.Conv) bool {
	return c.Stride == 1 && 2 <= c.Width && c.Width <= widestWinograd && min(c.Channels, c.Filters) >= 32
}

func (g *winograd) prepare(b *Backend, c kernels.Conv) method {
	g.transform = transforms()[c.Width]
	g.weights = b.layOut(&g.memory, factor{depth: g.points * c.Channels, columns: c.Filters})
	run(b, c.Channels, elementGrain/c.Filters, evaluateJob{g, c})
	return g
}

// evaluateJob evaluates the weights of some channels at the points.
type evaluateJob struct {
	*winograd
	conv kernels.Conv
}

func (j *evaluateJob) do(w *worker, first, end int) {
	c, n := &j.conv, (end-first)*j.conv.Filters
	values := takeMatrix(&w.output, j.points, n)
	taps := simd.Matrix{Data: floats(c.Weights)[first*c.Filters:], Stride: c.Channels * c.Filters}
	w.simd.Blend(rowsOf(w.outputs[:j.points], values), rowsOf(w.inputs[:c.Width], taps), n, j.filter, 1)
	for point := range j.points {
		j.weights.fill(w.simd, point*c.Channels+first, simd.Matrix{Data: values.Row(point, n), Stride: c.Filters}, end-first)
	}
}

func rowsOf(rows [][]float32, m simd.Matrix) [][]float32 {
	for r := range rows {
		rows[r] = m.From(r, 0).Data
	}
	return rows
}

// byPoint is a matrix for each point, with a row for each tile that uses the point.
type byPoint struct {
	simd.Matrix
	capacity int
	used     [len(points)]int
}

func takeByPoint(s *scratch[float32], points, tiles, stride int) byPoint {
	return byPoint{Matrix: takeMatrix(s, points*tiles, stride), capacity: tiles}
}

func (b *byPoint) of(point int) simd.Matrix { return b.From(point*b.capacity, 0) }

// next moves on to the rows of a tile, which has as many points.
func (b *byPoint) next(rows [][]float32) [][]float32 {
	for point := range rows {
		rows[point] = b.Data[(point*b.capacity+b.used[point])*b.Stride:]
		b.used[point]++
	}
	return rows
}

func (g *winograd) convolve(w *worker, j *convJob, y simd.Matrix, pieces []piece) {
	channels, largest, tiles := j.x.Stride, len(g.tiles)-1, 0
	for _, p := range pieces {
		tiles += ceilDiv(p.outputs, largest)
	}
	blended := takeByPoint(&w.input, g.points, tiles, w.simd.Pad(channels))
	for _, p := range pieces {
		for first := 0; first < p.outputs; first += largest {
			outputs := min(largest, p.outputs-first)
			inputs := w.inputs[:outputs+j.Width-1]
			for k := range inputs {
				if position := first + k - p.before; 0 <= position && position < p.inside {
					inputs[k] = j.x.Row(p.row+position, channels)
				} else {
					inputs[k] = j.zeros
				}
			}
			w.simd.Blend(blended.next(w.outputs[:len(inputs)]), inputs, channels, g.tiles[outputs].input, 1)
		}
	}

	products := takeByPoint(&w.local, g.points, tiles, w.simd.Pad(j.filters))
	for point, rows := range blended.used[:g.points] {
		p := product{c: products.of(point), a: blended.of(point), aRows: w.counting[:rows], aStep: 1, b: g.weights.rows(point*channels, channels)}
		p.multiplyAll(w.simd)
	}

	row := 0
	for _, p := range pieces {
		for first := 0; first < p.outputs; first += largest {
			outputs := min(largest, p.outputs-first)
			inputs := append(products.next(w.inputs[:outputs+j.Width-1]), j.bias)
			w.simd.Blend(rowsOf(w.outputs[:outputs], y.From(row, 0)), inputs, j.filters, g.tiles[outputs].output, g.scale)
			row += outputs
		}
	}
}
