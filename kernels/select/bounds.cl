// Check indices into an axis of `args.size`. A work-group takes `args.run` of them, and reports the
// lowest and the complement of the highest. If there are `results`, it also writes where in memory
// each index leads, or if it TAKES, what a table holds there.

typedef struct {
  long offset, n, size, stride, run, table;
} Args;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const VALUE *restrict indices, global const RAW *restrict table,
         global RAW *restrict results, global long2 *reports, Args args) {
  long begin = get_group_id(0) * args.run, end = min(begin + args.run, args.n);
  long low = LONG_MAX, high = LONG_MIN;
  for (long at = begin + get_local_id(0); at < end; at += GROUP) {
    long index = indices[args.offset + at];
    low = min(low, index), high = max(high, index);
    ulong place = index + (index >> 63 & args.size);
#if TAKES
    results[at] = table[args.table + (long)min(place, (ulong)args.size - 1) * args.stride];
#else
    if (results) results[at] = place * args.stride;
#endif
  }
  long2 found = (long2)(low, ~high);
#if GROUP > 1
  local long2 shares[GROUP];
  int id = get_local_id(0);
  PLAIN_LOOP for (int left = GROUP / 2; left > 0; left /= 2) {
    if (id >= left && id < 2 * left) shares[id] = found;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < left) found = min(found, shares[id + left]);
  }
#endif
  if (get_local_id(0) == 0) reports[get_group_id(0)] = found;
}
