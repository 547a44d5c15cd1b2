package driver_test

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
)

// "make check-cuda" runs this with each binding, against testdata/libcuda.c.
func TestEveryCall(t *testing.T) {
	if os.Getenv("VALENCE_TEST_LIBCUDA") == "" {
		t.Skip("needs the stand-in libcuda: make check-cuda")
	}
	ok := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	runtime.LockOSThread()
	d, err := driver.Open()
	ok(err)
	version, versionErr := d.Version()
	count, countErr := d.DeviceCount()
	info, infoErr := d.Describe(1)
	context, err := d.RetainContext(1)
	ok(versionErr, countErr, infoErr, err)
	if version != 12345 || count != 2 || info != (driver.Info{Name: "Test card", Capability: 89, Multiprocessors: 132, Memory: 80 << 30}) {
		t.Errorf("got version %d, %d devices, %+v", version, count, info)
	}
	if _, err := d.Alloc(1); !errors.Is(err, driver.InvalidContext) {
		t.Errorf("without a context, got %v", err)
	}
	ok(d.SetContext(context))
	if _, err := d.Alloc(1<<40 + 1); !errors.Is(err, driver.OutOfMemory) {
		t.Errorf("for a terabyte, got %v", err)
	}

	module, err := d.LoadModule("some PTX")
	function, functionErr := d.Function(module, "increment")
	address, addressErr := d.Alloc(3)
	pinned, pinnedErr := d.AllocPinned(3)
	stream, streamErr := d.NewStream()
	event, eventErr := d.NewEvent(false)
	timed, timedErr := d.NewEvent(true)
	ok(err, functionErr, addressErr, pinnedErr, streamErr, eventErr, timedErr)

	copy(pinned, "aaa")
	ok(d.CopyToDevice(address, pinned, stream), d.Launch(function, 70000, 3, 128, stream, address+1))
	ok(d.BeginCapture(stream), d.Launch(function, 70000, 3, 128, stream, address+2))
	graph, err := d.EndCapture(stream)
	result := make([]byte, 3)
	ok(err, d.LaunchGraph(graph, stream), d.LaunchGraph(graph, stream), d.CopyToHost(result, address, stream))
	ok(d.Record(event, stream), d.WaitInStream(stream, event), d.SyncEvent(event), d.SyncStream(stream))
	if elapsed, err := d.Milliseconds(timed, timed); string(result) != "abc" || elapsed != 1.5 || err != nil {
		t.Errorf("got %q and %v ms, %v", result, elapsed, err)
	}
	ok(d.DestroyGraph(graph), d.DestroyEvent(event), d.DestroyStream(stream), d.FreePinned(pinned), d.Free(address))
}
