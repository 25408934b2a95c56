// The matrix product on CPUs. Each work-item is a thread that takes tasks from a shared counter,
// and has scratch memory of its own. A task is one block of C, for a run of batch entries and a
// range of k. The order of each sum does not depend on who computes it.
//
//                          +-------+-------+---+
//                    depth | panel | panel |   |  block of B: stays in the level 2 cache
//                          +-------+-------+---+
//            depth           PANEL
//         +---------+      +-------+-------+---+
//    ROWS | level 1 |      | tile  |  ->   |   |  a tile is ROWS x VECTORS vector registers
//         +---------+      +-------+-------+---+
//         |    |    |      |                   |  A is packed STRIP rows at a time
//         |    v    |      |    block of C     |
//         +---------+      +-------------------+
//
// An operand that already has the type of the sums, in a layout that suits, is not packed.

#include "gemm/cpu_lanes.h"
#include "gemm/cpu_pack.h"

typedef struct {
  long a_start, b_start, c_start;
  long batch[3], m, n, k;
  long a_batch[3], a_row, a_column;
  long b_batch[3], b_row, b_column;
  long task_batch, task_m, task_n, task_k;
  long runs, down, across, tasks;  // how many tasks there are along the batch, m and n, and in all
  long depth, packs_a, packs_b;
  long a_scratch, sums_scratch, sums_row, scratch;  // within one work-item's scratch, and its size
} Plan;

// Part of A that is needed soon, and fetched one step of k at a time while a tile is computed.
typedef struct {
  __global const ELEMENT *start;
  long row, column;
} Ahead;

// Stores a tile, or adds it to `c`. `vectors` is a constant wherever this is inlined.
INLINE void multiply_tile(int vectors, __global const SUM *a, long a_row, long a_column,
                          __global const SUM *b, long b_row, int rows, int depth, __global SUM *c,
                          long c_row, bool adds, Ahead ahead) {
  Lanes sums[ROWS][VECTORS];
  __global const SUM *a_rows[ROWS];
  UNROLL for (int i = 0; i < ROWS; i++) {
    a_rows[i] = a + MIN(i, rows - 1) * a_row;
    UNROLL for (int j = 0; j < VECTORS; j++) {
      sums[i][j] = 0;
      if (j < vectors) PREFETCH(c + i * c_row + j * LANES);
    }
  }
  long at = 0;
  ROLLED for (int k = 0; k < depth; k++, at += a_column, b += b_row) {
    PREFETCH(ahead.start);
    ahead.start += ahead.column;
    Lanes y[VECTORS];
    UNROLL for (int j = 0; j < VECTORS; j++)
      if (j < vectors) y[j] = LOAD(SUM, b + j * LANES);
    UNROLL for (int i = 0; i < ROWS; i++) {
      Lanes x = a_rows[i][at];
      UNROLL for (int j = 0; j < VECTORS; j++)
        if (j < vectors) sums[i][j] = MULTIPLY_ADD(x, y[j], sums[i][j]);
    }
  }
  UNROLL for (int i = 0; i < ROWS; i++, c += c_row) {
    if (i >= rows) continue;
    UNROLL for (int j = 0; j < VECTORS; j++)
      if (j < vectors && adds) sums[i][j] = ADD(sums[i][j], LOAD(SUM, c + j * LANES));
    UNROLL for (int j = 0; j < VECTORS; j++)
      if (j < vectors) STORE(SUM, sums[i][j], c + j * LANES);
  }
}

// Computes up to ROWS rows of `n` sums. A tile that ends inside a vector passes through `edge`.
OUTLINED void multiply_rows(__global const SUM *a, long a_row, long a_column, __global const SUM *b,
                            long b_row, long b_panel, int rows, int n, int depth, __global SUM *c,
                            long c_row, bool adds, __global SUM *edge, Ahead ahead) {
  ROLLED for (; n > 0; n -= PANEL, b += b_panel, c += PANEL, ahead.start += ahead.row) {
    int width = MIN(n, PANEL);
    bool whole = width % LANES == 0;
    UNROLL for (int vectors = 1; vectors <= VECTORS; vectors++)
      if (WHOLE_LANES(width) == vectors * LANES)
        multiply_tile(vectors, a, a_row, a_column, b, b_row, rows, depth, whole ? c : edge,
                      whole ? c_row : PANEL, adds && whole, ahead);
    if (whole) continue;
    ROLLED for (int i = 0; i < rows; i++) {
      __global SUM *from = edge + i * PANEL, *to = c + i * c_row;
      int j = 0;
      ROLLED for (; j + LANES <= width; j += LANES) {
        Lanes x = LOAD(SUM, from + j);
        STORE(SUM, adds ? ADD(x, LOAD(SUM, to + j)) : x, to + j);
      }
      ROLLED for (; j < width; j++) to[j] = adds ? ADD(from[j], to[j]) : from[j];
    }
  }
}

// Stores `count` sums as results.
INLINE void write_results(__global const SUM *sums, int count, __global RESULT *to) {
  if (count < LANES)
    ROLLED for (int i = 0; i < count; i++) WRITE(sums[i], to + i);
  else
    ROLLED for (int i = 0; i < count; i += LANES) {
      int at = MIN(i, count - LANES);  // the last vector overlaps the one before
      WRITE_LANES(LOAD(SUM, sums + at), to + at);
    }
}

// Computes an m x n block of one product. The result goes to `partial` if there is one, or to `c`.
OUTLINED void multiply_block(const Plan *plan, __global const ELEMENT *a, __global const ELEMENT *b,
                             int m, int n, long k, __global RESULT *c, __global SUM *partial,
                             __global SUM *scratch) {
  __global SUM *edge = scratch, *packed_b = scratch + ROWS * PANEL;
  __global SUM *packed_a = scratch + plan->a_scratch;
  long c_row = plan->n * PARTS;
  ROLLED for (long done = 0; done < k; done += plan->depth) {
    int depth = MIN(plan->depth, k - done), padded = WHOLE_LANES(depth * PARTS);
    __global const ELEMENT *block = b + done * plan->b_row;
    __global const SUM *right = (__global const SUM *)block;
    long b_row = plan->b_row, b_panel = PANEL;
    if (plan->packs_b) {
      right = packed_b, b_row = MIN(PANEL, WHOLE_LANES(n * PARTS)), b_panel = padded * PANEL;
      pack(block, plan->b_row, plan->b_column, depth, n, packed_b, b_row, b_panel);
    }

    __global const SUM *left = (__global const SUM *)(a + done * plan->a_column);
    long a_row = plan->a_row, a_column = PARTS == 1 ? plan->a_column : 1;
    ROLLED for (int i = 0; i < m; i += ROWS, left += ROWS * a_row) {
      if (plan->packs_a && i % STRIP == 0) {
        // The extra vector keeps rows from sharing cache sets.
        left = packed_a, a_row = (padded + LANES) * PARTS, a_column = 1;
        pack(a + i * plan->a_row + done * plan->a_column, plan->a_row, plan->a_column,
             MIN(STRIP, m - i), depth, packed_a, padded + LANES, PANEL);
      }
      int rows = MIN(ROWS, m - i), width = n * PARTS;
      __global SUM *sums = (partial ? partial : (__global SUM *)c) + i * c_row;
      long sums_row = c_row;
      bool narrows = NARROWS && !partial;
      if (narrows) {  // with only one pass over k, the same few rows serve again and again
        sums_row = plan->sums_row, width = WHOLE_LANES(n);
        sums = scratch + plan->sums_scratch + (k > plan->depth ? i * sums_row : 0);
      }
      long next = i + (plan->packs_a ? STRIP : ROWS);
      Ahead ahead = {a + next * plan->a_row + done * plan->a_column, plan->a_row,
                     plan->a_column / PARTS};
      multiply_rows(left, a_row, a_column, right, b_row, b_panel, rows, width, depth * PARTS, sums,
                    sums_row, done > 0, edge, ahead);
      if (narrows && done + depth == k)
        ROLLED for (int r = 0; r < rows; r++)
          write_results(sums + r * sums_row, n, c + (i + r) * c_row);
    }
  }
}

// When k is split, each range's product goes to `partials`, and `add_partials` follows.
SERIAL_KERNEL void run(const Plan given, __global const ELEMENT *a, __global const ELEMENT *b,
                       __global RESULT *c, __global SUM *partials, __global SUM *scratch,
                       volatile __global uint *counter) {
  const Plan plan = given;
  long entries = plan.batch[0] * plan.batch[1] * plan.batch[2];
  uint task;
  ROLLED while ((task = atomic_inc(counter)) < plan.tasks) {
    long j = task % plan.across * plan.task_n, i = task / plan.across % plan.down * plan.task_m;
    long run = task / plan.across / plan.down, part = run / plan.runs, k = part * plan.task_k;
    long entry = run % plan.runs * plan.task_batch, end = MIN(entries, entry + plan.task_batch);
    long z = entry % plan.batch[2], y = entry / plan.batch[2] % plan.batch[1];
    long x = entry / plan.batch[2] / plan.batch[1];
    ROLLED for (; entry < end; entry++) {
      long a_at = x * plan.a_batch[0] + y * plan.a_batch[1] + z * plan.a_batch[2];
      long b_at = x * plan.b_batch[0] + y * plan.b_batch[1] + z * plan.b_batch[2];
      long c_at = (((part * entries + entry) * plan.m + i) * plan.n + j) * PARTS;
      multiply_block(&plan, a + plan.a_start + a_at + i * plan.a_row + k * plan.a_column,
                     b + plan.b_start + b_at + k * plan.b_row + j * plan.b_column,
                     MIN(plan.task_m, plan.m - i), MIN(plan.task_n, plan.n - j),
                     MIN(plan.task_k, plan.k - k), c + plan.c_start + c_at,
                     plan.task_k < plan.k ? partials + c_at : 0,
                     scratch + get_global_id(0) * plan.scratch);
      if (++z == plan.batch[2]) z = 0, y++;
      if (y == plan.batch[1]) y = 0, x++;
    }
  }
  // The last work-item to find nothing left makes the counter ready for the next launch.
  if (task == plan.tasks + get_global_size(0) - 1) atomic_xchg(counter, 0);
}

// Adds `parts` arrays of `count` sums, in order. Each work-item takes `share` of the sums.
SERIAL_KERNEL void add_partials(__global const SUM *partials, __global RESULT *c, long c_start,
                                long count, long parts, long share) {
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
