// The loop around a generated `compute`, which does everything for one segment of one row.

#if GPU_STYLE

// A work-group holds one team or several. Neighbouring work-items read neighbouring memory:
//
//   work-item  0 1 2 3 4 5 6 7
//   row        a a a a b b b b
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(BUFFERS, Args args) {
  local ulong2 slots[(GROUP * SLOT_BYTES + 15) / 16];
  int id = get_local_id(0), shift = (int)args.team_shift;
  index_t task = (index_t)get_group_id(0) * (GROUP >> shift) + (id >> shift);
  index_t last = args.outputs * args.segments.size - 1;
  Row row = find_row(args, min(task, last), id & ((1 << shift) - 1), shift);
  if (task > last) row.end = 0, row.stores = false;  // it only keeps the others company at barriers
  compute(BUFFER_NAMES, args, row, (Slots)slots);
}

#else

// A run of tasks for each work-item.
CPU_KERNEL void run(BUFFERS, Args args) {
  index_t task = (index_t)get_global_id(0) * args.run;
  index_t end = min(task + args.run, args.outputs * args.segments.size);
  PLAIN_LOOP for (; task < end; task++) compute(BUFFER_NAMES, args, find_row(args, task, 0, 0), 0);
}

#endif
