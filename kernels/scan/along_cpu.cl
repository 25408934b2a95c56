// Scans of the innermost axis on CPUs: a run of (row, segment) pairs for each work-item.

#include "scan/lanes.h"

CPU_KERNEL void run(BUFFERS, RESULTS, Args args) {
  index_t task = (index_t)get_global_id(0) * args.run;
  index_t last = min(task + args.run, args.outputs * args.segments.size);
  for (; task < last; task++) {
    index_t row = DIVIDE(task, args.segments), segment = task - row * args.segments.size;
    index_t begin = segment * args.span, end = min(begin + args.span, args.steps);
    bool continues = segment > 0 && !totals_only;
    T start = continues ? F(load_splat)(totals + task - 1) : F(splat)(0), carry = start;
    for (index_t step = begin; step < end; step++) {
      Chunk chunk = locate(args, step);
      T x = scan_lanes(compute(BUFFER_NAMES, args, chunk, row));
      T total = last_lane(x);
      if (step > begin) x = COMBINE(carry, x), total = COMBINE(carry, total);
      carry = total;
      if (continues) x = COMBINE(start, x);
      if (!totals_only) STORE(values + row * args.length + chunk.first, x, chunk.count);
    }
    if (totals_only) F(store_first)(totals + task, carry);
  }
}
