// One pass of a radix sort of long rows, by the digit at `args.shift`. There are as many digits as
// work-items in a group, and a group takes one tile of a row.
//
// `count` fills counts[row][digit][tile]. Unless the tiles are few, they are then summed along.
// `move` ranks its tile, orders it in local memory, and writes each digit's elements side by side.

#include "scan/group.h"
#include "sort/keys.h"

#define TILE (GROUP * ITEMS)
#define WARP (GROUP < 32 ? GROUP : 32)
#define WARPS (GROUP / WARP)
#define EACH(i) UNROLL for (int i = 0; i < ITEMS; i++)
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define USE_BALLOTS (HAS_PTX && GROUP >= 32)

typedef struct {
  long offset, cargo, n, tiles, summed, shift;
  long first, last;  // whether this is that pass
} Args;

INLINE uint digit_of(RAW element, Order order, Args args) {
  return (uint)(key_of(element, order) >> (SPARE_BITS + (int)args.shift)) & (GROUP - 1);
}

INLINE uint count_bits(uint x) {
#if __OPENCL_C_VERSION__ >= 120
  return popcount(x);
#else
  x -= x >> 1 & 0x55555555u;
  x = (x & 0x33333333u) + (x >> 2 & 0x33333333u);
  return ((x + (x >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24;
#endif
}

// Places past the end of a row count as the highest digit, and so stay at the end.
GROUP_KERNEL void count(global const RAW *source, global COUNT *counts, Order order, Args args) {
  local uint found[GROUP];
  int id = get_local_id(0);
  // Going backwards finds in the cache what the last pass wrote, and leaves the start for `move`.
  uint group = get_num_groups(0) - 1 - get_group_id(0);
  long row = group / (uint)args.tiles, tile = group % (uint)args.tiles;
  int size = min(args.n - tile * TILE, (long)TILE);
  source += args.offset + row * args.n + tile * TILE;
  found[id] = 0;
  RAW elements[ITEMS];
  EACH(i) elements[i] = source[min(i * GROUP + id, size - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(i)
    atomic_inc(found + (i * GROUP + id < size ? digit_of(elements[i], order, args) : GROUP - 1));
  barrier(CLK_LOCAL_MEM_FENCE);
  counts[(row * GROUP + id) * args.tiles + tile] = found[id];
}

// Turn the counts of one row and digit into running sums.
GROUP_KERNEL void sum(global COUNT *counts, long tiles) {
  local ulong slots[GROUP];
  long share = (tiles + GROUP - 1) / GROUP, begin = get_local_id(0) * share;
  long end = min(begin + share, tiles);
  counts += get_group_id(0) * tiles;
  ulong own = 0;
  for (long t = begin; t < end; t++) own += counts[t];
  COUNT total = running_sum(slots, own) - own;
  for (long t = begin; t < end; t++) counts[t] = total += counts[t];
}

// Find the bits in which any key differs from the first. Work-items take turns, and each group
// reports the low and the high half.
GROUP_KERNEL void differences(global const RAW *source, global uint2 *reports, Order order,
                              long2 range) {
  local uint found[2];
  if (get_local_id(0) < 2) found[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  KEY first = key_of(source[range.x], order), bits = 0;
  for (long at = range.x + get_global_id(0); at < range.y; at += get_global_size(0))
    bits |= key_of(source[at], order) ^ first;
  ulong mine = bits >> SPARE_BITS;
  atomic_or(found, (uint)mine), atomic_or(found + 1, (uint)(mine >> 32));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) reports[get_group_id(0)] = (uint2)(found[0], found[1]);
}

// Return how many elements with this digit a warp has seen before this one, and count it.
INLINE uint rank_in_warp(uint digit, local ushort *seen, local uint *lanes) {
  uint lane = 1u << get_local_id(0) % WARP;
#if USE_BALLOTS
#define SYNC_WARP asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
  uint peers = ~0u;
  UNROLL for (uint bit = 1; bit < GROUP; bit *= 2) {
    uint alike;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
                 " @!p not.b32 %0, %0;}" : "=r"(alike) : "r"(digit & bit));
    peers &= alike;
  }
#else
#define SYNC_WARP barrier(CLK_LOCAL_MEM_FENCE)
  atomic_or(lanes + digit, lane);
  SYNC_WARP;
  uint peers = lanes[digit];
#endif
  uint before = count_bits(peers & (lane - 1)), earlier = seen[digit];
  SYNC_WARP;
  if (before == 0) {
    seen[digit] = earlier + count_bits(peers);
    if (!USE_BALLOTS) lanes[digit] = 0;
  }
  SYNC_WARP;
  return earlier + before;
}

// If the sort CARRIES, each element takes its CARGO along. With INDICES that is its position: a COUNT
// between passes, and in the end a long. There is no `target` if only the cargo is wanted.
GROUP_KERNEL void move(global const RAW *source, global RAW *target, global const COUNT *sums,
                       global const CARGO *old_cargo, global CARGO *cargo, Order order, Args args) {
  local union {
    uint lanes[WARPS][GROUP];
    ulong slots[GROUP];
    RAW elements[TILE];
    CARGO cargo[CARRIES ? TILE : 1];
  } shared;
  local ushort seen[WARPS][GROUP];
  local COUNT starts[GROUP];  // added to a place in the ordered tile, gives the place in the row

  int id = get_local_id(0), warp = id / WARP, mine = warp * WARP * ITEMS + id % WARP;
  uint group = get_group_id(0);
  long row = group / (uint)args.tiles, tile = group % (uint)args.tiles;
  long row_start = row * args.n, tile_start = row_start + tile * TILE;
  int size = min(args.n - tile * TILE, (long)TILE);
  source += args.offset + tile_start;
  sums += (row * GROUP + id) * args.tiles;

  RAW elements[ITEMS];
  EACH(i) elements[i] = source[min(mine + i * WARP, size - 1)];
  COUNT so_far = sums[tile], in_row = sums[args.tiles - 1];
  if (!args.summed) {
    for (int t = 0; t < args.tiles - 1; t++) so_far += t < tile ? sums[t] : 0, in_row += sums[t];
  }
  UNROLL for (int w = 0; w < WARPS; w++) {
    seen[w][id] = 0;
    if (!USE_BALLOTS) shared.lanes[w][id] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint ranks[ITEMS];  // with the digit in the upper half
  EACH(i) {
    uint digit = mine + i * WARP < size ? digit_of(elements[i], order, args) : GROUP - 1;
    ranks[i] = digit << 16 | rank_in_warp(digit, seen[warp], shared.lanes[warp]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // One sum over the digits finds where each starts, in the row and in the tile.
  uint in_tile = 0;
  UNROLL for (int w = 0; w < WARPS; w++) in_tile += seen[w][id];
  ulong both = (ulong)in_row << 16 | in_tile, below = running_sum(shared.slots, both) - both;
  uint start = below & 0xffff;
  starts[id] = (COUNT)(below >> 16) + so_far - in_tile - start;
  UNROLL for (int w = 0; w < WARPS; w++) {
    uint in_warp = seen[w][id];
    seen[w][id] = start;
    start += in_warp;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(i) {
    ranks[i] = (ranks[i] & 0xffff) + seen[warp][ranks[i] >> 16];
    shared.elements[ranks[i]] = elements[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  COUNT places[ITEMS];
  EACH(i) {
    RAW element = shared.elements[i * GROUP + id];
    places[i] = starts[digit_of(element, order, args)] + i * GROUP + id;
    if (i * GROUP + id < size && target) target[row_start + places[i]] = element;
  }
#if CARRIES
  old_cargo += args.cargo + tile_start;
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(i) {
    int at = min(mine + i * WARP, size - 1);
#if INDICES
    shared.cargo[ranks[i]] = args.first ? tile * TILE + at : old_cargo[at];
#else
    shared.cargo[ranks[i]] = old_cargo[at];
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(i) if (i * GROUP + id < size) {
    CARGO carried = shared.cargo[i * GROUP + id];
#if INDICES
    if (args.last) ((global long *)cargo)[row_start + places[i]] = carried;
    else
#endif
      cargo[row_start + places[i]] = carried;
  }
#endif
}
