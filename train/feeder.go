package train

import (
	"sync"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/layers"
)

// A meal is one step's batch.
type meal struct {
	layers.Batch
	goal

	ids, stored []int32 // scratch
}

// A feeder makes a stage's batches ahead, and serves them in order. On the CPU, where every core is
// already training, one of the backend's threads makes the next. Otherwise cooks make them in turn.
type feeder struct {
	step int // of the next meal

	sharer        kernels.Sharer
	meals         [2]meal // by the parity of their step
	eat, fillNext func()  // made once, since a closure allocates
	use           func(*meal) error
	failure       error // of use

	cooks   []cook
	stop    chan struct{}
	cooking sync.WaitGroup
}

// A cook's two meals go round between it and the feeder.
type cook struct{ empty, full chan *meal }

// mostCooks is enough for several times what a GPU can take.
const mostCooks = 6

// newFeeder hands each meal to use, for which it is valid until that returns.
func newFeeder(s *stage, firstStep int, backend kernels.Backend, threads int, use func(*meal) error) *feeder {
	f := &feeder{step: firstStep, use: use, stop: make(chan struct{})}
	if f.sharer, _ = backend.(kernels.Sharer); f.sharer == nil {
		f.hire(s, min(max(threads-1, 1), mostCooks))
		return f
	}
	fill := func(step int) { s.fill(&f.meals[step%2], step) }
	f.eat, f.fillNext = func() { f.failure = use(&f.meals[f.step%2]) }, func() { fill(f.step + 1) }
	fill(firstStep)
	return f
}

func (f *feeder) hire(s *stage, cooks int) {
	firstStep := f.step
	f.cooks = make([]cook, cooks)
	for i := range f.cooks {
		c := cook{make(chan *meal, 2), make(chan *meal, 2)}
		c.empty <- new(meal)
		c.empty <- new(meal)
		f.cooks[(firstStep+i)%len(f.cooks)] = c
		f.cooking.Go(func() {
			for step := firstStep + i; step < s.steps(); step += len(f.cooks) {
				select {
				case m := <-c.empty:
					s.fill(m, step)
					c.full <- m
				case <-f.stop:
					return
				}
			}
		})
	}
}

// serve has the next step's meal used.
func (f *feeder) serve() error {
	if f.sharer != nil {
		f.sharer.Alongside(f.eat, f.fillNext)
	} else {
		c := f.cooks[f.step%len(f.cooks)]
		m := <-c.full
		f.failure = f.use(m)
		c.empty <- m
	}
	f.step++
	return f.failure
}

// close returns once no cook is reading the data.
func (f *feeder) close() {
	close(f.stop)
	f.cooking.Wait()
}
