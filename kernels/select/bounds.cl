// Check indices into an axis of `args.size`. A work-group takes `args.run` of them and reports the
// worst that it found. If there are `offsets`, it also writes where in memory each index leads.

#define NEGATIVE 1
#define OUT_OF_BOUNDS 3

typedef struct {
  long offset, n, size, stride, run;
} Args;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const VALUE *indices, global long *offsets, global char *reports, Args args) {
  long begin = get_group_id(0) * args.run, end = min(begin + args.run, args.n);
  indices += args.offset;
  int found = 0;
  for (long first = begin + get_local_id(0); first < end; first += 4 * GROUP) {
    long batch[4];
    UNROLL for (int i = 0; i < 4; i++) batch[i] = indices[min(first + i * GROUP, end - 1)];
    UNROLL for (int i = 0; i < 4; i++) {
      ulong wrapped = batch[i] + (batch[i] >> 63 & args.size);
      found |= (batch[i] < 0) * NEGATIVE | (wrapped >= (ulong)args.size) * OUT_OF_BOUNDS;
      if (offsets && first + i * GROUP < end) offsets[first + i * GROUP] = wrapped * args.stride;
    }
  }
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
