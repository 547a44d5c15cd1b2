//go:build (linux || windows) && (amd64 || arm64) && !nocuda && gorgonia

package driver

import (
	"errors"
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
)

// Open returns the binding through gorgonia.org/cu, which has initialised the driver already.
func Open() (Driver, error) {
	fallback, err := openDynamic()
	return gorgonia{fallback}, err
}

// gorgonia takes pinned memory and graphs, which cu lacks, from the default binding.
type gorgonia struct{ *dynamic }

// as converts between our handles and cu's, which are structs of one C pointer.
func as[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

// translate recovers the CUresult, whose type in cu is private.
func translate(call string, err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if code := reflect.ValueOf(cause); code.CanInt() {
			return failure(call, Result(code.Int()))
		}
	}
	return err
}

func (gorgonia) Version() (int, error) { return cu.Version(), nil }

func (gorgonia) DeviceCount() (int, error) {
	count, err := cu.NumDevices()
	return count, translate("cuDeviceGetCount", err)
}

func (gorgonia) Describe(ordinal int) (Info, error) {
	device, deviceErr := cu.GetDevice(ordinal)
	name, nameErr := device.Name()
	memory, memoryErr := device.TotalMem()
	major, majorErr := device.Attribute(cu.ComputeCapabilityMajor)
	minor, minorErr := device.Attribute(cu.ComputeCapabilityMinor)
	multiprocessors, err := device.Attribute(cu.MultiprocessorCount)
	return Info{name, 10*major + minor, multiprocessors, int(memory)}, errors.Join(deviceErr, nameErr, memoryErr, majorErr, minorErr, err)
}

func (gorgonia) RetainContext(ordinal int) (Context, error) {
	device, err := cu.GetDevice(ordinal)
	if err != nil {
		return 0, translate("cuDeviceGet", err)
	}
	context, err := device.RetainPrimaryCtx()
	return as[Context](context), translate("cuDevicePrimaryCtxRetain", err)
}

func (gorgonia) SetContext(c Context) error {
	return translate("cuCtxSetCurrent", cu.SetCurrentContext(as[cu.CUContext](c)))
}

func (gorgonia) LoadModule(ptx string) (Module, error) {
	module, err := cu.LoadData(ptx)
	return as[Module](module), translate("cuModuleLoadData", err)
}

func (gorgonia) Function(m Module, name string) (Function, error) {
	function, err := as[cu.Module](m).Function(name)
	return as[Function](function), translate("cuModuleGetFunction", err)
}

func (gorgonia) Alloc(bytes int) (uint64, error) {
	address, err := cu.MemAlloc(int64(bytes))
	return uint64(address), translate("cuMemAlloc", err)
}

func (gorgonia) Free(address uint64) error {
	return translate("cuMemFree", cu.MemFree(cu.DevicePtr(address)))
}

func (gorgonia) CopyToDevice(dst uint64, src []byte, s Stream) error {
	return translate("cuMemcpyHtoDAsync", cu.MemcpyHtoDAsync(cu.DevicePtr(dst), unsafe.Pointer(&src[0]), int64(len(src)), as[cu.Stream](s)))
}

func (gorgonia) CopyToHost(dst []byte, src uint64, s Stream) error {
	return translate("cuMemcpyDtoHAsync", cu.MemcpyDtoHAsync(unsafe.Pointer(&dst[0]), cu.DevicePtr(src), int64(len(dst)), as[cu.Stream](s)))
}

func (gorgonia) NewStream() (Stream, error) {
	stream, err := cu.MakeStream(cu.NonBlocking)
	return as[Stream](stream), translate("cuStreamCreate", err)
}

func (gorgonia) DestroyStream(s Stream) error {
	return translate("cuStreamDestroy", new(as[cu.Stream](s)).Destroy())
}

func (gorgonia) SyncStream(s Stream) error {
	return translate("cuStreamSynchronize", as[cu.Stream](s).Synchronize())
}

func (gorgonia) WaitInStream(s Stream, e Event) error {
	return translate("cuStreamWaitEvent", as[cu.Stream](s).Wait(as[cu.Event](e), 0))
}

func (gorgonia) NewEvent(timed bool) (Event, error) {
	flags := cu.DisableTiming
	if timed {
		flags = cu.DefaultEvent
	}
	event, err := cu.MakeEvent(flags)
	return as[Event](event), translate("cuEventCreate", err)
}

func (gorgonia) DestroyEvent(e Event) error {
	return translate("cuEventDestroy", cu.DestroyEvent(new(as[cu.Event](e))))
}

func (gorgonia) Record(e Event, s Stream) error {
	return translate("cuEventRecord", as[cu.Event](e).Record(as[cu.Stream](s)))
}

func (gorgonia) SyncEvent(e Event) error {
	return translate("cuEventSynchronize", as[cu.Event](e).Synchronize())
}

func (gorgonia) Milliseconds(start, end Event) (float64, error) {
	elapsed, err := as[cu.Event](start).Elapsed(as[cu.Event](end))
	return elapsed, translate("cuEventElapsedTime", err)
}

func (gorgonia) Launch(f Function, gridX, gridY, threads int, s Stream, argument uint64) error {
	parameters := []unsafe.Pointer{unsafe.Pointer(&argument)}
	return translate("cuLaunchKernel", as[cu.Function](f).Launch(gridX, gridY, 1, threads, 1, 1, 0, as[cu.Stream](s), parameters))
}
