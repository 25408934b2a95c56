// A reduction across rows. The generated `compute` gives a chunk of input, and RESULT() is F() for
// the values that are stored. Results are laid out as [segment][output].

#include "reduce/accumulator.h"

#define RESULTS global RESULT(stored) *values, global long *places

// Reduce `count` steps, `stride` apart.
INLINE Total take_block(BUFFERS, Args args, index_t output, index_t step, int stride, int count) {
  Total total = nothing(), term;
  Chunk chunk = locate(args, output);
  UNROLL_STEPS for (int i = 0; i < count; i++, step += stride) {
    term.value = compute(BUFFER_NAMES, args, chunk, step);
#if FINDS_POSITION
    term.position = (indices_t)step;
#endif
    total = append(total, term);
  }
  return total;
}

INLINE void finish(RESULTS, Args args, index_t output, index_t segment, Total total) {
  Chunk chunk = locate(args, output);
  index_t at = (segment * args.rows + chunk.row) * args.length + chunk.first;
  RESULT(store_contiguous)(values + at, total.value, chunk.count);
#if FINDS_POSITION
  store_contiguous_i64(places + at, FOUND(total), chunk.count);
#endif
}

#if GPU_STYLE

// A team of `1 << args.team_shift` work-items shares one segment of one output, and a work-group
// holds several teams. Neighbouring work-items read neighbouring memory:
//
//   work-item  0 1 2 3 4 5 6 7
//   output     a b a b a b a b
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(BUFFERS, RESULTS, Args args) {
  local Total slots[GROUP];
  int id = get_local_id(0), shift = (int)args.team_shift, teams = GROUP >> shift;
  int member = id >> (GROUP_SHIFT - shift);
  index_t task = (index_t)get_group_id(0), segment = DIVIDE(task, args.blocks);
  index_t output = (task - segment * args.blocks.size) * teams + (id & (teams - 1));
  index_t begin = segment * args.span;
  index_t end = output < args.outputs ? min(begin + args.span, args.steps) : 0;

  Total total = nothing();
  for (index_t step = begin + member; step < end; step += BLOCK << shift) {
    int count = (int)min(((end - step - 1) >> shift) + 1, (index_t)BLOCK);
    total = append(total, take_block(BUFFER_NAMES, args, output, step, 1 << shift, count));
  }

  // The upper half of what is left of a team hands over to the lower half. No slot is used twice.
  for (int left = (1 << shift) / 2; left > 0; left /= 2) {
    if (member >= left && member < 2 * left) slots[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < left) total = merge(total, slots[id + left * teams]);
  }
  if (member == 0 && output < args.outputs) finish(values, places, args, output, segment, total);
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
