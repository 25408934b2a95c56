// Partial pivoting on GROUP rows of a panel, one for each work-item. A group passes on the WIDTH
// rows that it picked, as candidates for the next round.

#include "linalg/lu_panel.h"

typedef struct {
  Panel panel;
  long candidates, groups_each, is_first_round, size, stamp;
} Job;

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

// The last round writes, for each matrix: to `chosen`, the rows that go to the top and then where
// each row of the top goes; to `square`, the top's factors; and the signed pivots.
KERNEL run(global const Number *matrix, global const int *candidates, global int *chosen,
           global Number *square, global Number *pivots, global long *alarm, const Job job) {
  local Number pivot_row[WIDTH] ALIGNED;
  local uint best[WIDTH];
  local int pivot_place;
  uint group = get_group_id(0), each = job.groups_each;
  long entry = group / each;
  int item = get_local_id(0), slot = group % each * GROUP + item, width = job.panel.width;
  int source = slot >= job.candidates ? -1
               : job.is_first_round   ? slot
                                      : candidates[entry * job.candidates + slot];
  Number row[WIDTH];
  load_row(row, matrix + AT(job.panel.place, entry, source, 0), source >= 0);
  if (item < WIDTH) best[item] = 0;
  SYNC;

  // `place` and `fate` follow this item's row, and row `item` of the top, through the exchanges.
  int rank = -1, place = source, fate = item;
  Number signed_pivot = ZERO;
  IN_REGISTERS for (int j = 0; j < WIDTH; j++) {
    bool competes = source >= 0 && rank < 0 && j < width;
    uint key = competes ? key_of(row[j], item) : 0;
    atomic_max(best + j, key);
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
  pivots[entry * job.size + job.panel.left + rank] = signed_pivot;
  if (is_zero(signed_pivot)) *alarm = job.stamp;
}
