// Products too small to share a tile: each work-item computes TILE_M x TILE_N results by itself,
// straight from global memory.

#include "gemm/element.h"
#include "gemm/job.h"

kernel void run(global const Stored *restrict a, global const Stored *restrict b,
                global Result *restrict c, Job job) {
  long number = job.first + get_global_id(0);
  if (number >= job.end) return;
  Tile tile = locate(job, number);
  Index rows = job.m - tile.row, cols = job.n - tile.col;
  a += tile.a;
  b += tile.b;
  Sum sums[TILE_M][TILE_N];
  UNROLL for (int i = 0; i < TILE_M; i++)
    UNROLL for (int j = 0; j < TILE_N; j++) sums[i][j] = 0;

  for (Index k = 0; k < tile.depth; k++, a += job.a.depth, b += job.b.depth) {
    Sum line[TILE_N];
    UNROLL for (int j = 0; j < TILE_N; j++) line[j] = widen(b[j < cols ? j * job.b.outer : 0]);
    UNROLL for (int i = 0; i < TILE_M; i++) {
      Sum factor = widen(a[i < rows ? i * job.a.outer : 0]);
      UNROLL for (int j = 0; j < TILE_N; j++)
        sums[i][j] = multiply_add(factor, line[j], sums[i][j]);
    }
  }
  UNROLL for (int i = 0; i < TILE_M; i++)
    UNROLL for (int j = 0; j < TILE_N; j++)
      if (i < rows && j < cols) c[tile.c + i * job.n + j] = narrow(sums[i][j]);
}
