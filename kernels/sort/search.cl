// Binary search. A work-item looks for BATCH elements at once, so that their loads overlap.
// Complex numbers have two PARTS, and are ordered first by which of those are NaN.

#include "sort/keys.h"

typedef struct {
  long table, n, wanted, count, right, run;
} Args;

typedef struct {
  KEY part[PARTS];
} Value;

INLINE Value value_at(global const RAW *elements, long at, Order order) {
  Value x;
  UNROLL for (int p = 0; p < PARTS; p++) x.part[p] = key_of(elements[at * PARTS + p], order);
  return x;
}

// Say whether the place for `b` is after `a`.
INLINE bool goes_after(Value a, Value b, Order order, bool right) {
  bool last = (a.part[PARTS - 1] < b.part[PARTS - 1]) | (right & (a.part[PARTS - 1] == b.part[PARTS - 1]));
#if PARTS == 2
#define NANS(x) (2 * (x.part[0] == CONSTANT(first_nan)) + (x.part[1] == CONSTANT(first_nan)))
  if (NANS(a) != NANS(b)) return NANS(a) < NANS(b);
  if (a.part[0] != b.part[0]) return a.part[0] < b.part[0];
#endif
  return last;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const RAW *table, global const RAW *wanted, global long *places, Order order,
         Args args) {
  table += args.table * PARTS, wanted += args.wanted * PARTS;
  long first = get_group_id(0) * args.run + get_local_id(0);
  for (long end = min(first + args.run, args.count); first < end; first += BATCH * GROUP) {
    Value x[BATCH];
    long low[BATCH];
    UNROLL for (int i = 0; i < BATCH; i++)
      x[i] = value_at(wanted, min(first + i * GROUP, args.count - 1), order), low[i] = 0;
    for (long left = args.n + 1; left > 1; left -= left / 2) {
      UNROLL for (int i = 0; i < BATCH; i++) {
        Value middle = value_at(table, low[i] + left / 2 - 1, order);
        low[i] += -(long)goes_after(middle, x[i], order, args.right) & left / 2;
      }
    }
    UNROLL for (int i = 0; i < BATCH; i++)
      if (first + i * GROUP < end) places[first + i * GROUP] = low[i];
  }
}
