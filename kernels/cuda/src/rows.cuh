// Kernels that move, sum and normalise the rows of a matrix.
#pragma once
#include "common.cuh"

struct Gather {
  Global<float> out, table;
  Global<int> ids;  // without them, every row is the table's first
  int rows, columns;
};

// A warp copies a row.
KERNEL(gather, Gather) {
  FOR_WARPS(row, a.rows) {
    const i64 source = a.ids ? a.ids[row] : 0;
    FOR_LANES(c, a.columns) a.out[row * a.columns + c] = a.table[source * a.columns + c];
  }
}

struct SumGroups {
  Global<float> out, in;
  Global<int> starts, members;  // without them, a group is group_size consecutive rows
  int groups, columns, rows, group_size;
};

constexpr int kSumColumns = 2 * kWarp;

// A block takes 64 columns of one group. Its warps take the members in turn, and
// their sums are added in a fixed order: no atomics, and a frequent word's
// thousand rows do not wait on one warp.
KERNEL(sum_groups, SumGroups) {
  __shared__ float partial[kWarps][kSumColumns];
  constexpr int kInFlight = 4;
  const int tiles = ceil_div(a.columns, kSumColumns), warp = threadIdx.x / kWarp, lane = threadIdx.x % kWarp;
  FOR_BLOCKS(item, a.groups * tiles) {
    const int group = item / tiles, left = item % tiles * kSumColumns;
    const int first = a.starts ? a.starts[group] : group * a.group_size;
    const int end = a.starts ? a.starts[group + 1] : min(first + a.group_size, a.rows);
    float sums[2] = {};
#pragma unroll 1
    for (int next = first + warp; next < end; next += kInFlight * kWarps) {
      float terms[kInFlight][2];
#pragma unroll
      for (int i = 0; i < kInFlight; i++) {
        const int member = next + i * kWarps;
        const i64 row = a.members && member < end ? a.members[member] : member;
#pragma unroll
        for (int half = 0; half < 2; half++) {
          const int column = left + half * kWarp + lane;
          terms[i][half] = member < end && column < a.columns ? a.in[row * a.columns + column] : 0;
        }
      }
#pragma unroll
      for (int i = 0; i < kInFlight; i++) {
        sums[0] += terms[i][0];
        sums[1] += terms[i][1];
      }
    }
    partial[warp][lane] = sums[0];
    partial[warp][kWarp + lane] = sums[1];
    __syncthreads();
    if (const int c = threadIdx.x; c < kSumColumns && left + c < a.columns) {
      float sum = 0;
#pragma unroll
      for (int w = 0; w < kWarps; w++) sum += partial[w][c];
      a.out[i64(group) * a.columns + left + c] = sum;
    }
    __syncthreads();
  }
}

// This follows the Go type normalisation.
enum Normalisation { kSoftmax, kSoftmaxBackward, kCrossEntropy, kCrossEntropyBackward };

struct Normalise {
  Global<float> out, in;
  Global<float> gradient;  // of the probabilities, or the scalar one of the losses' sum
  Global<float> weights;
  Global<int> labels;
  int rows, columns;
  Normalisation what;
};

// As in the reference, the floor keeps probabilities clear of subnormals, and lets NaN through.
__device__ __forceinline__ float floored_exp(float x) { return expf(x < -50 ? -50 : x); }

// A warp takes a row.
KERNEL(normalise, Normalise) {
  FOR_WARPS(row, a.rows) {
    const i64 start = row * a.columns;
    if (a.what == kSoftmaxBackward) {
      float mean = 0;
      FOR_LANES(c, a.columns) mean += a.in[start + c] * a.gradient[start + c];
      mean = warp_sum(mean);
      FOR_LANES(c, a.columns) a.out[start + c] = a.in[start + c] * (a.gradient[start + c] - mean);
      continue;
    }
    float top = -INFINITY, sum = 0;
    FOR_LANES(c, a.columns) top = fmaxf(top, a.in[start + c]);
    top = warp_reduce(top, [](float x, float y) { return fmaxf(x, y); });
    FOR_LANES(c, a.columns) sum += floored_exp(a.in[start + c] - top);
    sum = warp_sum(sum);

    const int label = a.labels ? a.labels[row] : -1;
    if (a.what == kCrossEntropy) {
      if (threadIdx.x % kWarp == 0) a.out[row] = a.weights[row] * (logf(sum) - (a.in[start + label] - top));
      continue;
    }
    const float scale = a.what == kSoftmax ? 1 : a.gradient[0] * a.weights[row];
    FOR_LANES(c, a.columns) a.out[start + c] = (floored_exp(a.in[start + c] - top) / sum - (c == label)) * scale;
  }
}
