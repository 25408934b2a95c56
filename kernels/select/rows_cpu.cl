// Copy rows of `args.length` bytes from listed places in a table, to lie one after another.
// A work-item fills `args.run` bytes of the target, and moves them as wide vectors.

typedef struct {
  long table, offsets, itemsize, length, total, run;
} Args;

#define COPY_64(j) vstore16(vload16(0, from + j), 0, to + j), \
  vstore16(vload16(1, from + j), 1, to + j), vstore16(vload16(2, from + j), 2, to + j), \
  vstore16(vload16(3, from + j), 3, to + j)

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
void run(global const uchar *restrict table, global const long *restrict offsets,
         global uchar *restrict target, Args args) {
  long at = get_global_id(0) * args.run, end = min(at + args.run, args.total);
  for (long row = at / args.length, skip = at % args.length; at < end; row++, skip = 0) {
    global const uchar *from = table + (args.table + offsets[args.offsets + row]) * args.itemsize;
    global uchar *to = target + at;
    long size = min(args.length - skip, end - at), j = 0;
    from += skip, at += size;
    for (; j + 64 <= size; j += 64) COPY_64(j);
    if (j == size) continue;
    if (size >= 64) COPY_64(size - 64);
    else PLAIN_LOOP for (; j < size; j++) to[j] = from[j];
  }
}
