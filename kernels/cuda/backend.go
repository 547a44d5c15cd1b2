package cuda

import (
	"fmt"
	"runtime"
	"time"

	"github.com/valence-ml/valence/kernels"
)

// Backend implements [kernels.Backend], [kernels.BlockFuser] and [kernels.Timer].
// Its memory goes back to the GPU when it is collected, if not before.
type Backend struct {
	q       *queue
	scratch kernels.Arena
}

func newBackend(c *card) *Backend {
	q := &queue{card: c, pool: pool{held: map[uint64]int{}, spare: map[int][]uint64{}}}
	b := &Backend{q: q, scratch: kernels.Arena{Alloc: q.take, Free: q.giveBack}}
	// Closing waits for the GPU, which is too long for the runtime's goroutine.
	runtime.AddCleanup(b, func(q *queue) { go q.close() }, q)
	return b
}

// Name implements [kernels.Queue].
func (b *Backend) Name() string {
	return fmt.Sprintf("cuda:%d (%s, %s)", b.q.number, b.q.Name, b.q.precision)
}

// Float implements [kernels.Queue].
func (*Backend) Float() kernels.Float { return kernels.Float32 }

// Traits implements [kernels.Queue].
func (b *Backend) Traits() kernels.Traits {
	return kernels.Traits{Accelerator: true, TF32: b.q.precision == TF32}
}

// Fork returns a backend with streams and memory of its own.
func (b *Backend) Fork() kernels.Backend { return newBackend(b.q.card) }

// Alloc implements [kernels.Queue].
func (b *Backend) Alloc(bytes int) kernels.Buffer {
	buffer := b.q.take(bytes)
	b.Clear(buffer)
	return buffer
}

// Free keeps the memory for the next Alloc of its size.
func (b *Backend) Free(buffer kernels.Buffer) { b.q.giveBack(buffer) }

// Upload travels with the next Flush if it is small. A large one waits for the GPU.
func (b *Backend) Upload(dst kernels.Buffer, src []byte) {
	defer runtime.KeepAlive(b)
	if len(src) > largestStaged {
		b.q.transfer(func() error { return b.q.CopyToDevice(dst.Address, src, b.q.stream) })
	} else if len(src) > 0 {
		b.Copy(dst.Span(0, len(src)), b.q.stage(src))
	}
}

// Download implements [kernels.Queue].
func (b *Backend) Download(dst []byte, src kernels.Buffer) error {
	defer runtime.KeepAlive(b)
	if dst = dst[:min(len(dst), src.Size)]; len(dst) == 0 {
		return b.Sync()
	}
	b.q.transfer(func() error { return b.q.CopyToHost(dst, src.Address, b.q.stream) })
	runtime.KeepAlive(dst)
	return b.q.err
}

// Flush implements [kernels.Queue].
func (b *Backend) Flush() {
	b.q.submit()
	runtime.KeepAlive(b)
}

// Sync implements [kernels.Queue].
func (b *Backend) Sync() error {
	defer runtime.KeepAlive(b)
	b.q.transfer(func() error { return nil })
	return b.q.err
}

// Time measures work's launches with events. The copy of their arguments is not counted.
func (b *Backend) Time(work func()) (time.Duration, error) {
	if err := b.Sync(); err != nil {
		return 0, err
	}
	b.q.timing = true
	work()
	b.q.submit()
	started := !b.q.timing
	var milliseconds float64
	b.q.timing = false
	b.q.transfer(func() error { return b.q.Record(b.q.stopped, b.q.stream) })
	if started {
		b.q.do(func() (err error) {
			milliseconds, err = b.q.Milliseconds(b.q.started, b.q.stopped)
			return err
		})
	}
	runtime.KeepAlive(b)
	return time.Duration(milliseconds * float64(time.Millisecond)), b.q.err
}

// beginScratch starts an operation that needs temporary memory. Calls that share
// memory cannot share a launch, so it is reused only once earlier calls have gone.
func (b *Backend) beginScratch() {
	if b.q.submitted {
		b.q.submitted = false
		b.scratch.Reset()
	}
}

func (b *Backend) temporary(elements int) kernels.Buffer { return b.scratch.Take(4 * elements) }
