// Count how often each number below `args.bins` occurs, and ignore all others. A work-group takes
// `args.run` values, and adds to its own table of `counts` or to a shared one. Those start at 0.

typedef struct {
  long offset, n, bins, run, tables;
} Args;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const VALUE *values, global uint *counts, Args args) {
  long id = get_local_id(0);
  long begin = get_group_id(0) * args.run, end = min(begin + args.run, args.n);
  values += args.offset;
  counts += get_group_id(0) % args.tables * args.bins;
#if GROUP == 1
#define ADD(bin) counts[bin]++
#elif LOCAL_BINS
#define ADD(bin) atomic_inc(found + bin)
  local uint found[LOCAL_BINS];
  for (int bin = id; bin < args.bins; bin += GROUP) found[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#else
#define ADD(bin) atomic_inc(counts + bin)
#endif

  for (long at = begin + id; at < end; at += 4 * GROUP) {
    ulong bins[4];
    UNROLL for (int i = 0; i < 4; i++)
      bins[i] = at + i * GROUP < end ? (long)values[at + i * GROUP] : -1L;
    UNROLL for (int i = 0; i < 4; i++)
      if (bins[i] < (ulong)args.bins) ADD(bins[i]);
  }

#if LOCAL_BINS
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = id; bin < args.bins; bin += GROUP)
    if (found[bin]) atomic_add(counts + bin, found[bin]);
#endif
}
