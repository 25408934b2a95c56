// Reduce up to `args.width` elements of each slice, in every row of a contiguous matrix.
// A work-item takes `args.run` slices. LOAD converts to the total's dtype.

#include "reduce/accumulator.h"
#include "reduce/fold.h"

typedef struct {
  long source, starts, lengths;  // offsets
  long n, slices, results, width, run;
} Args;

CPU_KERNEL void run(global const SOURCE *source, global const long *starts,
                    global const long *lengths, global F(stored) *target, Args args) {
  long at = get_global_id(0) * args.run, end = min(at + args.run, args.results);
  long row = at / args.slices, slice = at - row * args.slices;
  for (; at < end; at++) {
    global const SOURCE *p = source + args.source + row * args.n + starts[args.starts + slice];
    int left = min(lengths[args.lengths + slice], args.width);
    Total total = nothing(), block = nothing(), term;
    PLAIN_LOOP for (int step = 1; left > W; step++, left -= W, p += W) {
      term.value = LOAD(p);
      block = append(block, term);
      if (step % BLOCK == 0) total = append(total, block), block = nothing();
    }
    term.value = F(choose)(BOOL(LANE_NUMBERS < left), LOAD(p), nothing().value);
    F(store_first)(target + at, OWN(fold)(append(total, append(block, term))).value);
    if (++slice == args.slices) slice = 0, row++;
  }
}
