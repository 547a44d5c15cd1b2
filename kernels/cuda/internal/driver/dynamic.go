//go:build (linux || windows) && (amd64 || arm64) && !nocuda

package driver

import (
	"bytes"
	"errors"
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A symbol is a function in the driver's library.
type symbol struct {
	name    string
	address uintptr
}

// The directive keeps what the arguments point to alive and in place.
//
//go:uintptrescapes
func (s symbol) call(arguments ...uintptr) error {
	result, _, _ := purego.SyscallN(s.address, arguments...)
	return failure(s.name, Result(int32(result)))
}

// get calls a function whose first parameter receives its result. The other arguments must not be pointers.
func get[T any](s symbol, arguments ...uintptr) (result T, err error) {
	var rest [2]uintptr // C passes these in registers, so it does not mind spare ones
	copy(rest[:], arguments)
	err = s.call(uintptr(unsafe.Pointer(&result)), rest[0], rest[1])
	return result, err
}

// dynamic is the default binding.
type dynamic struct {
	init, driverGetVersion, deviceGetCount, deviceGet, deviceGetName, deviceGetAttribute, deviceTotalMem,
	primaryCtxRetain, ctxSetCurrent, moduleLoadData, moduleGetFunction,
	memAlloc, memFree, memHostAlloc, memFreeHost, memcpyHtoDAsync, memcpyDtoHAsync,
	streamCreate, streamDestroy, streamSynchronize, streamWaitEvent,
	eventCreate, eventDestroy, eventRecord, eventSynchronize, eventElapsedTime,
	launchKernel, streamBeginCapture, streamEndCapture, graphInstantiate, graphDestroy, graphLaunch, graphExecDestroy symbol
}

func openDynamic() (*dynamic, error) {
	lookUp, err := openLibrary()
	if err != nil {
		return nil, ErrNoDriver
	}
	d := new(dynamic)
	// These are the names that cuda.h's macros give. A name without its suffix is an older function with other parameters.
	for name, s := range map[string]*symbol{
		"cuInit": &d.init, "cuDriverGetVersion": &d.driverGetVersion, "cuDeviceGetCount": &d.deviceGetCount,
		"cuDeviceGet": &d.deviceGet, "cuDeviceGetName": &d.deviceGetName, "cuDeviceGetAttribute": &d.deviceGetAttribute,
		"cuDeviceTotalMem_v2": &d.deviceTotalMem, "cuDevicePrimaryCtxRetain": &d.primaryCtxRetain, "cuCtxSetCurrent": &d.ctxSetCurrent,
		"cuModuleLoadData": &d.moduleLoadData, "cuModuleGetFunction": &d.moduleGetFunction,
		"cuMemAlloc_v2": &d.memAlloc, "cuMemFree_v2": &d.memFree, "cuMemHostAlloc": &d.memHostAlloc, "cuMemFreeHost": &d.memFreeHost,
		"cuMemcpyHtoDAsync_v2": &d.memcpyHtoDAsync, "cuMemcpyDtoHAsync_v2": &d.memcpyDtoHAsync,
		"cuStreamCreate": &d.streamCreate, "cuStreamDestroy_v2": &d.streamDestroy,
		"cuStreamSynchronize": &d.streamSynchronize, "cuStreamWaitEvent": &d.streamWaitEvent,
		"cuEventCreate": &d.eventCreate, "cuEventDestroy_v2": &d.eventDestroy, "cuEventRecord": &d.eventRecord,
		"cuEventSynchronize": &d.eventSynchronize, "cuEventElapsedTime": &d.eventElapsedTime, "cuLaunchKernel": &d.launchKernel,
		"cuStreamBeginCapture_v2": &d.streamBeginCapture, "cuStreamEndCapture": &d.streamEndCapture,
		"cuGraphInstantiateWithFlags": &d.graphInstantiate, "cuGraphDestroy": &d.graphDestroy,
		"cuGraphLaunch": &d.graphLaunch, "cuGraphExecDestroy": &d.graphExecDestroy,
	} {
		address, err := lookUp(name)
		if err != nil {
			return nil, fmt.Errorf("the driver has no %s; install one for CUDA 12 or later", name)
		}
		*s = symbol{name, address}
	}
	return d, d.init.call(0)
}

// Constants from cuda.h.
const (
	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
	streamNonBlocking        = 1
	eventDisableTiming       = 2
	captureThreadLocal       = 1
)

func (d *dynamic) Version() (int, error) {
	version, err := get[int32](d.driverGetVersion)
	return int(version), err
}

func (d *dynamic) DeviceCount() (int, error) {
	count, err := get[int32](d.deviceGetCount)
	return int(count), err
}

func (d *dynamic) Describe(ordinal int) (Info, error) {
	device, err := get[int32](d.deviceGet, uintptr(ordinal))
	attribute := func(which uintptr) int {
		value, failed := get[int32](d.deviceGetAttribute, which, uintptr(device))
		err = errors.Join(err, failed)
		return int(value)
	}
	info := Info{Capability: 10*attribute(attributeMajor) + attribute(attributeMinor), Multiprocessors: attribute(attributeMultiprocessors)}
	padded, nameErr := get[[256]byte](d.deviceGetName, 256, uintptr(device))
	memory, memoryErr := get[uintptr](d.deviceTotalMem, uintptr(device))
	name, _, _ := bytes.Cut(padded[:], []byte{0})
	info.Name, info.Memory = string(name), int(memory)
	return info, errors.Join(err, nameErr, memoryErr)
}

func (d *dynamic) RetainContext(ordinal int) (Context, error) {
	device, err := get[int32](d.deviceGet, uintptr(ordinal))
	if err != nil {
		return 0, err
	}
	return get[Context](d.primaryCtxRetain, uintptr(device))
}

func (d *dynamic) SetContext(c Context) error { return d.ctxSetCurrent.call(uintptr(c)) }

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func (d *dynamic) LoadModule(ptx string) (m Module, err error) {
	err = d.moduleLoadData.call(uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(cString(ptx))))
	return m, err
}

func (d *dynamic) Function(m Module, name string) (f Function, err error) {
	err = d.moduleGetFunction.call(uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return f, err
}

func (d *dynamic) Alloc(bytes int) (uint64, error) { return get[uint64](d.memAlloc, uintptr(bytes)) }

func (d *dynamic) Free(address uint64) error { return d.memFree.call(uintptr(address)) }

func (d *dynamic) AllocPinned(bytes int) ([]byte, error) {
	first, err := get[*byte](d.memHostAlloc, uintptr(bytes), 0)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(first, bytes), nil
}

func (d *dynamic) FreePinned(memory []byte) error {
	return d.memFreeHost.call(uintptr(unsafe.Pointer(&memory[0])))
}

func (d *dynamic) CopyToDevice(dst uint64, src []byte, s Stream) error {
	return d.memcpyHtoDAsync.call(uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), uintptr(s))
}

func (d *dynamic) CopyToHost(dst []byte, src uint64, s Stream) error {
	return d.memcpyDtoHAsync.call(uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)), uintptr(s))
}

func (d *dynamic) NewStream() (Stream, error) { return get[Stream](d.streamCreate, streamNonBlocking) }

func (d *dynamic) DestroyStream(s Stream) error { return d.streamDestroy.call(uintptr(s)) }

func (d *dynamic) SyncStream(s Stream) error { return d.streamSynchronize.call(uintptr(s)) }

func (d *dynamic) WaitInStream(s Stream, e Event) error {
	return d.streamWaitEvent.call(uintptr(s), uintptr(e), 0)
}

func (d *dynamic) NewEvent(timed bool) (Event, error) {
	if timed {
		return get[Event](d.eventCreate, 0)
	}
	return get[Event](d.eventCreate, eventDisableTiming)
}

func (d *dynamic) DestroyEvent(e Event) error { return d.eventDestroy.call(uintptr(e)) }

func (d *dynamic) Record(e Event, s Stream) error { return d.eventRecord.call(uintptr(e), uintptr(s)) }

func (d *dynamic) SyncEvent(e Event) error { return d.eventSynchronize.call(uintptr(e)) }

func (d *dynamic) Milliseconds(start, end Event) (float64, error) {
	elapsed, err := get[float32](d.eventElapsedTime, uintptr(start), uintptr(end))
	return float64(elapsed), err
}

func (d *dynamic) Launch(f Function, gridX, gridY, threads int, s Stream, argument uint64) error {
	parameters := &struct {
		list  [1]*uint64
		value uint64
	}{value: argument}
	parameters.list[0] = &parameters.value
	return d.launchKernel.call(uintptr(f), uintptr(gridX), uintptr(gridY), 1, uintptr(threads), 1, 1,
		0, uintptr(s), uintptr(unsafe.Pointer(parameters)), 0)
}

func (d *dynamic) BeginCapture(s Stream) error {
	return d.streamBeginCapture.call(uintptr(s), captureThreadLocal)
}

func (d *dynamic) EndCapture(s Stream) (Graph, error) {
	var captured uintptr
	if err := d.streamEndCapture.call(uintptr(s), uintptr(unsafe.Pointer(&captured))); err != nil {
		return 0, err
	}
	graph, err := get[Graph](d.graphInstantiate, captured, 0)
	return graph, errors.Join(err, d.graphDestroy.call(captured))
}

func (d *dynamic) LaunchGraph(g Graph, s Stream) error {
	return d.graphLaunch.call(uintptr(g), uintptr(s))
}

func (d *dynamic) DestroyGraph(g Graph) error { return d.graphExecDestroy.call(uintptr(g)) }
