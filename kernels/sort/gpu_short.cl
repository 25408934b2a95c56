// Rows that fit in a work-group, each padded to `1 << args.levels` items. A work-item holds 16
// neighbouring items in registers, and meets those of others through local memory.

#include "scan/group.h"
#include "sort/network.h"

typedef struct {
  long offset, rows, n, levels;
} Args;

// Lane l of work-item i is at l * PITCH + i. The gap spreads neighbouring items over the banks.
#define PITCH (GROUP + 2)
#define SLOT(item) ((item) % 16 * PITCH + (item) / 16)
#define LANES(f) \
  f(0, s0), f(1, s1), f(2, s2), f(3, s3), f(4, s4), f(5, s5), f(6, s6), f(7, s7), f(8, s8), \
  f(9, s9), f(10, sa), f(11, sb), f(12, sc), f(13, sd), f(14, se), f(15, sf)

INLINE void put(local KEY *slots, Keys x) {
#define PUT(number, lane) slots[number * PITCH + get_local_id(0)] = x.lane
  barrier(CLK_LOCAL_MEM_FENCE);
  LANES(PUT);
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE Keys take(local const KEY *slots, int owner) {
#define TAKE(number, lane) slots[number * PITCH + owner]
  return (Keys)(LANES(TAKE));
}

INLINE Items swap(local KEY *slots, Items x, int partner) {
#define SWAP(part) put(slots, x.part), x.part = take(slots, partner)
  EACH_PART(SWAP);
  return x;
}

#if !INDICES
// `restore_ties` for rows of several work-items. Three 16-bit counts travel in one number: of the
// elements that go before the zeros, of the zeros, and of the NaNs.
INLINE void restore_ties_together(global const RAW *source, global RAW *sorted, int rows, int n,
                                  int levels, Order order, local ulong *counts) {
  int id = get_local_id(0), members = 1 << (levels - 4), row = id / members, leader = row * members;
  int begin = 16 * (id - leader), end = row < rows ? min(begin + 16, n) : 0;
  source += row * n, sorted += row * n;
  ulong own = 0;
  PLAIN_LOOP for (int i = begin; i < end; i++) {
    KEY key = key_of(source[i], order), zero = CONSTANT(high_zero);
    own += key < zero ? 1 : key == zero ? 1UL << 16 : key == CONSTANT(first_nan) ? 1UL << 32 : 0;
  }
  ulong before = running_sum(counts, own) - own, other_rows = leader ? counts[leader - 1] : 0;
  ulong whole = counts[leader + members - 1] - other_rows;
  before -= other_rows;
  int zero_at = (ushort)whole + (ushort)(before >> 16);
  int nan_at = n - (ushort)(whole >> 32) + (ushort)(before >> 32);
  PLAIN_LOOP for (int i = begin; i < end; i++) {
    KEY key = key_of(source[i], order);
    if (key == CONSTANT(high_zero)) sorted[zero_at++] = source[i];
    if (key == CONSTANT(first_nan)) sorted[nan_at++] = source[i];
  }
}
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const RAW *source, global Result *target, Order order, Args args) {
  local KEY slots[16 * PITCH];
  local int has_ties;
  int id = get_local_id(0), n = args.n, levels = args.levels, within = (1 << levels) - 1;
  long first = (long)get_group_id(0) * (16 * GROUP >> levels);
  int rows = min(args.rows - first, (long)(16 * GROUP >> levels));
  source += args.offset + first * n, target += first * n;

  if (id == 0) has_ties = 0;
  UNROLL for (int item = id, i = 0; i < 16; item += GROUP, i++) {
    int row = item >> levels, column = item & within;
    slots[SLOT(item)] = row < rows && column < n ? source[row * n + column] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  Keys columns = ((KEY)(16 * id) + LANE_NUMBERS) & (KEY)within;
  Mask real = columns < (KEY)n;
  Items x = make_items(take(slots, id), columns, real, order);
#if !INDICES
  if (order.magnitude && any(may_tie(x, real, order))) atomic_or(&has_ties, 1);
#endif

  x = sort_lanes(x, levels);
  for (int size = 1; 16 * size < 1 << levels; size *= 2) {
    x = keep(x, reversed(swap(slots, x, id ^ (2 * size - 1))), (Mask)(id & size ? -1 : 0));
    for (int gap = size / 2; gap > 0; gap /= 2)
      x = keep(x, swap(slots, x, id ^ gap), (Mask)(id & gap ? -1 : 0));
    x = merge_lanes(x);
  }

  put(slots, results(x, order));
  UNROLL for (int item = id, i = 0; i < 16; item += GROUP, i++) {
    int row = item >> levels, column = item & within;
    if (row < rows && column < n) target[row * n + column] = (Result)slots[SLOT(item)];
  }
#if !INDICES
  barrier(CLK_GLOBAL_MEM_FENCE);
  local ulong counts[GROUP];
  if (has_ties && levels > 4) restore_ties_together(source, target, rows, n, levels, order, counts);
  else if (has_ties)
    for (int row = id; row < rows; row += GROUP)
      restore_ties(source + row * n, target + row * n, n, order);
#endif
}
