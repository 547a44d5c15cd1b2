package train

import (
	"sync"

	"github.com/valence-ml/valence/layers"
)

// A meal is one step's batch.
type meal struct {
	layers.Batch
	goal

	ids, stored []int32 // scratch
}

// A feeder makes a stage's batches in order. With cooks, they make them ahead, in
// turn, while an accelerator works. Without, it makes each when asked, since on
// the CPU every core is already training.
type feeder struct {
	stage   *stage
	step    int
	own     meal
	cooks   []cook
	serving *meal

	stop    chan struct{}
	cooking sync.WaitGroup
}

// A cook's two meals go round between it and the feeder.
type cook struct{ empty, full chan *meal }

// mostCooks is enough for several times what a GPU can take.
const mostCooks = 6

func newFeeder(s *stage, firstStep, cooks int) *feeder {
	f := &feeder{stage: s, step: firstStep, cooks: make([]cook, min(cooks, mostCooks)), stop: make(chan struct{})}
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
	return f
}

// next returns the next step's batch, which is valid until the call after.
func (f *feeder) next() *meal {
	f.step++
	if len(f.cooks) == 0 {
		f.stage.fill(&f.own, f.step-1)
		return &f.own
	}
	if f.serving != nil {
		f.cooks[(f.step-2)%len(f.cooks)].empty <- f.serving
	}
	f.serving = <-f.cooks[(f.step-1)%len(f.cooks)].full
	return f.serving
}

// close returns once no cook is reading the data.
func (f *feeder) close() {
	close(f.stop)
	f.cooking.Wait()
}
