package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
)

// A queue is a backend's streams, memory and recorded calls.
type queue struct {
	*card
	pool
	err error // the first failure, after which nothing is done

	stream, copyStream driver.Stream
	started, stopped   driver.Event
	timing             bool // whether the next launches record started

	calls     []call
	launches  []launch
	submitted bool // since scratch memory was last reset

	// The host fills one slot while the GPU works from the others.
	slots   [3]slot
	current int
}

// A slot carries one submission's arguments, and then its uploads, to the device.
type slot struct {
	host             []byte // pinned
	device           uint64
	used             int // 0 until it is opened for filling
	copied, finished driver.Event
	busy             bool
	graphs           map[string]driver.Graph // 0 for launches that have been seen only once
}

const (
	argumentSpace = mostCalls * argumentSize
	largestStaged = 1 << 20
	slotSize      = argumentSpace + 2*largestStaged

	fewestForGraph = 4 // launches
	mostGraphs     = 64
)

// do makes driver calls, unless the queue has failed.
func (q *queue) do(calls func() error) {
	if q.err != nil {
		return
	}
	err := q.within(func() error {
		if q.stream == 0 {
			if err := q.makeStreams(); err != nil {
				return err
			}
		}
		return calls()
	})
	if errors.Is(err, driver.OutOfMemory) {
		q.err = q.outOfMemory(slotSize)
	} else if err != nil {
		q.err = fmt.Errorf("the GPU failed: %w", err)
	}
}

func (q *queue) makeStreams() error {
	var errs [4]error
	q.stream, errs[0] = q.NewStream()
	q.copyStream, errs[1] = q.NewStream()
	q.started, errs[2] = q.NewEvent(true)
	q.stopped, errs[3] = q.NewEvent(true)
	return cmp.Or(errs[:]...)
}

// openSlot waits, if the host is a whole ring ahead, until the GPU has finished with the slot.
func (q *queue) openSlot() *slot {
	s := &q.slots[q.current]
	if s.used > 0 {
		return s
	}
	if s.host == nil {
		q.do(func() error { return q.makeSlot(s) })
	} else if s.busy {
		q.do(func() error { return q.SyncEvent(s.finished) })
	}
	s.used, s.busy = argumentSpace, false
	return s
}

func (q *queue) makeSlot(s *slot) error {
	var errs [4]error
	s.host, errs[0] = q.AllocPinned(slotSize)
	s.device, errs[1] = q.Alloc(slotSize)
	s.copied, errs[2] = q.NewEvent(false)
	s.finished, errs[3] = q.NewEvent(false)
	s.graphs = map[string]driver.Graph{}
	return cmp.Or(errs[:]...)
}

// stage returns where data will be on the device for the next call that is recorded.
func (q *queue) stage(data []byte) kernels.Buffer {
	s := q.openSlot()
	if s.used+len(data) > slotSize {
		q.submit()
		s = q.openSlot()
	}
	staged := kernels.Buffer{Address: s.device + uint64(s.used), Size: len(data)}
	if q.err == nil {
		s.used += ceilDiv(copy(s.host[s.used:], data), kernels.Alignment) * kernels.Alignment
	}
	return staged
}

// submit starts the recorded calls. Their copy has a stream of its own, so it overlaps the work before.
func (q *queue) submit() {
	if len(q.calls) == 0 {
		return
	}
	s := q.openSlot()
	q.do(func() error {
		launches := q.schedule(s.host[:argumentSpace])
		err := cmp.Or(
			q.CopyToDevice(s.device, s.host[:s.used], q.copyStream),
			q.Record(s.copied, q.copyStream),
			q.WaitInStream(q.stream, s.copied),
		)
		if q.timing {
			err, q.timing = cmp.Or(err, q.Record(q.started, q.stream)), false
		}
		if err != nil { // the arguments may not be there
			return err
		}
		return cmp.Or(q.replay(s, launches), q.Record(s.finished, q.stream))
	})
	s.used, s.busy = 0, true
	q.calls, q.current, q.submitted = q.calls[:0], (q.current+1)%len(q.slots), true
}

// replay makes a graph of launches that come a second time.
func (q *queue) replay(s *slot, launches []launch) error {
	key := unsafe.Slice((*byte)(unsafe.Pointer(&launches[0])), len(launches)*int(unsafe.Sizeof(launches[0])))
	graph, seen := s.graphs[string(key)]
	if !seen {
		if len(launches) >= fewestForGraph {
			if err := q.remember(s, string(key)); err != nil {
				return err
			}
		}
		return q.launchEach(s, launches)
	}
	if graph == 0 {
		if err := q.BeginCapture(q.stream); err != nil {
			return err
		}
		launchErr := q.launchEach(s, launches)
		var err error
		if graph, err = q.EndCapture(q.stream); cmp.Or(launchErr, err) != nil {
			return cmp.Or(launchErr, err)
		}
		s.graphs[string(key)] = graph
	}
	return q.LaunchGraph(graph, q.stream)
}

// remember starts afresh when the slot knows too many. It is not busy, so none of its graphs is running.
func (q *queue) remember(s *slot, key string) (err error) {
	if len(s.graphs) == mostGraphs {
		err = q.forgetGraphs(s)
	}
	s.graphs[key] = 0
	return err
}

func (q *queue) forgetGraphs(s *slot) (err error) {
	for _, graph := range s.graphs {
		if graph != 0 {
			err = cmp.Or(err, q.DestroyGraph(graph))
		}
	}
	clear(s.graphs)
	return err
}

func (q *queue) launchEach(s *slot, launches []launch) error {
	for _, l := range launches {
		k := kernel(l.kernel)
		if err := q.Launch(q.functions[k], int(l.gridX), int(l.gridY), k.threads(), q.stream, s.device+uint64(l.offset)); err != nil {
			return fmt.Errorf("%s: %w", kernelNames[k], err)
		}
	}
	return nil
}

// transfer puts something in the stream after the recorded calls, and waits for it all.
func (q *queue) transfer(enqueue func() error) {
	q.submit()
	q.do(func() error { return cmp.Or(enqueue(), q.SyncStream(q.stream)) })
	for i := range q.slots {
		q.slots[i].busy = false
	}
	if q.slots[q.current].used == 0 {
		q.current = 0 // work that always waits, as prediction does, needs only one slot
	}
}

// close gives everything back. Nobody is left to hear of a failure.
func (q *queue) close() {
	if q.stream == 0 {
		return
	}
	_ = q.within(func() error {
		err := errors.Join(q.SyncStream(q.stream), q.SyncStream(q.copyStream))
		for address := range q.held {
			err = errors.Join(err, q.Free(address))
		}
		for i := range q.slots {
			if s := &q.slots[i]; s.host != nil && s.finished != 0 {
				err = errors.Join(err, q.forgetGraphs(s), q.FreePinned(s.host), q.Free(s.device), q.DestroyEvent(s.copied), q.DestroyEvent(s.finished))
			}
		}
		return errors.Join(err, q.DestroyEvent(q.started), q.DestroyEvent(q.stopped), q.DestroyStream(q.stream), q.DestroyStream(q.copyStream))
	})
}
