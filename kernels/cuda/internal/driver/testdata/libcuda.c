// A stand-in for libcuda.so.1. It is compiled against NVIDIA's cuda.h, so each
// function has its real, versioned name and its real parameters, and it rejects
// any argument but the one that driver_test.go should have led to.
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Every handle has bits above the 32nd, so that a truncated one is noticed.
#define HANDLE(type, n) ((type)(0x7f5500000000 + 0x100 * (n)))
#define CONTEXT HANDLE(CUcontext, 1)
#define MODULE HANDLE(CUmodule, 2)
#define FUNCTION HANDLE(CUfunction, 3)
#define STREAM HANDLE(CUstream, 4)
#define TIMED HANDLE(CUevent, 5)
#define UNTIMED HANDLE(CUevent, 6)
#define GRAPH HANDLE(CUgraph, 7)
#define EXECUTABLE HANDLE(CUgraphExec, 8)
#define DEVICE 41  // a CUdevice need not be its ordinal
#define MEMORY ((size_t)80 << 30)

#define NEED(condition) \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE
#define IN_CONTEXT(condition) \
  if (current != CONTEXT) return CUDA_ERROR_INVALID_CONTEXT; \
  NEED(condition)
#define GIVE(result, value) return *(result) = (value), CUDA_SUCCESS

_Static_assert(CUDA_ERROR_OUT_OF_MEMORY == 2 && CUDA_ERROR_STUB_LIBRARY == 34 && CUDA_ERROR_NO_DEVICE == 100 &&
                   CUDA_ERROR_INVALID_CONTEXT == 201 && CUDA_ERROR_INVALID_PTX == 218 &&
                   CUDA_ERROR_UNSUPPORTED_PTX_VERSION == 222 && CUDA_ERROR_SYSTEM_DRIVER_MISMATCH == 803,
               "driver.go has other numbers");

static _Thread_local CUcontext current;
static int capturing;
static unsigned char *captured;

CUresult cuInit(unsigned flags) { NEED(flags == 0); return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *version) { GIVE(version, 12345); }
CUresult cuDeviceGetCount(int *count) { GIVE(count, 2); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { NEED(ordinal == 1); GIVE(device, DEVICE); }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { NEED(device == DEVICE); GIVE(bytes, MEMORY); }

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  NEED(device == DEVICE && size >= 16);
  strncpy(name, "Test card", size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  NEED(device == DEVICE);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: GIVE(value, 8);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: GIVE(value, 9);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: GIVE(value, 132);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { NEED(device == DEVICE); GIVE(context, CONTEXT); }
CUresult cuCtxSetCurrent(CUcontext context) { NEED(context == CONTEXT); GIVE(&current, context); }

CUresult cuModuleLoadData(CUmodule *module, const void *image) { IN_CONTEXT(!strcmp(image, "some PTX")); GIVE(module, MODULE); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  IN_CONTEXT(module == MODULE && !strcmp(name, "increment"));
  GIVE(function, FUNCTION);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  IN_CONTEXT(bytes > 0);
  if (bytes > MEMORY) return CUDA_ERROR_OUT_OF_MEMORY;
  GIVE(address, (CUdeviceptr)malloc(bytes));
}

CUresult cuMemFree(CUdeviceptr address) { IN_CONTEXT(address); free((void *)address); return CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { IN_CONTEXT(flags == 0); GIVE(memory, malloc(bytes)); }
CUresult cuMemFreeHost(void *memory) { IN_CONTEXT(memory); free(memory); return CUDA_SUCCESS; }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  IN_CONTEXT(stream == STREAM);
  memcpy((void *)to, from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  IN_CONTEXT(stream == STREAM);
  memcpy(to, (void *)from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) { IN_CONTEXT(flags == CU_STREAM_NON_BLOCKING); GIVE(stream, STREAM); }
CUresult cuStreamDestroy(CUstream stream) { IN_CONTEXT(stream == STREAM); return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { IN_CONTEXT(stream == STREAM); return CUDA_SUCCESS; }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  IN_CONTEXT(stream == STREAM && event == UNTIMED && flags == CU_EVENT_WAIT_DEFAULT);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  IN_CONTEXT(flags == CU_EVENT_DEFAULT || flags == CU_EVENT_DISABLE_TIMING);
  GIVE(event, flags == CU_EVENT_DEFAULT ? TIMED : UNTIMED);
}

CUresult cuEventDestroy(CUevent event) { IN_CONTEXT(event == UNTIMED); return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream stream) { IN_CONTEXT(event == UNTIMED && stream == STREAM); return CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent event) { IN_CONTEXT(event == UNTIMED); return CUDA_SUCCESS; }

// cuda.h 12.8 renamed this to _v2, with the same parameters. Older drivers have only the first name.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) { IN_CONTEXT(start == TIMED && end == TIMED); GIVE(milliseconds, 1.5f); }
CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end) { return cuEventElapsedTime(milliseconds, start, end); }

// The kernel adds one to the byte that its parameter points to.
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                        unsigned block_z, unsigned shared, CUstream stream, void **parameters, void **extra) {
  IN_CONTEXT(function == FUNCTION && grid_x == 70000 && grid_y == 3 && grid_z == 1 && block_x == 128 && block_y == 1 &&
             block_z == 1 && shared == 0 && stream == STREAM && !extra);
  unsigned char *target = *(unsigned char **)parameters[0];
  if (capturing) GIVE(&captured, target);
  GIVE(target, *target + 1);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  IN_CONTEXT(stream == STREAM && mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  GIVE(&capturing, 1);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) { IN_CONTEXT(stream == STREAM && capturing--); GIVE(graph, GRAPH); }

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  IN_CONTEXT(graph == GRAPH && flags == 0);
  GIVE(executable, EXECUTABLE);
}

CUresult cuGraphDestroy(CUgraph graph) { IN_CONTEXT(graph == GRAPH); return CUDA_SUCCESS; }
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) { IN_CONTEXT(executable == EXECUTABLE && stream == STREAM); GIVE(captured, *captured + 1); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { IN_CONTEXT(executable == EXECUTABLE); return CUDA_SUCCESS; }
