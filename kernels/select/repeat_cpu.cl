// Repeat each element of a vector up to the place in the target that `ends` gives for it.
// A work-item fills `args.run` elements of the target.

#include "select/bytes_cpu.h"

#define PER_LINE (64 / SIZE)

typedef struct {
  long source, stride, ends, n, total, run;
} Args;

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
void run(global const RAW *source, global const long *ends, global RAW *target, Args args) {
  long at = get_global_id(0) * args.run, end = min(at + args.run, args.total), i = 0;
  ends += args.ends;
  for (long high = args.n - 1; i < high;) {
    long middle = (i + high) / 2;
    if (ends[middle] > at) high = middle;
    else i = middle + 1;
  }
  for (; at < end; i++) {
    RAW x = source[args.source + i * args.stride];
    long stop = min(ends[i], end);
#if SIZE == 16
    ulong8 line = (ulong8)(x, x, x, x);
#else
    ulong8 line = (ulong8)(x * (ULONG_MAX / (RAW)-1));
#endif
    // A line may pass `stop`, since the next elements write over it. Small counts then cost no
    // mispredicted branch.
    PLAIN_LOOP while (at + PER_LINE <= end) {
      LINE_AT(target + at) = line;
      if ((at += PER_LINE) >= stop) break;
    }
    PLAIN_LOOP for (; at < stop; at++) target[at] = x;
    at = stop;
  }
}
