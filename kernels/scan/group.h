// Return the sum of `value` over this work-item and those before it in a work-group of GROUP.
// Afterwards `slots` holds every work-item's result.
INLINE ulong running_sum(local ulong *slots, ulong value) {
  int id = get_local_id(0);
  slots[id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int gap = 1; gap < GROUP; gap *= 4) {
    UNROLL for (int k = 1; k < 4; k++)
      if (id >= k * gap) value += slots[id - k * gap];
    barrier(CLK_LOCAL_MEM_FENCE);
    slots[id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return value;
}
