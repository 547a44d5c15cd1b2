package tensor

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cpu"
	"github.com/valence-ml/valence/kernels/cuda"
	"github.com/valence-ml/valence/kernels/profile"
)

// A Request says what float32 device is wanted. The zero Request asks for the fastest.
type Request struct {
	// Name is "cpu", "cuda", "cuda:N", or "auto" for the first GPU if it works, and else the CPU.
	Name    string
	Threads int // of the host; all cores for 0
	// Precision is "float32", or "tf32" for a GPU's tensor cores, which is the default where there are any.
	Precision string
	// Work is about how long the job would take one core, if that is known. With
	// "auto", one that is too small to repay a GPU's start-up stays on the CPU.
	Work time.Duration
	// OnFallback, if set, learns why "auto" passed over a driver that was there.
	OnFallback func(reason error)
	// Profile, if set, watches the device's operations.
	Profile *profile.Profile
}

// ErrOutOfMemory is in the error of a GPU whose memory is full.
var ErrOutOfMemory = cuda.ErrOutOfMemory

// gpuStartUp allows for making a context, and for the driver to compile the PTX the first time.
const gpuStartUp = 3 * time.Second

// Open is [Request.Open] with only a name and a number of threads.
func Open(name string, threads int) (*Device, error) {
	return Request{Name: name, Threads: threads}.Open()
}

// Validate reports a name or a precision that means nothing. It touches no device.
func (r Request) Validate() error {
	if _, named := r.gpu(); !named && r.Name != "" && r.Name != "auto" && r.Name != "cpu" {
		return fmt.Errorf("unknown device %q; use auto, cpu, cuda or cuda:N", r.Name)
	}
	if p := cuda.Precision(r.Precision); p != cuda.Fastest && p != cuda.Float32 && p != cuda.TF32 {
		return fmt.Errorf("unknown precision %q; use float32 or tf32", r.Precision)
	}
	return nil
}

func (r Request) gpu() (number int, named bool) {
	if r.Name == "cuda" {
		return 0, true
	}
	digits, named := strings.CutPrefix(r.Name, "cuda:")
	number, err := strconv.Atoi(digits)
	if !named || err != nil {
		return 0, false
	}
	return number, true
}

// Open returns the device. A GPU must first agree with the CPU on a self-test.
func (r Request) Open() (*Device, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	if r.Threads <= 0 {
		r.Threads = runtime.GOMAXPROCS(0)
	}
	backend, err := r.backend()
	if err != nil {
		return nil, err
	}
	if r.Profile != nil {
		backend = r.Profile.Watch(backend)
	}
	d := NewDevice(backend)
	d.threads = r.Threads
	return d, nil
}

func (r Request) backend() (kernels.Backend, error) {
	number, named := r.gpu()
	if named || r.Name != "cpu" && (r.Work == 0 || r.Work/time.Duration(r.Threads) > gpuStartUp) {
		gpu, err := cuda.Open(number, cuda.Precision(r.Precision))
		switch {
		case err == nil:
			return gpu, nil
		case named:
			return nil, fmt.Errorf("cannot use the device %s: %w", r.Name, err)
		case r.OnFallback != nil && !errors.Is(err, cuda.ErrNoDriver):
			r.OnFallback(err)
		}
	}
	return cpu.New(r.Threads)
}
