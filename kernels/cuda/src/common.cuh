// What all kernels share.
//
// A kernel's only parameter is the address of an array of argument structs in
// device memory, and blockIdx.y picks one. So a launch can be replayed in a graph
// with new sizes, and independent calls of one kernel can share a launch. Blocks
// stride over the work, so any gridDim.x is right. arguments.go mirrors the structs.
#pragma once

using i64 = long long;
using u64 = unsigned long long;

constexpr int kWarp = 32;
constexpr int kThreads = 256;  // in a block, except in the products
constexpr int kWarps = kThreads / kWarp;
constexpr unsigned kAllLanes = 0xffffffff;

// An address in global memory, or 0 for an operand that is left out. A plain
// pointer read from memory would make the compiler use slower, generic loads.
template <class T>
struct Global {
  u64 address;
  __device__ explicit operator bool() const { return address != 0; }
  __device__ T& operator[](i64 i) const { return static_cast<T*>(__cvta_global_to_generic(address))[i]; }
};

#define KERNEL(name, Arguments)                                                    \
  __device__ __forceinline__ void name##_body(const Arguments& a);                 \
  extern "C" __global__ void __launch_bounds__(kThreads) name(const Arguments* __restrict__ all) { \
    name##_body(Arguments(all[blockIdx.y]));                                       \
  }                                                                                \
  __device__ __forceinline__ void name##_body(const Arguments& a)

// The loops that share out n items among the grid's threads, warps or blocks.
#define FOR_THREADS(i, n) \
  _Pragma("unroll 1") for (i64 i = i64(blockIdx.x) * kThreads + threadIdx.x; i < (n); i += i64(gridDim.x) * kThreads)
#define FOR_WARPS(i, n) \
  _Pragma("unroll 1") for (i64 i = i64(blockIdx.x) * kWarps + threadIdx.x / kWarp; i < (n); i += i64(gridDim.x) * kWarps)
#define FOR_BLOCKS(i, n) _Pragma("unroll 1") for (int i = blockIdx.x; i < (n); i += gridDim.x)
// The loop in which a warp's lanes share out a row.
#define FOR_LANES(i, n) _Pragma("unroll 1") for (int i = threadIdx.x % kWarp; i < (n); i += kWarp)

__device__ __forceinline__ int ceil_div(int a, int b) { return (a + b - 1) / b; }

// Every lane gets the result, and the same bits.
template <class Combine>
__device__ __forceinline__ float warp_reduce(float value, Combine combine) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

__device__ __forceinline__ float warp_sum(float value) {
  return warp_reduce(value, [](float a, float b) { return a + b; });
}
