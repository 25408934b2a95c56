// Reduce up to `args.width` elements of each slice, in every row of a contiguous matrix.
// A work-item takes `args.run` slices. LOAD converts to the total's dtype.

#include "reduce/accumulator.h"
#include "reduce/fold.h"

typedef struct {
  long source, starts, lengths;  // offsets
  long n, slices, results, width, run;
} Args;

// Reduces BLOCK chunks, in chains that don't wait for each other.
INLINE Total block_at(global const SOURCE *p) {
  Total parts[4], term;
  UNROLL for (int i = 0; i < 4; i++) parts[i].value = LOAD(p + i * W);
  PLAIN_LOOP for (int step = 4; step < BLOCK; step += 4)
    UNROLL for (int i = 0; i < 4; i++)
      term.value = LOAD(p + (step + i) * W), parts[i] = append(parts[i], term);
  return append(append(parts[0], parts[1]), append(parts[2], parts[3]));
}

CPU_KERNEL void run(global const SOURCE *source, global const long *starts,
                    global const long *lengths, global F(stored) *target, Args args) {
  long at = get_global_id(0) * args.run, end = min(at + args.run, args.results);
  long row = at / args.slices, slice = at - row * args.slices;
  for (; at < end; at++) {
    global const SOURCE *p = source + args.source + row * args.n + starts[args.starts + slice];
    int left = min(lengths[args.lengths + slice], args.width);
    Total total = nothing(), blocks = nothing(), rest = nothing(), term;
    PLAIN_LOOP for (int done = 1; left > BLOCK * W; done++, left -= BLOCK * W, p += BLOCK * W) {
      blocks = append(blocks, block_at(p));
      if (done % BLOCK == 0) total = append(total, blocks), blocks = nothing();
    }
    PLAIN_LOOP for (; left > W; left -= W, p += W) term.value = LOAD(p), rest = append(rest, term);
    term.value = F(choose)(BOOL(LANE_NUMBERS < left), LOAD(p), nothing().value);
    total = append(total, append(blocks, append(rest, term)));
    F(store_first)(target + at, OWN(fold)(total).value);
    if (++slice == args.slices) slice = 0, row++;
  }
}
