// What the kernels for NVIDIA's tensor cores share.

#include "gemm/element.h"
#include "gemm/job.h"

#define PTX(...) asm volatile(__VA_ARGS__)
#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))
#define LANE ((int)get_local_id(0) & 31)

typedef JOIN(SUM, 2) Sum2;

#if IS_HALF
#define PTX_TYPE "f16"
#else
#define PTX_TYPE "bf16"
#endif

// Rounds two floats to the 16-bit PTX_TYPE.
INLINE uint round_pair(float low, float high) {
  uint pair;
  asm("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// Stores a warp's sums for 16 rows and STRIP_WIDTH columns, from (row, col) of a tile. In each run
// of eight columns, lane 4g + t holds columns 2t and 2t + 1 of row g, then of row g + 8. With
// C_PAIRED those two are aligned, and both inside the result or both outside.
INLINE void store_strip(global Result *c, Job job, Tile tile, int row, int col, const Sum *sums) {
  row += LANE / 4;
  col += LANE % 4 * 2;
  Index rows = job.m - tile.row - row, cols = job.n - tile.col - col;
  UNROLL for (int lower = 0; lower < 2; lower++) {
    global Result *to = c + tile.c + (row + 8 * lower) * job.n + col;
    Index left = 8 * lower < rows ? cols : 0;
    const Sum *from = sums + 2 * lower;
    UNROLL for (int x = 0; x < STRIP_WIDTH; x += 8) {
#if !C_PAIRED
      if (x < left) to[x] = narrow(from[x / 2]);
      if (x + 1 < left) to[x + 1] = narrow(from[x / 2 + 1]);
#elif (IS_HALF || IS_BFLOAT) && !WIDE_RESULT
      if (x < left) *(global uint *)(to + x) = round_pair(from[x / 2], from[x / 2 + 1]);
#else
      if (x < left) *(global Sum2 *)(to + x) = (Sum2)(from[x / 2], from[x / 2 + 1]);
#endif
    }
  }
}
