// Kernels that slide a window along each sequence of a ragged batch.
#pragma once
#include "common.cuh"

struct Slide {
  Global<int> in, out;  // offsets
  int count, width, stride, padding;
};

// One sequence's rows on each side of a Slide.
struct Sequence {
  int first_input, inputs, first_output, outputs;
  __device__ Sequence(const Slide& s, i64 i)
      : first_input(s.in[i]), inputs(s.in[i + 1] - first_input), first_output(s.out[i]), outputs(s.out[i + 1] - first_output) {}
};

struct Plan {
  Slide slide;
  Global<int> ids;      // optional: the table's row for each input row
  Global<int> sources;  // optional: [output row][tap], the row that the tap reads, or -1
  Global<int> targets;  // optional: [input row][tap], the output row that reads it there, or -1
};

// Works out once where every tap lands, so the products know nothing of
// sequences, padding, strides or the embedding table. A warp takes a sequence.
KERNEL(plan, Plan) {
  const Slide& s = a.slide;
  FOR_WARPS(i, s.count) {
    const Sequence q(s, i);
    FOR_LANES(j, a.sources ? q.outputs * s.width : 0) {
      const int position = j / s.width * s.stride - s.padding + j % s.width;
      int row = -1;
      if (0 <= position && position < q.inputs) row = a.ids ? a.ids[q.first_input + position] : q.first_input + position;
      a.sources[i64(q.first_output) * s.width + j] = row;
    }
    FOR_LANES(j, a.targets ? q.inputs * s.width : 0) {
      const int start = j / s.width + s.padding - j % s.width, t = start / s.stride;
      const bool read = start >= 0 && t * s.stride == start && t < q.outputs;
      a.targets[i64(q.first_input) * s.width + j] = read ? q.first_output + t : -1;
    }
  }
}

struct Pool {
  Slide slide;
  Global<float> wide, pooled;  // values or their gradients
  Global<int> winners;         // optional when pooling
  int channels;
  int rectify;  // then a maximum must exceed 0, or it is 0 and has the winner -1
};

// Shares out rows × channels among a block's threads, with no division in the loop.
template <class Visit>
__device__ __forceinline__ void for_cells(int rows, int channels, Visit visit) {
  const int row_step = kThreads / channels, channel_step = kThreads % channels;
  int c = threadIdx.x % channels;
#pragma unroll 1
  for (int row = threadIdx.x / channels; row < rows; row += row_step) {
    visit(row, c);
    if ((c += channel_step) >= channels) {
      c -= channels;
      row++;
    }
  }
}

// A block takes a sequence, and a thread one channel of one window.
KERNEL(pool, Pool) {
  const Slide& s = a.slide;
  FOR_BLOCKS(i, s.count) {
    const Sequence q(s, i);
    for_cells(q.outputs, a.channels, [&](int t, int c) {
      const int start = t * s.stride - s.padding, first = max(start, 0), end = start + min(s.width, q.inputs - start);
      float best = a.rectify ? 0 : -INFINITY;
      int winner = a.rectify ? -1 : first;
#pragma unroll 4
      for (int position = first; position < end; position++) {
        const float value = a.wide[i64(q.first_input + position) * a.channels + c];
        if (value > best || value != value) {
          best = value;
          winner = position;
        }
      }
      const i64 cell = i64(q.first_output + t) * a.channels + c;
      a.pooled[cell] = best;
      if (a.winners) a.winners[cell] = winner;
    });
  }
}

// A block takes a sequence. A thread gathers one channel of one position from
// the windows that cover it, so overlapping windows need no atomics.
KERNEL(unpool, Pool) {
  const Slide& s = a.slide;
  FOR_BLOCKS(i, s.count) {
    const Sequence q(s, i);
    for_cells(q.inputs, a.channels, [&](int position, int c) {
      const int padded = position + s.padding;
      float sum = 0;
#pragma unroll 1
      for (int t = min(padded / s.stride, q.outputs - 1); t >= 0 && padded - t * s.stride < s.width; t--) {
        const i64 cell = i64(q.first_output + t) * a.channels + c;
        const float gradient = a.pooled[cell];
        sum += a.winners[cell] == position ? gradient : 0;
      }
      a.wide[i64(q.first_input + position) * a.channels + c] = sum;
    });
  }
}
