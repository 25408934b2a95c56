// A work-group takes one tile, and each work-item 16 bytes of the mask, which is aligned to that.

#include "scan/group.h"
#include "select/compact.h"

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// Return a bit for each of this work-item's elements that is kept, and count them.
INLINE uint flags_of(global const char *mask, Args args, uint *kept) {
  long at = ((long)get_group_id(0) * GROUP + get_local_id(0)) * 16;
  uint flags = *kept = 0, words[4];
  if (at >= args.n) return 0;
  vstore4(*(global const uint4 *)(mask + args.mask + at), 0, words);
  int size = min(args.n - at, 16L);
  UNROLL for (int i = 0; i < 16; i++) {
    uint flag = i < size && words[i / 4] >> i % 4 * 8 & 0xff;
    flags |= flag << i, *kept += flag;
  }
  return flags;
}

GROUP_KERNEL void count(global const char *mask, global long *counts, Args args) {
  local ulong slots[GROUP];
  uint kept;
  flags_of(mask, args, &kept);
  ulong total = running_sum(slots, kept);
  if (get_local_id(0) == GROUP - 1) counts[get_group_id(0)] = total;
}

GROUP_KERNEL void keep(global const char *mask, global const long *sums, global const RAW *source,
                       global RAW *target, Args args) {
  local ulong slots[GROUP];
  local ushort chosen[TILE];
  long tile = get_group_id(0), end = sums[tile];
  uint id = get_local_id(0), kept, flags = flags_of(mask, args, &kept);
  ulong earlier = 0;  // few counts have a small sum, which rides in the upper half of the other
  PLAIN_LOOP for (int i = id; i <= tile && !args.summed; i += GROUP) earlier += sums[i];
  uint to = (uint)running_sum(slots, earlier << 32 | kept) - kept, total = slots[GROUP - 1];
  if (!args.summed) end = slots[GROUP - 1] >> 32;
  UNROLL for (int i = 0; i < 16; i++)
    if (flags >> i & 1) chosen[to++] = 16 * id + i;
  barrier(CLK_LOCAL_MEM_FENCE);
  target += end - total;
  for (uint first = id; first < total; first += 4 * GROUP) {
    RAW elements[4];
    UNROLL for (uint i = 0; i < 4; i++)
      elements[i] = ELEMENT(tile * TILE + chosen[min(first + i * GROUP, total - 1)]);
    UNROLL for (uint i = 0; i < 4; i++)
      if (first + i * GROUP < total) target[first + i * GROUP] = elements[i];
  }
}
