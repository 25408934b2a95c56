// Scans of an outer axis. Lanes run across the inner axes, so each element is combined in order.
// A work-item carries a panel of up to PANEL chunks down one segment, DEPTH steps at a time.

#include "scan/lanes.h"

#if GPU_STYLE
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#else
CPU_KERNEL
#endif
void run(BUFFERS, RESULTS, Args args) {
  index_t task = (index_t)get_global_id(0), segment = DIVIDE(task, args.panels);
  if (segment >= args.segments.size) return;
  index_t first = (task - segment * args.panels.size) * args.run;
  index_t begin = segment * args.span, end = min(begin + args.span, args.steps);
  int width = PANEL == 1 ? 1 : (int)min(args.run, args.outputs - first);
  bool continues = segment > 0 && !totals_only;

  T carries[PANEL];
  for (index_t step = begin; step < end; step += DEPTH) {
    for (int i = 0; i < width; i++) {
      Chunk chunk = locate(args, first + i);
      global F(stored) *total =
          totals + (chunk.row * args.segments.size + segment) * args.length + chunk.first;
      T x[DEPTH], carry = F(splat)(0);
      UNROLL for (int k = 0; k < DEPTH; k++)
        x[k] = step + k < end ? compute(BUFFER_NAMES, args, chunk, step + k) : carry;
      if (step > begin) carry = carries[i];
      else if (continues) carry = F(load_contiguous)(total - args.length);
      UNROLL for (int k = 0; k < DEPTH; k++) {
        if (step + k >= end) continue;
        carry = k > 0 || step > begin || continues ? COMBINE(carry, x[k]) : x[k];
        index_t at = (chunk.row * args.steps + step + k) * args.length + chunk.first;
        if (!totals_only) STORE(values + at, carry, chunk.count);
      }
      carries[i] = carry;
      if (totals_only && step + DEPTH >= end) F(store_contiguous)(total, carry, chunk.count);
    }
  }
}
