// Long rows of integers that have few possible values. A work-item takes a run of pieces of rows.
//
// `count` fills counts[row][piece][value]. `move` finds from those where each value starts. It
// writes the piece's part of any `target`, and sends any `cargo` after the piece's elements.

#include "sort/keys.h"

#define BINS (1 << 8 * (int)sizeof(RAW))
#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
#define EACH_TASK \
  long task = get_global_id(0) * args.run, last = min(task + args.run, args.rows * args.pieces); \
  PLAIN_LOOP for (; task < last; task++)
#define ROW (task / args.pieces)
#define EDGE(next) (args.n * (task % args.pieces + next) / args.pieces)

typedef struct {
  long offset, cargo, rows, n, pieces, run;
} Args;

CPU_KERNEL void count(global const RAW *source, global long *restrict counts, Args args) {
  EACH_TASK {
    global const RAW *row = source + args.offset + ROW * args.n;
    global long *found = counts + task * BINS;
    long i = EDGE(0), end = EDGE(1);
    for (int value = 0; value < BINS; value++) found[value] = 0;
    if (BINS == 256) {  // neighbours count in different tables, or equal ones would wait in turn
      long more[4][256 + 8] = {{0}};
      for (; i + 4 <= end; i += 4) UNROLL for (int j = 0; j < 4; j++) more[j][row[i + j]]++;
      UNROLL for (int j = 0; j < 4; j++)
        for (int value = 0; value < 256; value++) found[value] += more[j][value];
    }
    for (; i < end; i++) found[row[i]]++;
  }
}

// Without `old_cargo`, the cargo is the positions. `places` has a table for each work-item.
CPU_KERNEL void move(global const RAW *source, global RAW *restrict target,
                     global const long *counts, global long *restrict places,
                     global const CARGO *old_cargo, global CARGO *restrict cargo, Order order,
                     Args args) {
  places += get_global_id(0) * BINS;
  EACH_TASK {
    long first = ROW * args.n, begin = first + EDGE(0), end = first + EDGE(1), at = first;
    long siblings = ROW * args.pieces;
    PLAIN_LOOP for (KEY rank = 0; rank < BINS; rank++) {
      RAW value = DECODE(rank << SPARE_BITS);
      long start = max(at, begin);
      PLAIN_LOOP for (long t = siblings; t < siblings + args.pieces; t++) {
        if (t == task) places[value] = at;
        at += counts[t * BINS + value];
      }
      if (!target) continue;
      long stop = min(at, end);
      for (; start + 16 <= stop; start += 16) vstore16((JOIN(RAW, 16))value, 0, target + start);
      PLAIN_LOOP for (; start < stop; start++) target[start] = value;
    }
#define MOVE(what) for (long i = begin; i < end; i++) cargo[places[source[args.offset + i]]++] = what
    if (old_cargo) MOVE(old_cargo[args.cargo + i]);
    else if (cargo) MOVE((CARGO)(i - first));
  }
}
