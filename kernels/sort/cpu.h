// What the CPU's sorts share: networks on eight vectors that stay in registers.

#include "sort/network.h"

#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
#define CONVERT(scalar, x) JOIN(convert_, VECTOR(scalar))(x)
#define EACH(j) UNROLL for (int j = 0; j < 8; j++)
#define IN_TURN(j) PLAIN_LOOP for (int j = 0; j < 8; j++)  // for long bodies: it compiles faster

// Read the vector at a column of a row of `n`, noting in `ties` whether `restore_ties` is needed.
INLINE Items read_items(global const RAW *row, long column, long n, Order order, Mask *ties) {
  Mask real = LANE_NUMBERS < (KEY)clamp(n - column, 0L, 16L);
  Keys bits = CONVERT(KEY, vload16(0, row + min(column, n - 1)));
  Items x = make_items(bits, (KEY)column + LANE_NUMBERS, real, order);
#if !INDICES
  *ties |= may_tie(x, real, order);
#endif
  return x;
}

// Write a vector, or as much of it as there is `room` for.
INLINE void write_items(global Result *to, long room, Items x, Order order) {
#if INDICES
  long16 all = convert_long16(results(x, order));
#else
  VECTOR(RAW) all = CONVERT(RAW, results(x, order));
#endif
  if (room >= 16) {
    vstore16(all, 0, to);
    return;
  }
  Result lanes[16];
  vstore16(all, 0, lanes);
  PLAIN_LOOP for (int i = 0; i < room; i++) to[i] = lanes[i];
}

INLINE void exchange(Items *x, int low, int high) {
  Items a = x[low], b = x[high];
  x[low] = keep(a, b, (Mask)0), x[high] = keep(b, a, (Mask)-1);
}

// Compare vectors that are `gap` apart, then half as far, and so on.
INLINE void merge_vectors(Items *x, int gap) {
  UNROLL for (int bit = 4; bit > 0; bit /= 2)
    EACH(j) if (bit <= gap && !(j & bit)) exchange(x, j, j | bit);
}

// Start to merge sorted runs of `size` vectors, by comparing each with its mirror image. The upper
// runs keep their lanes reversed, which makes no difference to the stages that follow.
INLINE void merge_runs(Items *x, int size) {
  EACH(j) if (j & size) x[j] = reversed(x[j]);
  EACH(j) if (!(j & size)) exchange(x, j, j ^ (2 * size - 1));
  merge_vectors(x, size / 2);
}

// Sort each run of `1 << levels` items, up to all 128, once `sort_lanes` has been done.
INLINE void sort_vectors(Items *x, int levels) {
  PLAIN_LOOP for (int level = 5; level <= levels; level++) {
    if (level == 5) merge_runs(x, 1);
    else if (level == 6) merge_runs(x, 2);
    else merge_runs(x, 4);
    IN_TURN(j) x[j] = merge_lanes(x[j]);
  }
}
