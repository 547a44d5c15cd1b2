package tensor

import (
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
)

// A Device holds tensors and runs operations on them, for one goroutine at a time.
type Device struct {
	backend kernels.Backend
	threads int
	root    *Device // shared by a device and its forks
}

// NewDevice wraps a backend.
func NewDevice(backend kernels.Backend) *Device {
	d := &Device{backend: backend, threads: 1}
	d.root = d
	return d
}

// Reference returns the plain float64 device, which suits tests and gradient checks.
func Reference() *Device { return NewDevice(ref.Backend[float64]{}) }

// Fork returns a device that another goroutine can use on the same tensors.
func (d *Device) Fork() *Device { return &Device{backend: d.backend.Fork(), threads: 1, root: d.root} }

// Frozen is Fork for prediction with weights that will not change, as [kernels.Freezer]
// describes. It reports false, and returns a plain fork, if the backend has no use for that.
func (d *Device) Frozen(inBytes bool) (*Device, bool) {
	fork := d.Fork()
	freezer, ok := fork.backend.(kernels.Freezer)
	if ok {
		fork.backend = freezer.Frozen(inBytes)
	}
	return fork, ok
}

// Threads is how many host threads may work for the device.
func (d *Device) Threads() int { return d.threads }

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
