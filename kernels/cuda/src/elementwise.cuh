// Kernels in which a thread makes one element at a time, and a warp 32 in a row.
#pragma once
#include "common.cuh"

struct Copy {
  Global<char> to, from;  // without from, zeros
  i64 bytes;
};

template <class Unit>
__device__ __forceinline__ void copy_as(const Copy& a) {
  const Global<Unit> to{a.to.address}, from{a.from.address};
  FOR_THREADS(i, a.bytes / i64(sizeof(Unit))) to[i] = from ? from[i] : Unit{};
}

KERNEL(copy, Copy) {
  const u64 alignment = a.to.address | a.from.address | a.bytes;
  if (alignment % 16 == 0) {
    copy_as<int4>(a);
  } else if (alignment % 4 == 0) {
    copy_as<int>(a);
  } else {
    copy_as<char>(a);
  }
}

// These three follow kernels.Function, kernels.Operator and the Go type formula.
enum Function { kReLU, kTanh, kSigmoid, kExp, kLog, kSqrt };
enum Operator { kAdd, kSubtract, kMultiply, kDivide };
enum Formula { kMap, kMapBackward, kCombine, kAffine, kDropout };

struct Elementwise {
  Global<float> out, first, second, third;
  i64 count;
  Formula formula;
  int choice;  // a Function or an Operator
  float scale, shift;
  unsigned counter, key;
  int threshold;
};

__device__ __forceinline__ float apply(int function, float x) {
  switch (function) {
    case kReLU: return x <= 0 ? 0 : x;  // unlike fmaxf, this keeps NaN
    case kTanh: return tanhf(x);
    case kSigmoid: return 1 / (1 + expf(-x));
    case kExp: return expf(x);
    case kLog: return logf(x);
    default: return sqrtf(x);
  }
}

__device__ __forceinline__ float apply_backward(int function, float dy, float x, float y) {
  switch (function) {
    case kReLU: return y <= 0 ? 0 : dy;
    case kTanh: return dy * (1 - y * y);
    case kSigmoid: return dy * y * (1 - y);
    case kExp: return dy * y;
    case kLog: return dy / x;
    default: return dy / (2 * y);
  }
}

__device__ __forceinline__ float combine(int op, float x, float y) {
  switch (op) {
    case kAdd: return x + y;
    case kSubtract: return x - y;
    case kMultiply: return x * y;
    default: return x / y;
  }
}

// This is kernels.Dropout.Keeps.
__device__ __forceinline__ bool keeps(const Elementwise& a, unsigned index) {
  unsigned x = a.counter + index;
  x = (x ^ x >> 16) * 0x7feb352d ^ a.key;
  x = (x ^ x >> 15) * 0x846ca68b;
  return int((x ^ x >> 16) & 0x7fffffff) > a.threshold;
}

KERNEL(elementwise, Elementwise) {
  FOR_THREADS(i, a.count) {
    float x = a.first[i];
    switch (a.formula) {
      case kMap: x = apply(a.choice, x); break;
      case kMapBackward: x = apply_backward(a.choice, x, a.second[i], a.third[i]); break;
      case kCombine: x = combine(a.choice, x, a.second[i]); break;
      case kAffine: x = a.scale * x + a.shift; break;
      default: x = keeps(a, i) ? a.scale * x : 0;
    }
    a.out[i] = x;
  }
}
