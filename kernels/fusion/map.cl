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
#if TILE_ROWS
  PLAIN_LOOP for (index_t number = begin; number < end; number++) {
    Chunk chunk = locate(args, number);
    if (chunk.count > 0) compute(BUFFER_NAMES, args, chunk, 0);
  }
#else
  // Row by row, so that a row's addresses are worked out once.
  PLAIN_LOOP while (begin < end) {
    Chunk chunk = locate(args, begin);
    index_t stop = min(end, (chunk.row + 1) * args.per_row.size);
#if IS_SHORT  // then the loop's own instructions count, and a second copy compiles quickly
    index_t whole = min(stop - begin, (args.length - chunk.first) / W);
    chunk.count = W, begin += whole;
    _Pragma("unroll 2") for (; whole > 0; whole--, chunk.first += W)
      compute(BUFFER_NAMES, args, chunk, 0);
#endif
    PLAIN_LOOP for (; begin < stop; begin++, chunk.first += W) {
      chunk.count = (int)min(args.length - chunk.first, (index_t)W);
      compute(BUFFER_NAMES, args, chunk, 0);
    }
  }
#endif
#if UNCACHED  // such stores are not ordered with the one that says that the work is done
  __sync_synchronize();
#endif
}

#endif
