// Scans of the innermost axis on GPUs. A team of `1 << args.team_shift` work-items shares a segment
// of a row, and takes four rounds of chunks at a time:
//
//   round    0       1       2       3
//   member   0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3
//
// A member's four chunk totals make one vector, so the team scans all the rounds at once.

#include "scan/lanes.h"

#if IS_COMPLEX
#define LAST_LANES(x, part) (R)(x[0].part.s3, x[1].part.s3, x[2].part.s3, x[3].part.s3)
#define TOTALS(x) F(make)(LAST_LANES(x, re), LAST_LANES(x, im))
#else
#define TOTALS(x) (T)(x[0].s3, x[1].s3, x[2].s3, x[3].s3)
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(BUFFERS, RESULTS, Args args) {
  local T slots[GROUP];
  int id = get_local_id(0), shift = (int)args.team_shift, team = 1 << shift;
  int member = id & (team - 1);
  // The second launch goes backwards, to find in the cache what the first one read last.
  index_t group = totals_only ? get_group_id(0) : get_num_groups(0) - 1 - get_group_id(0);
  index_t task = group * (GROUP >> shift) + (id >> shift);
  index_t row = DIVIDE(task, args.segments), segment = task - row * args.segments.size;
  index_t begin = segment * args.span;
  index_t end = row < args.outputs ? min(begin + args.span, args.steps) : 0;

  bool carried = segment > 0 && end > 0 && !totals_only;
  T carry = carried ? F(load_splat)(totals + task - 1) : F(splat)(0);
  for (index_t done = 0; done < args.span; done += 4 * team) {
    index_t step = begin + done + member;
    T x[4];
    UNROLL for (int r = 0; r < 4; r++) {
      x[r] = F(splat)(0);
      if (step + r * team < end)
        x[r] = compute(BUFFER_NAMES, args, locate(args, step + r * team), row);
    }
    UNROLL for (int r = 0; r < 4; r++) x[r] = scan_lanes(x[r]);

    T sums = TOTALS(x);
    slots[id] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 1; gap < team; gap *= 2) {
      if (member >= gap) sums = COMBINE(slots[id - gap], sums);
      barrier(CLK_LOCAL_MEM_FENCE);
      slots[id] = sums;
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    T before = slots[id - (member > 0)], rounds = slots[id | (team - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (int r = 0; r < 4; r++) {
      T y = x[r], total = SWIZZLE(rounds, s0000);
      if (member > 0) y = COMBINE(SWIZZLE(before, s0000), y);
      if (carried) y = COMBINE(carry, y), total = COMBINE(carry, total);
      Chunk chunk = locate(args, step + r * team);
      if (step + r * team < end && !totals_only)
        STORE(values + row * args.length + chunk.first, y, chunk.count);
      carry = total, carried = true;
      before = SWIZZLE(before, s1230), rounds = SWIZZLE(rounds, s1230);
    }
  }
  if (totals_only && member == 0 && end > 0) F(store_first)(totals + task, carry);
}
