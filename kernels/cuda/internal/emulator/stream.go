package emulator

import (
	"cmp"

	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
	"github.com/valence-ml/valence/kernels/cuda/internal/ptx"
)

// A stream is work that has not run yet.
type stream struct {
	work      []func() error
	done      int // how much work has left the front
	err       error
	capturing bool
	captured  graph
}

type graph []func() error

// An event is a place in a stream.
type event struct {
	stream *stream
	place  int
}

func (e event) reach() error {
	s := e.stream
	if s == nil {
		return nil
	}
	for s.done < e.place && s.err == nil {
		next := s.work[0]
		s.work, s.done = s.work[1:], s.done+1
		s.err = next()
	}
	return s.err
}

func (s *stream) end() event { return event{s, s.done + len(s.work)} }

func (d *Driver) enqueue(handle driver.Stream, counter *int, work func() error) error {
	return d.do(func() error {
		if s := object[stream](d, handle); s.capturing {
			s.captured = append(s.captured, work)
		} else {
			*counter++
			s.work = append(s.work, work)
		}
		return nil
	})
}

func (d *Driver) CopyToDevice(dst uint64, src []byte, s driver.Stream) error {
	return d.enqueue(s, &d.usage.Copies, func() error { return d.memory.Write(dst, src) })
}

func (d *Driver) CopyToHost(dst []byte, src uint64, s driver.Stream) error {
	return d.enqueue(s, &d.usage.Copies, func() error { return d.memory.Read(dst, src) })
}

func (d *Driver) NewStream() (driver.Stream, error) {
	return create[driver.Stream](d, func() (any, error) { return new(stream), nil })
}

func (d *Driver) DestroyStream(s driver.Stream) error { return destroy(d, s) }

func (d *Driver) SyncStream(s driver.Stream) error {
	return d.do(func() error { d.usage.StreamSyncs++; return object[stream](d, s).end().reach() })
}

func (d *Driver) WaitInStream(s driver.Stream, e driver.Event) error {
	var recorded event
	err := d.do(func() error { recorded = *object[event](d, e); return nil })
	return cmp.Or(err, d.enqueue(s, new(int), recorded.reach))
}

func (d *Driver) NewEvent(bool) (driver.Event, error) {
	return create[driver.Event](d, func() (any, error) { return new(event), nil })
}

func (d *Driver) DestroyEvent(e driver.Event) error { return destroy(d, e) }

func (d *Driver) Record(e driver.Event, s driver.Stream) error {
	return d.do(func() error { *object[event](d, e) = object[stream](d, s).end(); return nil })
}

func (d *Driver) SyncEvent(e driver.Event) error {
	return d.do(func() error { return object[event](d, e).reach() })
}

// Milliseconds counts one for each piece of work between the events.
func (d *Driver) Milliseconds(start, end driver.Event) (elapsed float64, err error) {
	err = d.do(func() error {
		elapsed = float64(object[event](d, end).place - object[event](d, start).place)
		return nil
	})
	return elapsed, err
}

func (d *Driver) Launch(f driver.Function, gridX, gridY, threads int, s driver.Stream, argument uint64) error {
	return d.enqueue(s, &d.usage.Launches, func() error {
		kernel := object[ptx.Kernel](d, f)
		if d.Profile {
			d.usage.Order = append(d.usage.Order, kernel.Name)
			d.usage.Kernels[kernel.Name] = cmp.Or(d.usage.Kernels[kernel.Name], new(ptx.Counters))
		}
		return d.memory.Launch(kernel, ptx.Launch{
			Grid: [2]int{gridX, gridY}, Threads: threads, Arguments: []uint64{argument}, Counters: d.usage.Kernels[kernel.Name],
		})
	})
}

func (d *Driver) BeginCapture(handle driver.Stream) error {
	return d.do(func() error { object[stream](d, handle).capturing = true; return nil })
}

func (d *Driver) EndCapture(handle driver.Stream) (driver.Graph, error) {
	return create[driver.Graph](d, func() (any, error) {
		s := object[stream](d, handle)
		captured := s.captured
		s.capturing, s.captured, d.usage.Graphs = false, nil, d.usage.Graphs+1
		return &captured, nil
	})
}

func (d *Driver) LaunchGraph(g driver.Graph, handle driver.Stream) error {
	return d.do(func() error {
		s := object[stream](d, handle)
		s.work, d.usage.GraphLaunches = append(s.work, *object[graph](d, g)...), d.usage.GraphLaunches+1
		return nil
	})
}

func (d *Driver) DestroyGraph(g driver.Graph) error { return destroy(d, g) }
