// A work-item takes a block of rows and columns in order. Rows are shared out only if they can be.

#include "select/scatter.h"

#define APPLY(place, value) STORE(place, UPDATE(LOAD(place), value))

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run(OPERANDS, long2 block) {
  long top = get_global_id(0) * block.x, bottom = min(top + block.x, args.rows);
  long left = get_global_id(1) * block.y, right = min(left + block.y, args.columns);
  if (args.by_column) {
    for (long j = left; j < right; j++) {
      global TARGET *column = COLUMN(j);
      for (long i = top; i < bottom; i++) APPLY(column + KEY(i) * args.scale, VALUE_AT(i, j));
    }
    return;
  }
  bool adjacent = !offsets && args.column_stride == 1;
  for (long i = top; i < bottom; i++) {
    long row = KEY(i) * args.scale;
    global TARGET *restrict to = target + args.target + row;
    global const VALUE *restrict from = VALUE_AT(i, 0);
    if (adjacent && args.value_column == 1) {
      for (long j = left; j < right; j++) APPLY(to + j, from + j);
    } else if (adjacent && args.value_column == 0) {
      for (long j = left; j < right; j++) APPLY(to + j, from);
    } else {
      for (long j = left; j < right; j++) APPLY(COLUMN(j) + row, VALUE_AT(i, j));
    }
  }
}
