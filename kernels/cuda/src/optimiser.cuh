// The optimisers. A warp takes a row: one of the embeddings that a batch used,
// or a stretch of a dense tensor.
#pragma once
#include "common.cuh"

enum Rule { kSGD, kAdaGrad, kAdaDelta, kAdam };  // kernels.Rule

struct Update {
  Global<float> weights, gradient, first, second, average;
  Global<int> rows, last_step;  // for a sparse step
  i64 count;                    // of gradients
  int columns, step;
  Rule rule;
  // These are kernels.Coefficients for a row that was not idle.
  float rate, l2, epsilon, decay1, gain1, decay2, gain2, negligible, averaging;
  float log2_decay1, log2_decay2, log2_averaging;
};

__device__ __forceinline__ float power(float log2_base, int n) { return n == 0 ? 1 : exp2f(n * log2_base); }

__device__ __forceinline__ float blend(float& state, float decay, float term, float negligible) {
  const float sum = decay * state + term;
  return state = fabsf(sum) < negligible ? 0 : sum;
}

KERNEL(update, Update) {
  FOR_WARPS(i, (a.count + a.columns - 1) / a.columns) {
    const i64 row = a.rows ? a.rows[i] : i;
    const int idle = a.rows ? a.step - 1 - a.last_step[row] : 0;
    __syncwarp();  // every lane has read last_step
    if (a.rows && threadIdx.x % kWarp == 0) a.last_step[row] = a.step;
    const float idle1 = power(a.log2_decay1, idle), idle2 = power(a.log2_decay2, idle), kept = power(a.log2_averaging, idle);
    const float decay1 = a.decay1 * idle1, decay2 = a.decay2 * idle2;

    FOR_LANES(c, min(i64(a.columns), a.count - i * a.columns)) {
      const i64 at = row * a.columns + c;
      const float before = a.weights[at], g = a.gradient[i * a.columns + c] + a.l2 * before;
      float first = a.first ? a.first[at] : 0, second = a.second ? a.second[at] : 0, direction = g;
      const float average = a.average ? a.average[at] : 0;
      if (a.rule == kAdaGrad) {
        direction = g / (sqrtf(blend(first, decay1, a.gain1 * g * g, a.negligible)) + a.epsilon);
      } else if (a.rule == kAdaDelta) {
        direction = g * sqrtf((idle2 * second + a.epsilon) / (blend(first, decay1, a.gain1 * g * g, a.negligible) + a.epsilon));
        blend(second, decay2, a.gain2 * direction * direction, a.negligible);
      } else if (a.rule == kAdam) {
        direction = blend(first, decay1, a.gain1 * g, a.negligible) /
                    (sqrtf(blend(second, decay2, a.gain2 * g * g, a.negligible)) + a.epsilon);
      }
      const float after = before - a.rate * direction;
      a.weights[at] = after;
      if (a.first) a.first[at] = first;
      if (a.second) a.second[at] = second;
      if (a.average) a.average[at] = a.averaging * (kept * average + (1 - kept) * before) + (1 - a.averaging) * after;
    }
  }
}

struct Averaged {
  Global<float> out, weights, average;
  Global<int> last_step;  // optional
  int rows, columns, step;
  float log2_averaging, correction;
};

KERNEL(averaged, Averaged) {
  FOR_WARPS(row, a.rows) {
    const float kept = power(a.log2_averaging, a.last_step ? a.step - a.last_step[row] : 0);
    FOR_LANES(c, a.columns) {
      const i64 at = row * a.columns + c;
      a.out[at] = (kept * a.average[at] + (1 - kept) * a.weights[at]) * a.correction;
    }
  }
}
