// A work-item takes one tile.

#include "select/compact.h"

#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))

CPU_KERNEL void count(global const char *mask, global long *counts, Args args) {
  long at = get_global_id(0) * TILE, end = min(at + TILE, args.n);
  mask += args.mask;
  short16 lanes = 0;
  for (; at + 16 <= end; at += 16) lanes -= convert_short16(vload16(0, mask + at) != (char)0);
  int8 eight = convert_int8(lanes.lo + lanes.hi);
  int4 four = eight.lo + eight.hi;
  int total = four.x + four.y + four.z + four.w;
  for (; at < end; at++) total += mask[at] != 0;
  counts[get_global_id(0)] = total;
}

// Every element is written, and only those that are kept advance, so no branch is mispredicted.
CPU_KERNEL void keep(global const char *mask, global const long *sums, global const RAW *source,
                     global RAW *target, Args args) {
  long tile = get_global_id(0), at = tile * TILE, to = 0;
  for (long i = args.summed ? max(tile - 1, 0L) : 0; i < tile; i++) to += sums[i];
  long end = args.summed ? sums[tile] : to + sums[tile];
  bool sparse = end - to < TILE / 32;
  mask += args.mask;
  while (to < end) {
    if (sparse && !any(vload16(0, mask + at) != (char)0)) {
      at += 16;
    } else if (to + 16 <= end) {
      UNROLL for (int i = 0; i < 16; i++, at++) target[to] = ELEMENT(at), to += mask[at] != 0;
    } else {
      target[to] = ELEMENT(at), to += mask[at++] != 0;
    }
  }
}
