// One kind of reduction along rows: from chunks to terms, and from totals to the row's result.

#include "reduce/accumulator.h"
#include "reduce/fold.h"

INLINE Total OWN(term)(T value, Args args, Chunk chunk) {
  Total term;
  term.value = value;
  if (GPU_STYLE || chunk.count < W)
    term.value = F(choose)(BOOL(LANE_NUMBERS < chunk.count), value, nothing().value);
#if FINDS_POSITION
  term.position = chunk.row * args.length + chunk.first + LANE_NUMBERS;
#endif
  return term;
}

#if IS_BOOL && !GPU_STYLE
INLINE bool OWN(has_hit)(Total total) { return ANY(total.value != nothing().value); }
#endif

#if GPU_STYLE
// After a fold only lane 0 matters, so only that goes through local memory.
typedef struct {
  F(scalar) value;
#if FINDS_POSITION
  index_t position;
#endif
} OWN(Slot);

INLINE void OWN(share)(local OWN(Slot) *slot, Total total) {
  slot->value = F(first)(total.value);
#if FINDS_POSITION
  slot->position = total.position.s0;
#endif
}
INLINE Total OWN(shared)(local const OWN(Slot) *slot) {
  Total total;
  total.value = F(splat)(slot->value);
#if FINDS_POSITION
  total.position = (indices_t)slot->position;
#endif
  return total;
}
#endif

// Returns the row's result in every lane: to the team's first member, or `to_all`. With `more`,
// the slots are left free for another reduction.
#if FINDS_POSITION
INLINE i64
#else
INLINE T
#endif
OWN(outcome)(Total total, Row row, Slots slots, bool to_all, bool more) {
  total = OWN(fold)(total);
#if GPU_STYLE
  // The upper half of what is left of a team hands over to the lower half. No slot is used twice.
  local OWN(Slot) *own = (local OWN(Slot) *)slots + get_local_id(0);
  PLAIN_LOOP for (int left = (1 << row.shift) / 2; left > 0; left /= 2) {
    if (row.member >= left && row.member < 2 * left) OWN(share)(own, total);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row.member < left) total = merge(total, OWN(shared)(own + left));
  }
  if (to_all) {
    if (row.member == 0) OWN(share)(own, total);
    barrier(CLK_LOCAL_MEM_FENCE);
    total = OWN(shared)(own - row.member);
  }
  if (more) barrier(CLK_LOCAL_MEM_FENCE);
#endif
#if FINDS_POSITION
  return (i64)FOUND(total).s0;
#else
  return F(splat)(F(first)(total.value));
#endif
}
