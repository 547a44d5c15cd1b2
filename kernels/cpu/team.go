package cpu

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

// A team shares out the items of one job at a time. The caller is its first
// worker. The others poll between jobs, because a step is dozens of jobs and
// waking a thread takes longer than some of them; left idle, they exit.
type team struct {
	workers []*worker
	jobs    map[reflect.Type]job // a reusable copy of each kind of job

	job          job
	items, tasks int
	unclaimed    atomic.Int64
	unfinished   atomic.Int64
	shared       time.Duration

	side                          func() // work for one thread, beside the jobs
	sideUnclaimed, sideUnfinished atomic.Bool
}

const patience = 300 * time.Microsecond

// A job does items [first, end) of some work.
type job interface {
	do(w *worker, first, end int)
}

// A worker is one thread's view of the backend, with scratch memory of its own.
type worker struct {
	*Backend
	running atomic.Bool
	help    func()

	input, output, local scratch[float32]
	starts, members      scratch[int32]
	masks                scratch[uint64]
	terms                scratch[simd.Term]
	bytes                scratch[byte]
	pieces               []piece
	places               []int32
	rows                 [][]float32
	inputs, outputs      [simd.MostBlended][]float32
	coefficients         kernels.Coefficients[float32]
}

func (t *team) hire(b *Backend, threads int) {
	t.jobs = map[reflect.Type]job{}
	for range threads {
		w := &worker{Backend: b}
		w.help = func() { t.poll(w) }
		t.workers = append(t.workers, w)
	}
}

// run does a job's items in tasks of at most grain, and waits for them.
func run[J any, P interface {
	*J
	job
}](b *Backend, items, grain int, description J) {
	t, kind := &b.team, reflect.TypeFor[J]()
	stored, ok := t.jobs[kind].(P)
	if !ok {
		stored = new(J)
		t.jobs[kind] = stored
	}
	*stored = description
	t.run(stored, items, max(grain, 1))
	*stored = *new(J) // let go of the operands
}

func (t *team) run(j job, items, grain int) {
	tasks, threads := ceilDiv(items, grain), len(t.workers)
	if tasks == 1 {
		j.do(t.workers[0], 0, items)
		return
	}
	began := time.Now()
	// A whole number of rounds keeps every thread busy to the end.
	t.job, t.items, t.tasks = j, items, min(ceilDiv(tasks, threads)*threads, items)
	t.unfinished.Store(int64(t.tasks))
	t.unclaimed.Store(int64(t.tasks))
	t.wake(t.tasks)
	t.work(t.workers[0])
	for spins := 1; t.unfinished.Load() > 0; spins++ {
		pause(spins)
	}
	t.shared += time.Since(began)
}

// wake makes sure that so many workers are running, or all.
func (t *team) wake(workers int) {
	for _, w := range t.workers[1:max(1, min(len(t.workers), workers))] {
		if !w.running.Load() {
			w.running.Store(true)
			go w.help()
		}
	}
}

// Alongside implements [kernels.Sharer].
func (b *Backend) Alongside(main, side func()) {
	t := &b.team
	t.side = side
	t.sideUnfinished.Store(true)
	t.sideUnclaimed.Store(true)
	t.wake(2)
	main()
	if began := time.Now(); t.workOnSide() {
		t.shared += time.Since(began)
	}
	for spins := 1; t.sideUnfinished.Load(); spins++ {
		pause(spins)
	}
}

func (t *team) workOnSide() (worked bool) {
	if !t.sideUnclaimed.Load() || !t.sideUnclaimed.CompareAndSwap(true, false) {
		return false
	}
	t.side()
	t.sideUnfinished.Store(false)
	return true
}

// Shared implements [kernels.Sharer].
func (b *Backend) Shared() time.Duration { return b.team.shared }

// work claims tasks until none is left. The job's fields are read only after a
// claim, which is what keeps the caller from moving on to another job.
func (t *team) work(w *worker) (worked bool) {
	for left := t.unclaimed.Load(); left > 0; left = t.unclaimed.Load() {
		if t.unclaimed.CompareAndSwap(left, left-1) {
			task := t.tasks - int(left)
			t.job.do(w, t.items*task/t.tasks, t.items*(task+1)/t.tasks)
			t.unfinished.Add(-1)
			worked = true
		}
	}
	return worked
}

func (t *team) poll(w *worker) {
	defer w.running.Store(false)
	lastWork := time.Now()
	for spins := 1; ; spins++ {
		if t.workOnSide() || t.work(w) {
			lastWork = time.Now()
		} else if pause(spins) && time.Since(lastWork) > patience {
			return
		}
	}
}

// pause now and then yields the core, in case there are more threads than cores.
func pause(spins int) (yielded bool) {
	if spins%4096 != 0 {
		return false
	}
	runtime.Gosched()
	return true
}
