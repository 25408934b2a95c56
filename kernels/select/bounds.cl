// Check indices into an axis of `args.size`. A work-group takes `args.run` of them and reports the
// worst that it found. If there are `results`, it also writes where in memory each index leads, or
// if it TAKES, what a table holds there.

#define NEGATIVE 1
#define OUT_OF_BOUNDS 3

typedef struct {
  long offset, n, size, stride, run, table;
} Args;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const VALUE *restrict indices, global const RAW *restrict table,
         global RAW *restrict results, global char *reports, Args args) {
  long begin = get_group_id(0) * args.run, end = min(begin + args.run, args.n);
  // The sign bits of these two say whether any index is negative, and whether any is out of bounds.
  long negative = 0, outside = 0;
  for (long at = begin + get_local_id(0); at < end; at += GROUP) {
    long index = indices[args.offset + at];
    negative |= index;
    outside |= args.size - 1 - (index ^ index >> 63);
    ulong place = index + (index >> 63 & args.size);
#if TAKES
    results[at] = table[args.table + (long)min(place, (ulong)args.size - 1) * args.stride];
#else
    if (results) results[at] = place * args.stride;
#endif
  }
  int found = outside < 0 ? OUT_OF_BOUNDS : negative < 0 ? NEGATIVE : 0;
#if GROUP > 1
  local int worst;
  if (get_local_id(0) == 0) worst = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (found) atomic_or(&worst, found);
  barrier(CLK_LOCAL_MEM_FENCE);
  found = worst;
#endif
  if (get_local_id(0) == 0) reports[get_group_id(0)] = found;
}
