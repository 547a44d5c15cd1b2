// The matrix product behind every linear layer and every pass of a convolution.
//
// A block of 4 warps makes a tile of 128 rows by up to 64 columns, 16 of the
// depth at a time, through a ring of stages in shared memory. A warp has 32 of
// the rows, and a thread holds the elements that mma.m16n8k8 would give it.
//
// A convolution is an implicit product: `map`, from the kernel `plan`, names the
// row of A for each row and tap, and -1 reads as zeros.
//
//   A as it is    C[m, n]    = bias + Σ tap, k   A[map[m, tap], k] · B[tap][k, n]   forward, and the input's gradient
//   A transposed  C[tap][m, n] =      Σ k        A[map[k, tap], m] · B[k, n]        the weights' gradient
//
// The second kind has few tiles and great depth, so it is split along the depth
// into slabs that sum_groups adds up. The first never is: its rows must not
// depend on the size of the batch.
//
// The includer supplies Engine, which fetches and multiplies.
#pragma once
#include "common.cuh"

struct Product {
  Global<float> c, a, b, bias;
  Global<int> map;
  int m, n, k, taps;
  int tile_columns;  // a multiple of 8, chosen so that the tiles are equally wide
  int slab_depth;    // a multiple of 16
};

constexpr int kProductThreads = 128;
constexpr int kTileRows = 128, kTileColumns = 64, kTileDepth = 16;
constexpr int kWarpRows = 32;
constexpr int kRowFragments = kWarpRows / 16, kColumnFragments = kTileColumns / 8;

// A thread's share of the tile: [16 rows][8 columns][which 8 rows][which of 2 columns].
using Accumulators = float[kRowFragments][kColumnFragments][2][2];

// One operand's part of a stage, in the same order as in global memory, so that
// it arrives in 16-byte pieces. The padding puts the 8 × 4 elements that a warp
// reads at once in 32 different banks.
template <int kExtent, bool kDepthLast>
struct Tile {
  static constexpr int kLines = kDepthLast ? kExtent : kTileDepth;
  static constexpr int kWidth = kDepthLast ? kTileDepth : kExtent;
  static constexpr int kLinesAtOnce = kProductThreads / (kWidth / 4);
  alignas(16) float lines[kLines][kWidth + (kDepthLast ? 4 : 8)];

  __device__ float at(int index, int k) const { return kDepthLast ? lines[index][k] : lines[k][index]; }

  // Each thread fetches the same four columns of several lines.
  static __device__ int column() { return threadIdx.x % (kWidth / 4) * 4; }

  static __device__ int line(int pass) {
    const int first = threadIdx.x / (kWidth / 4);
    // Eight threads store together, and lines 4 apart fall in different banks.
    return (kDepthLast ? (first & ~7) | (first & 1) << 2 | (first & 6) >> 1 : first) + pass * kLinesAtOnce;
  }

  // row_of gives the matrix's row for a line, or -1 for zeros. This thread's
  // columns start at `from`, and those past the matrix's `columns` are zeros.
  // kWide promises that the matrix and its rows are aligned to 16 bytes.
  template <class Engine, bool kWide, class RowOf>
  __device__ void fetch(Global<float> matrix, int columns, int from, RowOf row_of) {
    constexpr int kPasses = kLines / kLinesAtOnce;
    int rows[kPasses];
#pragma unroll
    for (int pass = 0; pass < kPasses; pass++) rows[pass] = row_of(line(pass));
#pragma unroll 1
    for (int j = 0; j < (kWide ? 1 : 4); j++) {
      const bool inside = from + j < columns;
      const u64 first = matrix.address + 4 * u64(inside ? unsigned(from + j) : 0);
#pragma unroll
      for (int pass = 0; pass < kPasses; pass++) {
        const u64 source = first + u64(unsigned(max(rows[pass], 0))) * (4 * unsigned(columns));
        Engine::template fetch<kWide ? 16 : 4>(&lines[line(pass)][column() + j], source, inside && rows[pass] >= 0);
      }
    }
  }
};

template <bool kTransposeA, bool kTransposeB>
struct Stage {
  Tile<kTileRows, !kTransposeA> a;
  Tile<kTileColumns, kTransposeB> b;
};

// Where a tile lies in the product.
template <bool kTransposeA>
struct Placement {
  int tap_rows;  // with A transposed, each tap's rows are padded so that no four straddle two taps
  int rows, row_tiles, column_tiles, count;
  int top, left, right, slab, first_k, end_k;

  __device__ explicit Placement(const Product& p)
      : tap_rows(ceil_div(p.m, 4) * 4),
        rows(kTransposeA ? p.taps * tap_rows : p.m),
        row_tiles(ceil_div(rows, kTileRows)),
        column_tiles(ceil_div(p.n, p.tile_columns)),
        count(row_tiles * column_tiles * ceil_div(p.k, p.slab_depth)) {}

  __device__ void move_to(const Product& p, int tile) {
    left = tile % column_tiles * p.tile_columns;
    right = min(left + p.tile_columns, p.n);
    top = tile / column_tiles % row_tiles * kTileRows;
    slab = tile / column_tiles / row_tiles;
    first_k = slab * p.slab_depth;
    end_k = min(first_k + p.slab_depth, p.k);
  }

  // The row of C for a row of the tile, or -1.
  __device__ i64 output_row(const Product& p, int row) const {
    if ((row += top) >= rows) return -1;
    if (!kTransposeA) return row;
    return row % tap_rows < p.m ? (i64(slab) * p.taps + row / tap_rows) * p.m + row % tap_rows : -1;
  }
};

// Only the depth needs zeros past its end. A row or a column past the end is never
// stored, so it repeats the last one, which spares the loop its tests. With A
// transposed, tap and a_column are this thread's own and never change.
template <class Engine, bool kWide, bool kTransposeA, bool kTransposeB>
__device__ __forceinline__ void fetch_stage(Stage<kTransposeA, kTransposeB>& stage, const Product& p,
                                            const Placement<kTransposeA>& at, int k, int tap, int a_column) {
  const Global<int> map{p.map.address + 4 * tap};
  const auto mapped = [&](int row) { return p.map ? map[u64(unsigned(row)) * unsigned(p.taps)] : row; };
  const int b_tap = kTransposeA ? 0 : tap;
  if (kTransposeA) {
    stage.a.template fetch<Engine, kWide>(p.a, p.m, a_column, [&](int line) { return k + line < p.k ? mapped(k + line) : -1; });
  } else {
    stage.a.template fetch<Engine, kWide>(p.a, p.k, k + stage.a.column(), [&](int line) { return mapped(min(at.top + line, p.m - 1)); });
  }
  if (kTransposeB) {
    stage.b.template fetch<Engine, kWide>(p.b, p.k, k + stage.b.column(), [&](int line) { return b_tap * p.n + min(at.left + line, at.right - 1); });
  } else {
    const int from = at.left + stage.b.column() < at.right ? at.left + stage.b.column() : p.n;
    stage.b.template fetch<Engine, kWide>(p.b, p.n, from, [&](int line) { return k + line < p.k ? b_tap * p.k + k + line : -1; });
  }
}

template <bool kTransposeA>
__device__ __forceinline__ void store_tile(const Accumulators& sums, const Product& p, const Placement<kTransposeA>& at) {
  const int lane = threadIdx.x % kWarp, first_row = threadIdx.x / kWarp * kWarpRows + lane / 4;
  const bool wide = p.c.address % 8 == 0 && p.n % 2 == 0;
  i64 rows[kRowFragments][2];
#pragma unroll
  for (int i = 0; i < 2 * kRowFragments; i++) rows[i / 2][i % 2] = at.output_row(p, first_row + 8 * i);
#pragma unroll
  for (int j = 0; j < kColumnFragments; j++) {
    const int column = at.left + 8 * j + lane % 4 * 2;
    if (column >= at.right) break;
    const bool both = column + 1 < at.right, biased = p.bias && at.slab == 0;
    const float bias0 = biased ? p.bias[column] : 0, bias1 = biased && both ? p.bias[column + 1] : 0;
#pragma unroll
    for (int i = 0; i < 2 * kRowFragments; i++) {
      if (rows[i / 2][i % 2] < 0) continue;
      const i64 cell = rows[i / 2][i % 2] * p.n + column;
      const float2 pair{sums[i / 2][j][i % 2][0] + bias0, sums[i / 2][j][i % 2][1] + bias1};
      if (wide) {
        // Left to itself, the compiler would split this store to share it with the other branch.
        asm volatile("st.global.v2.f32 [%0], {%1, %2};" ::"l"(p.c.address + 4 * cell), "f"(pair.x), "f"(pair.y) : "memory");
      } else {
        p.c[cell] = pair.x;
        if (both) p.c[cell + 1] = pair.y;
      }
    }
  }
}

template <class Engine, bool kTransposeA, bool kTransposeB>
__device__ __forceinline__ void product(const Product& p) {
  __shared__ Stage<kTransposeA, kTransposeB> stages[Engine::kStages];
  constexpr int kAhead = Engine::kStages - 1;
  const bool wide = (p.a.address | p.b.address) % 16 == 0 && ((kTransposeA ? p.m : p.k) | (kTransposeB ? p.k : p.n)) % 4 == 0;
  Placement<kTransposeA> at(p);
  FOR_BLOCKS(tile, at.count) {
    at.move_to(p, tile);
    const int steps = ceil_div(at.end_k - at.first_k, kTileDepth) * (kTransposeA ? 1 : p.taps);
    const int fragments = ceil_div(at.right - at.left, 8), own_row = at.top + stages[0].a.column();
    const bool has_rows = at.top + threadIdx.x / kWarp * kWarpRows < at.rows;
    int k = at.first_k, tap = kTransposeA ? min(own_row / at.tap_rows, p.taps - 1) : 0;
    int filling = 0;
    Accumulators sums = {};
#pragma unroll 1
    for (int step = -kAhead; step < steps; step++) {
      if (step >= 0) {
        Engine::wait_for_oldest();
        __syncthreads();  // and every warp has finished with the stage that is refilled next
      }
      if (step + kAhead < steps) {
        if (wide) {
          fetch_stage<Engine, true>(stages[filling], p, at, k, tap, own_row % at.tap_rows);
        } else {
          fetch_stage<Engine, false>(stages[filling], p, at, k, tap, own_row % at.tap_rows);
        }
        // Taps come innermost, since they read the same rows one further on, which are in L1 by then.
        if (kTransposeA || ++tap == p.taps) k += kTileDepth;
        if (!kTransposeA && tap == p.taps) tap = 0;
      }
      Engine::commit();
      filling = filling == kAhead ? 0 : filling + 1;  // which is also the oldest stage
      if (step >= 0 && has_rows) Engine::multiply(sums, stages[filling], fragments);
    }
    store_tile(sums, p, at);
    __syncthreads();
  }
}

// The suffix says which of A and B are as they are (n) or transposed (t).
#define PRODUCT(suffix, transpose_a, transpose_b)                                                                      \
  extern "C" __global__ void __launch_bounds__(kProductThreads, 3) product_##suffix(const Product* __restrict__ all) { \
    product<Engine, transpose_a, transpose_b>(Product(all[blockIdx.y]));                                               \
  }
#define PRODUCTS PRODUCT(nn, false, false) PRODUCT(nt, false, true) PRODUCT(tn, true, false) PRODUCT(tt, true, true)
