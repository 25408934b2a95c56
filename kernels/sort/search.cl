// Binary search for W elements at once, so that their loads overlap and nothing branches.
// Complex numbers have two PARTS, and are ordered first by which of those are NaN.
// KEY is also wide enough for a position in the table. A work-group copies a table of up to KEPT
// keys to local memory. If the search FINDS, its results say whether each element is in the table.

#include "fusion/lanes.h"
#include "sort/keys.h"

// A CPU first looks just beyond its last answers, which saves most steps for sorted elements.
#define FOLLOWS (W == 16)

typedef struct {
  long table, n, wanted, count, right, run;
} Args;

typedef VECTOR(KEY) Keys;
typedef struct {
  Keys part[PARTS];
} Values;

INLINE Values values_at(global const RAW *elements, Keys at, Order order) {
#define ELEMENT(number, lane) elements[(ulong)at.lane * PARTS + p]
  Values x;
  UNROLL for (int p = 0; p < PARTS; p++) {
    Keys key = ENCODE(CONVERT(KEY, (VECTOR(RAW))(LANES(ELEMENT))));
    x.part[p] = CANONICAL(key);
  }
  return x;
}

// Return a mask of the lanes in which `a` sorts before `b`.
INLINE indices_t before(Values a, Values b, Order order) {
  indices_t less = a.part[PARTS - 1] < b.part[PARTS - 1];
#if PARTS == 2
#define NANS(x) (-2 * (x.part[0] == CONSTANT(first_nan)) - (x.part[1] == CONSTANT(first_nan)))
  less = a.part[0] == b.part[0] ? less : a.part[0] < b.part[0];
  less = NANS(a) == NANS(b) ? less : NANS(a) < NANS(b);
#endif
  return less;
}

#if KEPT
#define KEPT_KEY(number, lane) kept[at.lane]
#define TABLE_AT(places) kept_at(kept, places)
INLINE Values kept_at(local const KEY *kept, Keys at) {
  Values x;
  x.part[0] = (Keys)(LANES(KEPT_KEY));
  return x;
}
#else
#define TABLE_AT(places) values_at(table, places, order)
#endif

// The lanes of `x` that belong after an element of the table.
#define PASSES(element) (args.right ? ~before(x, element, order) : before(element, x, order))

#if FINDS
#define RESULT char
#else
#define RESULT long
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const RAW *table, global const RAW *wanted, global RESULT *places, Order order,
         Args args) {
  table += args.table * PARTS, wanted += args.wanted * PARTS;
#if KEPT
  local KEY kept[KEPT];
  for (int i = get_local_id(0); i < args.n; i += GROUP) kept[i] = key_of(table[i], order);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  long first = get_group_id(0) * args.run + W * get_local_id(0);
#if FOLLOWS
  KEY near = 0, reach = 0;  // the places where the next answers lie, if the elements are ascending
#endif
  for (long end = min(first + args.run, args.count); first < end; first += W * GROUP) {
    index_t count = min(end - first, (long)W);
    Keys low = 0, lanes = AS(KEY, min(LANE_NUMBERS, (indices_t)(count - 1)));
    Values x = values_at(wanted + first * PARTS, lanes, order);
    KEY left = args.n + 1;
#if FOLLOWS
    if (reach && near && near + reach <= args.n) {
      Values below = TABLE_AT((Keys)(near - 1)), above = TABLE_AT((Keys)(near + reach - 1));
      if (all(PASSES(below) & ~PASSES(above))) low = near, left = reach;
    }
#endif
    for (; left > 1; left -= left / 2) {
      Values middle = TABLE_AT(low + (left / 2 - 1));
      low += AS(KEY, PASSES(middle)) & left / 2;
    }
#if FOLLOWS
    near = low.sf;
    reach = near - low.s0 < args.n / 64 ? 2 * (near - low.s0) + 4 : 0;
#endif
#if FINDS
    Keys key = x.part[0], found = TABLE_AT(min(low, (Keys)(args.n - 1))).part[0];
    low = AS(KEY, found == key) & (KEY)1;
    if (order.magnitude) low &= AS(KEY, key != CONSTANT(first_nan));
#endif
#define PLACE(number, lane) (number < count ? (void)(places[first + number] = low.lane) : (void)0)
    if (count == W) VECTOR(vstore)(CONVERT(RESULT, low), 0, places + first);
    else LANES(PLACE);
  }
}
