// Products too small for a tile: each work-item computes one result, straight from global memory.

#define BAND 1
#include "gemm/element.h"
#include "gemm/job.h"

kernel void run(global const Stored *restrict a, global const Stored *restrict b,
                global Result *restrict c, Job job) {
  long number = job.first + get_global_id(0);
  if (number >= job.end) return;
  Tile tile = locate(job, number);
  a += tile.a;
  b += tile.b;
  Sum sum = 0;
  for (Index k = 0; k < tile.depth; k++, a += job.a.depth, b += job.b.depth)
    sum = multiply_add(widen(*a), widen(*b), sum);
  c[tile.c] = narrow(sum);
}
