package svm

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/valence-ml/valence/internal/memory"
)

// A design is the examples with their bias, by row and, once a solver asks, by column.
type design struct {
	rows    *Matrix
	bias    float64 // 0 if there is none
	biased  bool
	columns func() *columns
}

type columns struct {
	*Matrix
	bias   line
	masses []float32 // rounded up
	ones   []bool
}

func newDesign(rows *Matrix, bias float64, threads int) *design {
	d := &design{rows: rows, bias: float64(float32(max(bias, 0))), biased: bias >= 0}
	d.columns = sync.OnceValue(func() *columns {
		c := &columns{Matrix: rows.transposed(threads), masses: make([]float32, d.width()), ones: make([]bool, d.width())}
		if d.biased {
			c.bias.values = slices.Repeat([]float32{float32(bias)}, rows.Rows())
		}
		parallel(threads, d.width(), d.grain(d.width()), func(first, end int) {
			for j := first; j < end; j++ {
				mass, ones := c.column(j).mass()
				c.masses[j], c.ones[j] = float32(mass*(1+1e-6)), ones && c.sparse
			}
		})
		return c
	})
	return d
}

func (d *design) width() int {
	if d.biased {
		return d.rows.Columns() + 1
	}
	return d.rows.Columns()
}

// grain is how many of so many rows or columns repay a task.
func (d *design) grain(lines int) int {
	return min(max(lines*4*vectorGrain/max(d.rows.Entries(), 1), 1), vectorGrain/8)
}

func (d *design) score(row line, w []float64) float64 {
	if d.biased {
		return row.dot(w) + d.bias*w[len(w)-1]
	}
	return row.dot(w)
}

func (c *columns) column(j int) line {
	if j == c.Rows() {
		return c.bias
	}
	l := c.line(j)
	if c.ones[j] { // as most are, even among some real-valued features
		l.values = nil
	}
	return l
}

// A binary is one two-class problem. An example whose cost is 0 is left out.
type binary struct {
	ctx context.Context
	*design
	signs, costs []float64
	// With a reduction, solve takes each example's reach, and gives its dual variable.
	reaches, duals []float64
	epsilon        float64
	balance        float64 // the smaller class's share, which scales a primal solver's tolerance
	threads        int
}

// mostIterations is every solver's limit, as in LIBLINEAR.
const mostIterations = 1000

// solve starts from w, unless the solver is a dual one, and leaves the solution there.
func (b *binary) solve(solver Solver, w []float64) (fit Fit) {
	loss := squaredHinge
	if solver.HasProbabilities() {
		loss = logistic
	} else if solver == HingeDual {
		loss = hinge
	}
	p := &primal{binary: b, loss: loss, w: w}
	switch tolerance := cmp.Or(b.epsilon, 0.01) * b.balance; {
	case solver.isDual():
		fit = b.descendDual(loss, w, cmp.Or(b.epsilon, 0.1))
		p.start()
		if !fit.Converged && loss == squaredHinge { // the primal has the same solution, and no trouble with dense data
			fit = p.newton(cmp.Or(b.epsilon, 0.1) / 100 * b.balance)
		}
	case solver.isL1():
		p.start()
		fit = p.proximalNewton(tolerance)
	default:
		p.start()
		fit = p.newton(tolerance)
	}
	fit.Objective = p.lossAfter(0, p.scores)
	for _, weight := range w {
		fit.Objective += choose(solver.isL1(), math.Abs(weight), weight*weight/2)
	}
	for i, reach := range b.reaches {
		if margin := b.signs[i] * p.scores[i]; reach > 0 {
			b.duals[i] = (loss.lifted(margin, b.costs[i]*reach) - margin) / reach
		}
	}
	return fit
}

func (b *binary) reach(example int) float64 {
	if b.reaches == nil {
		return 0
	}
	return b.reaches[example]
}

// newVector is for what the solvers read at random, where huge pages save most of the TLB's misses.
func newVector(n int) []float64 { return memory.Aligned[float64](n) }
