// How a CPU shares out a product. Each work-item is a thread that takes tasks from a counter, and
// has scratch memory of its own. A task is one block of C, for a run of batch entries and a range
// of k. The order of each sum does not depend on who computes it.

#include "gemm/cpu_lanes.h"

typedef struct {
  long a_start, b_start, c_start;
  long batch[3], m, n, k;
  long a_batch[3], a_row, a_column;
  long b_batch[3], b_row, b_column;
  long task_batch, task_m, task_n, task_k;
  long runs, down, across, tasks;  // how many tasks there are along the batch, m and n, and in all
  long depth, scratch;             // of one pass over k; the size of one work-item's scratch
  long packs_a, packs_b, a_scratch, sums_scratch, sums_row;
  long is_symmetric;
} Plan;

// Computes an m x n block of one product. The result goes to `partial` if there is one, or to `c`.
// The file that includes this one defines it.
OUTLINED void multiply_block(const Plan *plan, global const ELEMENT *a, global const ELEMENT *b,
                             int m, int n, long k, global RESULT *c, global SUM *partial,
                             global SUM *scratch);

// Stores `count` sums as results.
INLINE void write_results(global const SUM *sums, int count, global RESULT *to) {
  if (count < LANES)
    ROLLED for (int i = 0; i < count; i++) WRITE(sums[i], to + i);
  else
    ROLLED for (int i = 0; i < count; i += LANES) {
      int at = MIN(i, count - LANES);  // the last vector overlaps the one before
      WRITE_LANES(LOAD(SUM, sums + at), to + at);
    }
}

// Copies rows `top` to `bottom` of `n` columns of a square to their places across the diagonal.
OUTLINED void mirror(global RESULT *c, long side, long top, long bottom, long left, int n) {
  ROLLED for (; top < bottom; top += 16)
    ROLLED for (long j = left; j < left + n; j++)
      ROLLED for (long i = top; i < MIN(top + 16, bottom); i++)
        UNROLL for (int p = 0; p < PARTS; p++)
          c[(j * side + i) * PARTS + p] = c[(i * side + j) * PARTS + p];
}

// When k is split, each range's product goes to `partials`, and `add_partials` follows.
SERIAL_KERNEL void run(const Plan given, global const ELEMENT *a, global const ELEMENT *b,
                       global RESULT *c, global SUM *partials, global SUM *scratch,
                       volatile global uint *counter) {
  const Plan plan = given;
  long entries = plan.batch[0] * plan.batch[1] * plan.batch[2];
  uint task;
  ROLLED while ((task = atomic_inc(counter)) < plan.tasks) {
    long j = task % plan.across * plan.task_n, i = task / plan.across % plan.down * plan.task_m;
    long bottom = MIN(i + plan.task_m, plan.m), n = MIN(plan.task_n, plan.n - j);
    if (plan.is_symmetric && i < j) i = j;  // the blocks to the left are mirrored into the rest
    if (i >= bottom) continue;
    long run = task / plan.across / plan.down, part = run / plan.runs, k = part * plan.task_k;
    long entry = run % plan.runs * plan.task_batch, end = MIN(entries, entry + plan.task_batch);
    long z = entry % plan.batch[2], y = entry / plan.batch[2] % plan.batch[1];
    long x = entry / plan.batch[2] / plan.batch[1];
    ROLLED for (; entry < end; entry++) {
      long a_at = x * plan.a_batch[0] + y * plan.a_batch[1] + z * plan.a_batch[2];
      long b_at = x * plan.b_batch[0] + y * plan.b_batch[1] + z * plan.b_batch[2];
      long c_at = (((part * entries + entry) * plan.m + i) * plan.n + j) * PARTS;
      multiply_block(&plan, a + plan.a_start + a_at + i * plan.a_row + k * plan.a_column,
                     b + plan.b_start + b_at + k * plan.b_row + j * plan.b_column, bottom - i, n,
                     MIN(plan.task_k, plan.k - k), c + plan.c_start + c_at,
                     plan.task_k < plan.k ? partials + c_at : 0,
                     scratch + get_global_id(0) * plan.scratch);
      if (plan.is_symmetric)
        mirror(c + plan.c_start + entry * plan.m * plan.n * PARTS, plan.n, max(i, j + n),
               bottom, j, n);
      if (++z == plan.batch[2]) z = 0, y++;
      if (y == plan.batch[1]) y = 0, x++;
    }
  }
  // The last work-item to find nothing left makes the counter ready for the next launch.
  if (task == plan.tasks + get_global_size(0) - 1) atomic_xchg(counter, 0);
}

typedef struct {
  long count, parts, share;
} Reduction;

// Adds `parts` arrays of `count` sums, in order. Each work-item takes `share` of the sums.
SERIAL_KERNEL void add_partials(global const SUM *partials, global RESULT *c, long c_start,
                                const Reduction given) {
  long count = given.count, parts = given.parts, share = given.share;
  long i = get_global_id(0) * share, end = MIN(count, i + share);
  ROLLED for (; i + LANES <= end; i += LANES) {
    Lanes sum = LOAD(SUM, partials + i);
    ROLLED for (long p = 1; p < parts; p++) sum = ADD(sum, LOAD(SUM, partials + p * count + i));
    WRITE_LANES(sum, c + c_start + i);
  }
  ROLLED for (; i < end; i++) {
    SUM sum = partials[i];
    ROLLED for (long p = 1; p < parts; p++) sum = ADD(sum, partials[p * count + i]);
    WRITE(sum, c + c_start + i);
  }
}
