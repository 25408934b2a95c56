// A work-item takes one row and column.

#include "select/scatter.h"

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

INLINE bool find_place(Args args, long *i, long *j) {
  long at = (long)get_group_id(0) * GROUP + get_local_id(0);
  long inner = args.by_column ? args.rows : args.columns;
  long outer = (at | inner) >> 32 ? at / inner : (uint)at / (uint)inner;
  *i = args.by_column ? at - outer * inner : outer;
  *j = args.by_column ? outer : at - outer * inner;
  return at < args.rows * args.columns;
}

#if ACCUMULATES

// The keys are sorted. The first row of each key does the work of all.
GROUP_KERNEL void run(OPERANDS) {
  long i, j;
  if (!find_place(args, &i, &j)) return;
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

// Where keys may repeat, `owners` has an entry for each key from `window.x` up to `window.y`.
// One launch clears the entries that are used, and a second finds the last row of each.
GROUP_KERNEL void claim(global const long *keys, global uint *owners, Args args, long2 window,
                        int clear) {
  long i = (long)get_group_id(0) * GROUP + get_local_id(0);
  if (i >= args.rows) return;
  long key = KEY(i);
  if (key < window.x || key >= window.y) return;
  if (clear) owners[key - window.x] = 0;
  else atomic_max(owners + (key - window.x), (uint)i);
}

GROUP_KERNEL void run(OPERANDS, global const uint *owners, long2 window) {
  long i, j;
  if (!find_place(args, &i, &j)) return;
  long key = KEY(i);
  if (owners && (key < window.x || key >= window.y || owners[key - window.x] != i)) return;
  COLUMN(j)[key * args.scale] = *VALUE_AT(i, j);
}

#endif
