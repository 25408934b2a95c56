// Rows of over 128 elements, sorted as `args.vectors` vectors of items in `work`.
//
// A sweep loads eight vectors, evenly spaced over a span of `1 << top`, and does three stages of
// the network on them. Spans are visited depth first, so most sweeps stay in the nearest cache.
//
// A row is made of blocks of `1 << args.block` vectors. `blocks` sorts each, and where there are
// several, each further level is some launches of `sweeps` and one of `blocks` that merges.

#include "sort/cpu.h"

#define OUT_OF_LINE __attribute__((noinline))

typedef struct {
  long offset, rows, n, vectors, block, per_row, run;
  long top;   // the span at which a merge goes on, or 0 to sort from the source
  long last;  // whether this launch completes the rows
} Args;

INLINE Items fetch(global const Items *work, long at, long vectors) {
  Items x;
#define PAD(part) x.part = PADDING
  EACH_PART(PAD);
  if (at < vectors) x = work[at];
  return x;
}

// Do the sets of eight from `set` to `end`. A `mirrored` sweep is the first of its level.
INLINE void sweep(global Items *work, long vectors, int top, long set, long end, bool mirrored) {
  long gap = 1L << (top - 3);
  for (; set < end; set++) {
    long low = (set >> (top - 3) << top) | (set & (gap - 1));
    long high = mirrored ? low ^ (gap - 1) : low;
    if (low + gap >= vectors) continue;
    Items x[8];
#define AT(j) ((j < 4 ? low : high) + j * gap)
    EACH(j) x[j] = fetch(work, AT(j), vectors);
    if (mirrored) merge_runs(x, 4);
    else merge_vectors(x, 4);
    EACH(j) if (AT(j) < vectors) work[AT(j)] = x[j];
  }
}

OUT_OF_LINE void any_sweep(global Items *work, long vectors, int top, long set, long end,
                           int mirrored) {
  if (mirrored) sweep(work, vectors, top, set, end, true);
  else sweep(work, vectors, top, set, end, false);
}

// Sort the vectors from `begin` to `end`, whose spans of `1 << top` are bitonic. Repeating a stage
// is harmless, so the last three are always done together.
OUT_OF_LINE void merge(global Items *work, long begin, long end, int top) {
  for (long at = begin; at < end; at += 8) {
    for (int t = top; t > 3; t -= 3)
      if (!(at & ((1L << t) - 1))) any_sweep(work, end, t, at / 8, (at + (1L << t)) / 8, 0);
    Items x[8];
    EACH(j) x[j] = fetch(work, at + j, end);
    merge_vectors(x, 4);
    EACH(j) if (at + j < end) work[at + j] = merge_lanes(x[j]);
  }
}

CPU_KERNEL void blocks(global const RAW *source, global Result *target, global Items *work,
                       Order order, Args args) {
  long n = args.n, task = get_global_id(0) * args.run;
  for (long last = min(task + args.run, args.rows * args.per_row); task < last; task++) {
    long row = task / args.per_row, begin = task % args.per_row << args.block;
    long end = min(begin + (1L << args.block), args.vectors);
    global const RAW *from = source + args.offset + row * n;
    global Items *items = work + (args.per_row > 1 ? row : get_global_id(0)) * args.vectors;
    Mask ties = 0;
    if (args.top) merge(items, begin, end, args.top);
    else for (long at = begin; at < end; at += 8) {
      Items x[8];
      IN_TURN(j) x[j] = sort_lanes(read_items(from, 16 * (at + j), n, order, &ties), 4);
      sort_vectors(x, 7);
      IN_TURN(j) if (at + j < end) items[at + j] = x[j];
      // Merge every span that these vectors complete.
      long done = min(at + 8, end);
      for (int top = 4; top <= args.block && (done == end || !(done & ((1L << top) - 1))); top++) {
        long start = at >> top << top;
        if (done - start <= 1L << (top - 1)) continue;
        any_sweep(items, done, top, start / 8, (start + (1L << top)) / 8, 1);
        merge(items, start, done, top - 3);
      }
    }
    if (!args.last) continue;
    for (long at = begin; at < end; at++)
      write_items(target + row * n + 16 * at, n - 16 * at, items[at], order);
#if !INDICES
    if (args.per_row == 1 && order.magnitude && any(ties))
      restore_ties(from, target + row * n, n, order);
#endif
  }
}

// `args.per_row` work-items share a row, and each does `args.run` sets.
CPU_KERNEL void sweeps(global Items *work, Args args, int mirrored) {
  long row = get_global_id(0) / args.per_row, set = get_global_id(0) % args.per_row * args.run;
  any_sweep(work + row * args.vectors, args.vectors, args.top, set, set + args.run, mirrored);
}

#if !INDICES
CPU_KERNEL void ties(global const RAW *source, global RAW *target, Order order, Args args) {
  long start = get_global_id(0) * args.n;
  restore_ties(source + args.offset + start, target + start, args.n, order);
}
#endif
