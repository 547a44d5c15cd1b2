// Package driver is the small part of CUDA's driver API that Valence uses.
//
// [Open] binds it at run time with purego, or with the build tag gorgonia through
// gorgonia.org/cu. The tag nocuda leaves it out.
package driver

import (
	"errors"
	"fmt"
)

type (
	// Context is a CUcontext.
	Context uintptr
	// Module is a CUmodule.
	Module uintptr
	// Function is a CUfunction.
	Function uintptr
	// Stream is a CUstream.
	Stream uintptr
	// Event is a CUevent.
	Event uintptr
	// Graph is a CUgraphExec: instantiated, and ready to launch.
	Graph uintptr
)

// Info describes a device.
type Info struct {
	Name            string
	Capability      int // such as 90 for sm_90
	Multiprocessors int
	Memory          int // in bytes
}

// A Driver may be used by many goroutines. All methods below SetContext act on
// the context that is current on the calling OS thread, which must be locked.
type Driver interface {
	Version() (int, error) // such as 12090 for 12.9
	DeviceCount() (int, error)
	Describe(device int) (Info, error)
	// RetainContext returns the device's primary context, which other libraries in the process share.
	RetainContext(device int) (Context, error)
	SetContext(Context) error

	LoadModule(ptx string) (Module, error)
	Function(m Module, name string) (Function, error)

	Alloc(bytes int) (address uint64, err error)
	Free(address uint64) error
	AllocPinned(bytes int) ([]byte, error)
	FreePinned([]byte) error
	// Copies wait their turn in the stream. The host's memory must stay as it is until the stream has passed them.
	CopyToDevice(dst uint64, src []byte, s Stream) error
	CopyToHost(dst []byte, src uint64, s Stream) error

	// NewStream makes a stream that does not wait for the default one.
	NewStream() (Stream, error)
	DestroyStream(Stream) error
	SyncStream(Stream) error
	WaitInStream(Stream, Event) error

	NewEvent(timed bool) (Event, error)
	DestroyEvent(Event) error
	Record(Event, Stream) error
	SyncEvent(Event) error
	Milliseconds(start, end Event) (float64, error)

	// Launch runs a kernel whose only parameter is 64 bits.
	Launch(f Function, gridX, gridY, threads int, s Stream, argument uint64) error
	// Between BeginCapture and EndCapture, this thread's launches go into a graph and do not run.
	BeginCapture(Stream) error
	EndCapture(Stream) (Graph, error)
	LaunchGraph(Graph, Stream) error
	DestroyGraph(Graph) error
}

// ErrNoDriver means that there is no driver to load, as on most machines.
var ErrNoDriver = errors.New("no NVIDIA driver was found")

// A Result is a CUresult other than success.
type Result int

// The results that Valence can explain or recover from.
const (
	OutOfMemory           Result = 2
	StubLibrary           Result = 34
	NoDevice              Result = 100
	InvalidContext        Result = 201
	InvalidPTX            Result = 218
	UnsupportedPTXVersion Result = 222
	DriverMismatch        Result = 803
)

var meanings = map[Result]string{
	OutOfMemory:           "out of memory",
	StubLibrary:           "the libcuda that was found is the toolkit's stub, not a driver",
	NoDevice:              "the driver sees no GPU",
	InvalidContext:        "no context is current",
	InvalidPTX:            "the driver could not compile the PTX",
	UnsupportedPTXVersion: "the driver is too old for the PTX; install one for CUDA 12 or later",
	DriverMismatch:        "libcuda and the kernel's driver are of different versions; a restart often mends that",
}

func (r Result) Error() string {
	if meaning, ok := meanings[r]; ok {
		return fmt.Sprintf("%s (CUDA error %d)", meaning, int(r))
	}
	return fmt.Sprintf("CUDA error %d", int(r))
}

func failure(call string, r Result) error {
	if r == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", call, r)
}
