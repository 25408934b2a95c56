// Reductions on GPUs. A team of `1 << args.team_shift` work-items shares one segment of one output,
// and a work-group holds several teams. Neighbouring work-items read neighbouring memory:
//
//   ALONG = 1    work-item  0 1 2 3 4 5 6 7        ALONG = 0    work-item  0 1 2 3 4 5 6 7
//                output     a a a a b b b b                     output     a b a b a b a b

#include "reduce/accumulator.h"

#if ALONG
// After a fold only lane 0 matters, so only that goes through local memory.
typedef struct {
  F(scalar) value;
  index_t position;
} Shared;

INLINE void share(local Shared *slot, Total total) {
  slot->value = F(first)(total.value);
#if FINDS_POSITION
  slot->position = total.position.s0;
#endif
}
INLINE Total shared_at(local const Shared *slot) {
  Total total;
  total.value = F(splat)(slot->value);
#if FINDS_POSITION
  total.position = (indices_t)slot->position;
#endif
  return total;
}
#else
typedef Total Shared;
INLINE void share(local Shared *slot, Total total) { *slot = total; }
INLINE Total shared_at(local const Shared *slot) { return *slot; }
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(BUFFERS, RESULTS, Args args) {
  local Shared slots[GROUP];
  int id = get_local_id(0), shift = (int)args.team_shift;
  int team_size = 1 << shift, teams = GROUP >> shift;
  int member = ALONG ? id & (team_size - 1) : id >> (GROUP_SHIFT - shift);
  int team = ALONG ? id >> shift : id & (teams - 1);

  index_t task = (index_t)get_group_id(0);
#if ALONG
  index_t block = DIVIDE(task, args.segments), segment = task - block * args.segments.size;
#else
  index_t segment = DIVIDE(task, args.blocks), block = task - segment * args.blocks.size;
#endif
  index_t output = block * teams + team, begin = segment * args.span;
  index_t end = output < args.outputs ? min(begin + args.span, args.steps) : 0;

  Total total = take_steps(BUFFER_NAMES, args, output, begin + member, end, shift);
  if (ALONG) total = fold(total);

  // The upper half of what is left of a team hands over to the lower half. No slot is used twice.
  for (int left = team_size / 2; left > 0; left /= 2) {
    if (member >= left && member < 2 * left) share(slots + id, total);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < left) total = merge(total, shared_at(slots + id + (ALONG ? left : left * teams)));
  }
  if (member == 0 && output < args.outputs) finish(values, places, args, output, segment, total);
}
