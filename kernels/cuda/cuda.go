// Package cuda is the float32 backend for NVIDIA GPUs from sm_70 on. It needs
// the driver and nothing else: its kernels, in src, are embedded as PTX.
//
// Operations are recorded, not launched. Flush sorts them by what depends on what,
// gives independent calls of a kernel one launch, sends their arguments and any
// uploads in one copy, and replays the launches as a graph. docs/gpu.md has more.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
)

// ErrNoDriver means that the machine has no NVIDIA driver, or that the build has no binding to it.
var ErrNoDriver = driver.ErrNoDriver

// ErrOutOfMemory means that the GPU's memory is full.
var ErrOutOfMemory = errors.New("the GPU is out of memory")

var openDriver = sync.OnceValues(driver.Open)

// Info describes a GPU.
type Info = driver.Info

// Devices lists the GPUs, and gives the version of CUDA that their driver supports.
func Devices() (devices []Info, version string, _ error) {
	d, err := openDriver()
	if err != nil {
		return nil, "", err
	}
	number, versionErr := d.Version()
	count, err := d.DeviceCount()
	for i := 0; i < count && err == nil; i++ {
		var info Info
		info, err = d.Describe(i)
		devices = append(devices, info)
	}
	return devices, fmt.Sprintf("%d.%d", number/1000, number%1000/10), cmp.Or(versionErr, err)
}

// A Precision is how matrix products and convolutions are computed. All else is float32.
type Precision string

// The precisions.
const (
	Fastest Precision = ""        // TF32 where the GPU has it
	Float32 Precision = "float32" // without tensor cores
	TF32    Precision = "tf32"    // operands rounded to 10 bits of fraction, from sm_80 on
)

// The oldest architectures that the PTX is for.
const (
	oldestFloat32 = 70
	oldestTF32    = 80
)

// Open returns a backend for the GPU with the given number, once that has
// agreed with the CPU on a small problem.
func Open(device int, precision Precision) (*Backend, error) {
	devices, _, err := Devices()
	if err != nil {
		return nil, err
	}
	if device < 0 || device >= len(devices) {
		return nil, fmt.Errorf("there is no cuda:%d; the driver sees %d GPUs", device, len(devices))
	}
	d, _ := openDriver() // Devices has seen it succeed
	b, err := open(d, device, precision)
	if err == nil {
		err = selfTest(b)
	}
	if err != nil {
		return nil, fmt.Errorf("cuda:%d (%s): %w", device, devices[device].Name, err)
	}
	return b, nil
}

func open(d driver.Driver, device int, precision Precision) (*Backend, error) {
	info, err := d.Describe(device)
	if err != nil {
		return nil, err
	}
	switch {
	case info.Capability < oldestFloat32:
		return nil, fmt.Errorf("it is sm_%d, and the kernels need sm_%d or later", info.Capability, oldestFloat32)
	case precision == TF32 && info.Capability < oldestTF32:
		return nil, fmt.Errorf("it is sm_%d, and tf32 needs sm_%d or later; use the precision float32", info.Capability, oldestTF32)
	case precision == Fastest && info.Capability >= oldestTF32:
		precision = TF32
	case precision == Fastest:
		precision = Float32
	case precision != Float32 && precision != TF32:
		return nil, fmt.Errorf("unknown precision %q; use float32 or tf32", precision)
	}
	c := &card{Driver: d, Info: info, number: device, precision: precision}
	if c.context, err = d.RetainContext(device); err != nil {
		return nil, err
	}
	if err := c.within(c.loadKernels); err != nil {
		return nil, err
	}
	return newBackend(c), nil
}
