// Copy rows of `args.length` bytes from listed places in a table, to lie one after another.
// A work-item fills `args.run` bytes of the target, and moves them as wide vectors.

#include "select/bytes_cpu.h"

typedef struct {
  long table, offsets, itemsize, length, total, run;
} Args;

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
void run(global const uchar *restrict table, global const long *restrict offsets,
         global uchar *restrict target, Args args) {
  long at = get_global_id(0) * args.run, end = min(at + args.run, args.total);
  for (long row = at / args.length, skip = at % args.length; at < end; row++, skip = 0) {
    global const uchar *from = table + (args.table + offsets[args.offsets + row]) * args.itemsize;
    global uchar *to = target + at;
    long size = min(args.length - skip, end - at);
    from += skip, at += size;
    if (size >= 64) copy_lines(to, from, size);
    else PLAIN_LOOP for (long j = 0; j < size; j++) to[j] = from[j];
  }
}
