// The products on tensor cores, for sm_80 and later. Operands are rounded to
// TF32's 10 bits of fraction, and sums are float32.
#include "product.cuh"

// Asynchronous copies run two stages ahead of mma.sync.
struct Engine {
  static constexpr int kStages = 3;

  // The last operand is "ignore-src": the copy then reads nothing, and writes zeros.
  template <int kBytes>
  static __device__ void fetch(float* to, u64 from, bool present) {
    asm volatile(
        "{\n\t.reg .pred absent;\n\t"
        "setp.eq.u32 absent, %3, 0;\n\t"
        "cp.async.ca.shared.global [%0], [%1], %2, absent;\n\t}" ::"r"(unsigned(__cvta_generic_to_shared(to))),
        "l"(from), "n"(kBytes), "r"(unsigned(present))
        : "memory");
  }
  static __device__ void commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }
  static __device__ void wait_for_oldest() { asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory"); }

  // The tensor cores would truncate, which biases every sum.
  static __device__ unsigned rounded(float x) {
    unsigned bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
    return bits;
  }

  template <class Stage>
  static __device__ __forceinline__ void multiply(Accumulators& sums, const Stage& stage, int fragments) {
    // Eight fragments and seven are the common widths. Without a branch between
    // its mma instructions, the compiler can load for one during another.
    if (fragments == 8) {
      multiply<8>(sums, stage);
    } else if (fragments > 4) {
      multiply<7>(sums, stage);
    } else {
      multiply<4>(sums, stage);
    }
  }

  template <int kFragments, class Stage>
  static __device__ __forceinline__ void multiply(Accumulators& sums, const Stage& stage) {
    const int group = threadIdx.x % kWarp / 4, member = threadIdx.x % 4, row = threadIdx.x / kWarp * kWarpRows + group;
#pragma unroll
    for (int first = 0; first < kTileDepth; first += 8) {
      unsigned a[kRowFragments][4];
#pragma unroll
      for (int i = 0; i < 4 * kRowFragments; i++) {
        a[i / 4][i % 4] = rounded(stage.a.at(row + 16 * (i / 4) + 8 * (i % 2), first + member + 4 * (i % 4 / 2)));
      }
#pragma unroll
      for (int j = 0; j < kFragments; j++) {
        const unsigned b0 = rounded(stage.b.at(8 * j + group, first + member));
        const unsigned b1 = rounded(stage.b.at(8 * j + group, first + member + 4));
#pragma unroll
        for (int i = 0; i < kRowFragments; i++) {
          float(&d)[2][2] = sums[i][j];
          asm volatile(
              "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
              : "+f"(d[0][0]), "+f"(d[0][1]), "+f"(d[1][0]), "+f"(d[1][1])
              : "r"(a[i][0]), "r"(a[i][1]), "r"(a[i][2]), "r"(a[i][3]), "r"(b0), "r"(b1));
        }
      }
    }
  }
};

PRODUCTS
