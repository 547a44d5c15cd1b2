// Every kernel, for sm_70 and later, with products in full float32.
#include "elementwise.cuh"
#include "optimiser.cuh"
#include "product.cuh"
#include "rows.cuh"
#include "sliding.cuh"

// Plain loads and stores, and fused multiply-adds. Other resident blocks hide the loads' latency.
struct Engine {
  static constexpr int kStages = 2;

  template <int kBytes>
  static __device__ void fetch(float* to, u64 from, bool present) {
    if (kBytes == 16) {
      *reinterpret_cast<float4*>(to) = present ? Global<float4>{from}[0] : float4{};
    } else {
      *to = present ? Global<float>{from}[0] : 0;
    }
  }
  static __device__ void commit() {}
  static __device__ void wait_for_oldest() {}

  template <class Stage>
  static __device__ __forceinline__ void multiply(Accumulators& sums, const Stage& stage, int fragments) {
    constexpr int kAtOnce = 4;
    const int lane = threadIdx.x % kWarp, row = threadIdx.x / kWarp * kWarpRows + lane / 4, column = lane % 4 * 2;
#pragma unroll 1
    for (int first = 0; first < kTileDepth; first += kAtOnce) {
      float a[2 * kRowFragments][kAtOnce];
#pragma unroll
      for (int i = 0; i < 2 * kRowFragments * kAtOnce; i++) {
        a[i / kAtOnce][i % kAtOnce] = stage.a.at(row + 8 * (i / kAtOnce), first + i % kAtOnce);
      }
#pragma unroll
      for (int j = 0; j < kColumnFragments; j++) {
        if (j >= fragments) break;
#pragma unroll
        for (int k = 0; k < kAtOnce; k++) {
          const float b0 = stage.b.at(8 * j + column, first + k), b1 = stage.b.at(8 * j + column + 1, first + k);
#pragma unroll
          for (int i = 0; i < 2 * kRowFragments; i++) {
            float(&pair)[2] = sums[i / 2][j][i % 2];
            pair[0] = fmaf(a[i][k], b0, pair[0]);
            pair[1] = fmaf(a[i][k], b1, pair[1]);
          }
        }
      }
    }
  }
};

PRODUCTS
