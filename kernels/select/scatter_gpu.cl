// A work-item takes one row and column.

#include "select/scatter.h"

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

INLINE bool find_place(Args args, long rows, long *i, long *j) {
  long at = (long)get_group_id(0) * GROUP + get_local_id(0);
  long inner = args.by_column ? rows : args.columns;
  long outer = (at | inner) >> 32 ? at / inner : (uint)at / (uint)inner;
  *i = args.by_column ? at - outer * inner : outer;
  *j = args.by_column ? outer : at - outer * inner;
  return at < rows * args.columns;
}

#if ACCUMULATES

// The keys are sorted, or all differ. The first row of each key does the work of all.
GROUP_KERNEL void run(OPERANDS) {
  long i, j;
  if (!find_place(args, args.rows, &i, &j)) return;
  long key = KEY(i), last = i, step = 1;
  if (i > 0 && KEY(i - 1) == key) return;
  for (; last + step < args.rows && KEY(last + step) == key; step *= 2) last += step;
  while (step /= 2)
    if (last + step < args.rows && KEY(last + step) == key) last += step;

  global TARGET *place = COLUMN(j) + key * args.scale;
  State state = LOAD(place);
  for (; i + 15 <= last; i += 16) {
    UNROLL for (int k = 0; k < 16; k++) state = UPDATE(state, VALUE_AT(i + k, j));
  }
  // NVIDIA's compiler drops the negation from a loop that does `state = -state` once each time.
  UNROLL for (int k = 0; k < 15; k++)
    if (i + k <= last) state = UPDATE(state, VALUE_AT(i + k, j));
  STORE(place, state);
}

#else

#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

// Where keys may repeat, `owners` has an entry for each key from `window.x` up to `window.y`. This
// finds how many rows there are up to the last of each key, once the entries are cleared.
GROUP_KERNEL void claim(global const long *keys, global uint *owners, Args args, long2 window,
                        int clear) {
  long i = (long)get_group_id(0) * GROUP + get_local_id(0);
  if (i >= args.rows) return;
  long key = KEY(i);
  if (key < window.x || key >= window.y) return;
  if (clear) owners[key - window.x] = 0;
  else atomic_max(owners + (key - window.x), (uint)i + 1);
}

GROUP_KERNEL void run(OPERANDS, global const uint *owners, long2 window) {
  long i, j;
  if (!find_place(args, args.rows, &i, &j)) return;
  long key = KEY(i);
  if (owners && (key < window.x || key >= window.y || owners[key - window.x] != i + 1)) return;
  STORE(COLUMN(j) + key * args.scale, *VALUE_AT(i, j));
}

// If a good share of the keys occur, it is quicker to go through those in order: each fetches the
// row that owns it, and only that access is random.
GROUP_KERNEL void clear_all(global uint *owners, long entries) {
  long at = ((long)get_group_id(0) * GROUP + get_local_id(0)) * 4;
  if (at < entries) *(global uint4 *)(owners + at) = 0;
}

GROUP_KERNEL void fetch(OPERANDS, global const uint *owners, long2 window) {
  long entry, j;
  if (!find_place(args, window.y - window.x, &entry, &j)) return;
  long owner = owners[entry];
  if (owner) COLUMN(j)[(window.x + entry) * args.scale] = *VALUE_AT(owner - 1, j);
}

#endif
