// The loop around a generated elementwise `compute`.

#if GPU_STYLE

// One chunk for each work-item.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(BUFFERS, Args args) {
  index_t number = (index_t)get_global_id(0);
  if (number >= args.chunks) return;
  Chunk chunk = locate(args, number);
  if (chunk.count > 0) compute(BUFFER_NAMES, args, chunk, 0);
}

#else

// A contiguous run of chunks for each work-item.
CPU_KERNEL void run(BUFFERS, Args args) {
  index_t begin = (index_t)get_global_id(0) * args.run, end = min(begin + args.run, args.chunks);
  PLAIN_LOOP for (index_t number = begin; number < end; number++) {
    Chunk chunk = locate(args, number);
    if (!TILE_ROWS || chunk.count > 0) compute(BUFFER_NAMES, args, chunk, 0);
  }
}

#endif
