// Rows of up to 128 elements, sorted in registers. Each work-item takes a run of rows.

#include "sort/cpu.h"

typedef struct {
  long offset, rows, n, levels, run;
} Args;

CPU_KERNEL void run(global const RAW *source, global Result *target, Order order, Args args) {
  source += args.offset;
  long n = args.n, begin = get_global_id(0) * args.run, end = min(begin + args.run, args.rows);
  int shift = max((int)args.levels - 4, 0), within = (1 << shift) - 1;  // a row's vectors
  Mask ties = 0;
  for (long first = begin; first < end; first += 8 >> shift) {
    Items x[8];
    IN_TURN(j) {
      long row = min(first + (j >> shift), end - 1);
      x[j] = read_items(source + row * n, 16 * (j & within), n, order, &ties);
      x[j] = sort_lanes(x[j], args.levels);
    }
    sort_vectors(x, args.levels);
    // Padding may spill into the rows that this work-item has yet to write.
    IN_TURN(j) {
      long at = (first + (j >> shift)) * n + 16 * (j & within);
      if (16 * (j & within) < n) write_items(target + at, end * n - at, x[j], order);
    }
  }
#if !INDICES
  if (order.magnitude && any(ties))
    for (long row = begin; row < end; row++)
      restore_ties(source + row * n, target + row * n, n, order);
#endif
}
