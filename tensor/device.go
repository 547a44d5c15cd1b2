package tensor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cpu"
	"github.com/valence-ml/valence/kernels/ref"
)

// A Device holds tensors and runs operations on them, for one goroutine at a time.
type Device struct {
	backend kernels.Backend
	root    *Device // shared by a device and its forks
}

// NewDevice wraps a backend.
func NewDevice(backend kernels.Backend) *Device {
	d := &Device{backend: backend}
	d.root = d
	return d
}

// Open returns the float32 device called "cpu", or the fastest one for "auto"
// or "". It uses so many host threads, or all cores for 0.
func Open(name string, threads int) (*Device, error) {
	if kind, _, _ := strings.Cut(name, ":"); kind == "cuda" {
		return nil, errors.New("this version has no CUDA backend; use the device cpu")
	}
	if name != "" && name != "auto" && name != "cpu" {
		return nil, fmt.Errorf("unknown device %q; use auto or cpu", name)
	}
	backend, err := cpu.New(threads)
	if err != nil {
		return nil, err
	}
	return NewDevice(backend), nil
}

// Reference returns the plain float64 device, which suits tests and gradient checks.
func Reference() *Device { return NewDevice(ref.Backend[float64]{}) }

// Fork returns a device that another goroutine can use on the same tensors.
func (d *Device) Fork() *Device { return &Device{backend: d.backend.Fork(), root: d.root} }

// Backend gives access to the device's kernels.
func (d *Device) Backend() kernels.Backend { return d.backend }

// Holds reports whether the device can work on t.
func (d *Device) Holds(t Tensor) bool { return t.device != nil && t.device.root == d.root }

func (d *Device) String() string { return d.backend.Name() }

// Device returns d, which makes it an [Allocator] of lasting memory.
func (d *Device) Device() *Device { return d }

func (d *Device) alloc(bytes int) (_ kernels.Buffer, zeroed bool) {
	return d.backend.Alloc(bytes), true
}

func (d *Device) hostBytes(n int) []byte { return kernels.Bytes(make([]float64, n/8+1))[:n] }
