// The LU factors of a panel of at most WIDTH columns, by tournament pivoting.
//
// `choose` runs partial pivoting on GROUP rows, one for each work-item, and passes on the WIDTH rows
// that it picked. Rounds of it narrow a tall panel down to one group, whose choice is final.
// `eliminate` then moves the rows and computes the rest of L. No group waits for another.
//
// Rows are counted from the panel's top. They are aligned, and padded to a multiple of WIDTH.

#include "linalg/number.h"

typedef JOIN(REAL, 4) Quad;

typedef struct {
  Place panel;
  long rows, width, left, columns;  // `left` of the matrix's `columns` lie before the panel
  long candidates, groups_each, is_first_round, size, stamp;
} Job;

INLINE void load_row(Number *row, __global const Number *from, bool exists) {
  IN_REGISTERS for (int q = 0; q < WIDTH * PARTS / 4; q++) {
    Quad x = exists ? ((__global const Quad *)from)[q] : (Quad)0;
#if PARTS == 2
    row[2 * q] = x.lo, row[2 * q + 1] = x.hi;
#else
    row[4 * q] = x.x, row[4 * q + 1] = x.y, row[4 * q + 2] = x.z, row[4 * q + 3] = x.w;
#endif
  }
}

INLINE void store_row(__global Number *to, const Number *row) {
  IN_REGISTERS for (int q = 0; q < WIDTH * PARTS / 4; q++)
#if PARTS == 2
    ((__global Quad *)to)[q] = (Quad)(row[2 * q], row[2 * q + 1]);
#else
    ((__global Quad *)to)[q] = (Quad)(row[4 * q], row[4 * q + 1], row[4 * q + 2], row[4 * q + 3]);
#endif
}

// A key orders pivots by the leading bits of their weight, and then puts the first row first.
INLINE uint key_of(Number x, int item) {
  REAL size = weight(x);
#if IS_DOUBLE
  uint bits = as_ulong(size) >> 31;
#else
  uint bits = as_uint(size) << 1;
#endif
  return max(bits / GROUP, size == 0 ? 1u : 2u) * GROUP + (GROUP - 1 - item);
}

INLINE void offer(volatile __local uint *best, uint key) {
#if SM >= 80
  asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(key));
  if (get_local_id(0) % 32) return;
#endif
  atomic_max(best, key);
}

// The last round writes, for each matrix: to `chosen`, the rows that go to the top and then where
// each row of the top goes; to `square`, the top's factors; and the signed pivots.
KERNEL choose(__global const Number *matrix, __global const int *candidates, __global int *chosen,
              __global Number *square, __global Number *pivots, __global long *alarm,
              const Job job) {
  __local Number pivot_row[WIDTH] ALIGNED;
  __local uint best[WIDTH];
  __local int pivot_place;
  uint group = get_group_id(0), each = job.groups_each;
  long entry = group / each;
  int item = get_local_id(0), slot = group % each * GROUP + item, width = job.width;
  int source = slot >= job.candidates ? -1
               : job.is_first_round   ? slot
                                      : candidates[entry * job.candidates + slot];
  Number row[WIDTH];
  load_row(row, matrix + AT(job.panel, entry, source, 0), source >= 0);
  if (item < WIDTH) best[item] = 0;
  SYNC;

  // `place` and `fate` follow this item's row, and row `item` of the top, through the exchanges.
  int rank = -1, place = source, fate = item;
  Number signed_pivot = ZERO;
  IN_REGISTERS for (int j = 0; j < WIDTH; j++) {
    bool competes = source >= 0 && rank < 0 && j < width;
    uint key = competes ? key_of(row[j], item) : 0;
    offer(best + j, key);
    SYNC;
    if (competes && key == best[j]) {
      rank = j, competes = false, pivot_place = place;
      signed_pivot = place == j ? row[j] : -row[j];
      IN_REGISTERS for (int k = j; k < WIDTH; k++) pivot_row[k] = row[k];
    }
    SYNC;
    if (best[j]) {
      if (place == j) place = pivot_place;
      fate = fate == j ? pivot_place : fate == pivot_place ? j : fate;
    }
    if (competes && !is_zero(pivot_row[j])) {
      row[j] = over(row[j], pivot_row[j]);
      IN_REGISTERS for (int k = j + 1; k < WIDTH; k++)
        row[k] = minus_product(row[k], row[j], pivot_row[k]);
    }
  }

  chosen += (long)group * (each > 1 ? WIDTH : 2 * WIDTH);
  if (rank >= 0) chosen[rank] = source;
  if (item < WIDTH && !best[item]) chosen[item] = -1;
  if (each > 1) return;
  if (item < WIDTH) chosen[WIDTH + item] = fate;
  if (rank < 0) return;
  store_row(square + (entry * WIDTH + rank) * WIDTH, row);
  pivots[entry * job.size + job.left + rank] = signed_pivot;
  if (is_zero(signed_pivot)) *alarm = job.stamp;
}

// Of each matrix's groups, the first `candidates` take rows of the panel, and the rest take the
// columns on either side of it. A panel that is narrower than WIDTH has no rows below its top.
__kernel __attribute__((reqd_work_group_size(SMALL_GROUP, 1, 1)))
void eliminate(__global Number *matrix, __global const int *chosen, __global const Number *square,
               const Job job) {
  __local Number upper[WIDTH * WIDTH] ALIGNED;
  __local int moves[2 * WIDTH];
  uint each = job.groups_each, group = get_group_id(0) % each;
  long entry = get_group_id(0) / each;
  int item = get_local_id(0), width = job.width, i = group * SMALL_GROUP + item;
  bool takes_rows = group < job.candidates;
  matrix += AT(job.panel, entry, 0, 0);
  square += entry * WIDTH * WIDTH;

  Number row[WIDTH];
  if (item < 2 * WIDTH) moves[item] = chosen[entry * 2 * WIDTH + item];
  if (takes_rows)
    for (int k = item; k < width * WIDTH; k += SMALL_GROUP) upper[k] = square[k];
  SYNC;

  if (takes_rows) {
    int target = i < width ? moves[WIDTH + i] : i;
    IN_REGISTERS for (int j = 0; j < WIDTH; j++)
      if (i >= width && moves[j] == i) target = 0;
    if (i < job.rows && target >= width) {
      load_row(row, matrix + i * job.panel.row, true);
      IN_REGISTERS for (int j = 0; j < WIDTH; j++) {
        Number pivot = upper[j * WIDTH + j];
        row[j] = is_zero(pivot) ? ZERO : over(row[j], pivot);
        IN_REGISTERS for (int k = j + 1; k < WIDTH; k++)
          row[k] = minus_product(row[k], row[j], upper[j * WIDTH + k]);
      }
      store_row(matrix + target * job.panel.row, row);
    }
    if (i < width) {
      IN_REGISTERS for (int k = 0; k < WIDTH; k++) row[k] = upper[i * WIDTH + k];
      store_row(matrix + i * job.panel.row, row);
    }
    return;
  }

  long column = i - job.candidates * SMALL_GROUP;
  if (column >= job.columns || (column >= job.left && column < job.left + WIDTH)) return;
  matrix += column - job.left;
  Number top[WIDTH];
  IN_REGISTERS for (int j = 0; j < WIDTH; j++)
    if (j < width) top[j] = matrix[j * job.panel.row], row[j] = matrix[moves[j] * job.panel.row];
  IN_REGISTERS for (int j = 0; j < WIDTH; j++)
    if (j < width) {
      matrix[j * job.panel.row] = row[j];
      if (moves[WIDTH + j] >= width) matrix[moves[WIDTH + j] * job.panel.row] = top[j];
    }
}
