// Package emulator is a CUDA driver for tests, which runs PTX on package ptx.
//
// Its streams are as lazy as the real ones may be: nothing runs until the host
// waits for it. So a missing wait, or pinned memory that is reused too soon, gives
// a wrong result here every time.
package emulator

import (
	"fmt"
	"sync"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
	"github.com/valence-ml/valence/kernels/cuda/internal/ptx"
)

// A Driver has one device. Set its fields before it is used.
type Driver struct {
	driver.Info
	Profile bool // whether to fill in Usage.Kernels

	mutex   sync.Mutex
	memory  *ptx.Memory
	objects []any        // a handle is an index here, plus one
	threads map[int]bool // on which the context is current
	usage   Usage
}

// Usage is what the device has been asked to do.
type Usage struct {
	Launches, Graphs, GraphLaunches, Copies, StreamSyncs, Allocations int
	// Held is the bytes of device memory in use.
	Held    int
	Order   []string // the kernels that ran
	Kernels map[string]*ptx.Counters
}

// New returns a device of the given compute capability, small enough that blocks must stride over their work.
func New(capability int) *Driver {
	return &Driver{
		Info:   driver.Info{Name: "emulator", Capability: capability, Multiprocessors: 2, Memory: 1 << 30},
		memory: ptx.NewMemory(), threads: map[int]bool{},
		usage: Usage{Kernels: map[string]*ptx.Counters{}},
	}
}

// TakeUsage returns the usage since it was last called.
func (d *Driver) TakeUsage() Usage {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	usage := d.usage
	d.usage = Usage{Held: usage.Held, Kernels: map[string]*ptx.Counters{}}
	return usage
}

// do runs a call that needs the context.
func (d *Driver) do(call func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.threads[threadID()] {
		return driver.InvalidContext
	}
	return call()
}

func create[Handle ~uintptr](d *Driver, build func() (any, error)) (handle Handle, err error) {
	err = d.do(func() error {
		object, err := build()
		d.objects = append(d.objects, object)
		handle = Handle(len(d.objects))
		return err
	})
	return handle, err
}

// object panics for a handle that is of the wrong kind, or was destroyed.
func object[T any, Handle ~uintptr](d *Driver, handle Handle) *T { return d.objects[handle-1].(*T) }

func destroy[Handle ~uintptr](d *Driver, handle Handle) error {
	return d.do(func() error { d.objects[handle-1] = nil; return nil })
}

// Version implements [driver.Driver], as do the methods below.
func (d *Driver) Version() (int, error) { return 12000, nil }

func (d *Driver) DeviceCount() (int, error) { return 1, nil }

func (d *Driver) Describe(int) (driver.Info, error) { return d.Info, nil }

func (d *Driver) RetainContext(int) (driver.Context, error) { return 1, nil }

func (d *Driver) SetContext(driver.Context) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.threads[threadID()] = true
	return nil
}

func (d *Driver) LoadModule(source string) (driver.Module, error) {
	return create[driver.Module](d, func() (any, error) {
		module, err := ptx.Parse(source)
		if err == nil && module.Target > d.Capability {
			err = driver.InvalidPTX
		}
		return module, err
	})
}

func (d *Driver) Function(m driver.Module, name string) (driver.Function, error) {
	return create[driver.Function](d, func() (any, error) {
		kernel, ok := object[ptx.Module](d, m).Kernels[name]
		if !ok {
			return nil, fmt.Errorf("no kernel %s", name)
		}
		return kernel, nil
	})
}

func (d *Driver) Alloc(bytes int) (address uint64, err error) {
	err = d.do(func() error {
		if d.usage.Held+bytes > d.Memory {
			return driver.OutOfMemory
		}
		address, d.usage.Held, d.usage.Allocations = d.memory.Alloc(bytes), d.usage.Held+bytes, d.usage.Allocations+1
		return nil
	})
	return address, err
}

func (d *Driver) Free(address uint64) error {
	return d.do(func() error {
		bytes, err := d.memory.Free(address)
		d.usage.Held -= bytes
		return err
	})
}

func (d *Driver) AllocPinned(bytes int) ([]byte, error) {
	return kernels.Bytes(make([]int64, bytes/8+1))[:bytes], d.do(func() error { return nil })
}

// FreePinned spoils the memory, for any copy that has yet to read it.
func (d *Driver) FreePinned(memory []byte) error {
	return d.do(func() error { clear(memory); return nil })
}
