// Bitonic networks on vectors of 16 items. Every comparison puts the smaller item first, so padding
// with the largest item never moves. An item is one of:
//
//   a key                     to sort values. `restore_ties` then makes the sort stable
//   a key and its position    to find INDICES: in the key's spare bits, or if PAIRED beside it

#include "sort/keys.h"

#define VECTOR(scalar) JOIN(scalar, 16)
#define LANE_NUMBERS ((Keys)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define PADDING (~(KEY)0)
#define POSITION_IN(key) ((key) & (((KEY)1 << SPARE_BITS) - 1))

typedef VECTOR(KEY) Keys;
typedef VECTOR(SIGNED) Mask;
typedef struct {
  Keys key;
#if PAIRED
  Keys position;
#endif
} Items;

#if INDICES
typedef long Result;
#else
typedef RAW Result;
#endif

#if PAIRED
#define EACH_PART(statement) statement(key); statement(position)
#else
#define EACH_PART(statement) statement(key)
#endif

// Items from elements that were widened to keys, with padding in the lanes that are not `real`.
INLINE Items make_items(Keys bits, Keys positions, Mask real, Order order) {
  Items x;
  x.key = ENCODE(bits);
#if INDICES
  x.key = CANONICAL(x.key);
#endif
#if PAIRED
  x.position = positions;
#elif INDICES
  x.key = (x.key >> SPARE_BITS << SPARE_BITS) | positions;
#endif
  x.key = real ? x.key : (Keys)PADDING;
  return x;
}

INLINE Keys results(Items x, Order order) {
#if PAIRED
  return x.position;
#elif INDICES
  return POSITION_IN(x.key);
#else
  return DECODE(x.key);
#endif
}

// The larger of two items in the `upper` lanes, and the smaller in the others.
INLINE Items keep(Items x, Items other, Mask upper) {
#if PAIRED
  Mask smaller = (other.key < x.key) | ((other.key == x.key) & (other.position < x.position));
  x.key = smaller ^ upper ? other.key : x.key;
  x.position = smaller ^ upper ? other.position : x.position;
#else
  x.key = upper ? max(x.key, other.key) : min(x.key, other.key);
#endif
  return x;
}

#if PAIRED
#define SWIZZLE(to, x, lanes) to.key = x.key.lanes, to.position = x.position.lanes
#else
#define SWIZZLE(to, x, lanes) to.key = x.key.lanes
#endif

INLINE Items reversed(Items x) {
  SWIZZLE(x, x, sfedcba9876543210);
  return x;
}

#define STAGE(bit, lanes) \
  SWIZZLE(other, x, lanes), x = keep(x, other, (LANE_NUMBERS & (KEY)bit) != (KEY)0)
#define STAGES_FROM_1 STAGE(1, s1032547698badcfe)
#define STAGES_FROM_2 STAGE(2, s23016745ab89efcd), STAGES_FROM_1
#define STAGES_FROM_4 STAGE(4, s45670123cdef89ab), STAGES_FROM_2

// Sort a vector that is bitonic.
INLINE Items merge_lanes(Items x) {
  Items other;
  STAGE(8, s89abcdef01234567), STAGES_FROM_4;
  return x;
}

// Sort each block of `1 << levels` lanes.
INLINE Items sort_lanes(Items x, int levels) {
  Items other;
  STAGES_FROM_1;
  if (levels > 1) STAGE(2, s32107654ba98fedc), STAGES_FROM_1;
  if (levels > 2) STAGE(4, s76543210fedcba98), STAGES_FROM_2;
  if (levels > 3) STAGE(8, sfedcba9876543210), STAGES_FROM_4;
  return x;
}

#if !INDICES

// Where these floats are found, elements that are equal may differ in their bits.
INLINE Mask may_tie(Items x, Mask real, Order order) {
  return real & ((x.key == CONSTANT(low_zero)) | (x.key >= CONSTANT(first_nan)));
}

INLINE long count_below(global const RAW *sorted, long n, KEY key, Order order) {
  long low = 0;
  while (low < n) {
    long middle = (low + n) / 2;
    if (key_of(sorted[middle], order) < key) low = middle + 1;
    else n = middle;
  }
  return low;
}

// Put the zeros and the NaNs of a sorted row back in the order that they had in the source.
INLINE void restore_ties(global const RAW *source, global RAW *sorted, long n, Order order) {
  PLAIN_LOOP for (int nans = 0; nans < 2; nans++) {
    KEY key = nans ? CONSTANT(first_nan) : CONSTANT(high_zero);
    long at = count_below(sorted, n, key, order);
    long end = nans ? n : count_below(sorted, n, key + 1, order);
    if (at == end || sorted[at] == sorted[end - 1]) continue;
    for (long i = 0; at < end; i++) {
      RAW element = source[i];
      sorted[at] = element;
      at += key_of(element, order) == key;
    }
  }
}

#endif
