// Reductions on CPUs: each work-item streams through a contiguous piece of the input.

#include "reduce/accumulator.h"

#if ALONG

// A run of (output, segment) pairs for each work-item.
CPU_KERNEL void run(BUFFERS, RESULTS, Args args) {
  index_t task = (index_t)get_global_id(0) * args.run;
  for (index_t last = min(task + args.run, args.outputs * args.segments.size); task < last; task++) {
    index_t output = DIVIDE(task, args.segments), segment = task - output * args.segments.size;
    index_t begin = segment * args.span, end = min(begin + args.span, args.steps);
    Total total = take_steps(BUFFER_NAMES, args, output, begin, end, 0);
    finish(values, places, args, output, segment, fold(total));
  }
}

#else

// One segment of a panel of outputs for each work-item, which reads BLOCK rows side by side.
CPU_KERNEL void run(BUFFERS, RESULTS, Args args) {
  index_t task = (index_t)get_global_id(0), panel = DIVIDE(task, args.segments);
  index_t segment = task - panel * args.segments.size, first = panel * args.run;
  index_t begin = segment * args.span, end = min(begin + args.span, args.steps);
  int width = (int)min(args.run, args.outputs - first);

  Total totals[PANEL];
  for (index_t step = begin; step < end; step += BLOCK) {
    int count = (int)min(end - step, (index_t)BLOCK);
    for (int i = 0; i < width; i++) {
      Total total = take_block(BUFFER_NAMES, args, first + i, step, 1, count);
      if (step > begin) total = append(totals[i], total);
      if (step + BLOCK < end) totals[i] = total;
      else finish(values, places, args, first + i, segment, total);
    }
  }
}

#endif
