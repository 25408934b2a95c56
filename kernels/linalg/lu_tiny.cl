// Gaussian elimination on matrices of at most SIZE rows, one for each work-item, with the arguments
// and results of `lu_small.cl`. Arrays hold STORED, which may be narrower than REAL.
//
// A singular matrix is noticed only if a pivot is exactly zero, and textbook ones such as
// [[1, 2], [3, 6]] must be. So this rounds as NumPy's OpenBLAS does at these sizes: products are
// added up before they are subtracted, and columns are multiplied by the pivot's inverse.

#include "linalg/number.h"

#if PARTS == 2
typedef JOIN(STORED, 2) Stored;
#define CONVERT(type, x) JOIN(convert_, JOIN(type, 2))(x)
#else
typedef STORED Stored;
#define CONVERT(type, x) ((type)(x))
#endif

typedef struct {
  Place a, b;
  long n, sides, count, items_each, b_is_identity, stamp;
} Job;

#define EACH(i, from) UNROLL for (int i = (from); i < SIZE; i++) if (i < n)
#define EACH_BEFORE(k, end) UNROLL for (int k = 0; k < (end); k++)

KERNEL run(global const Stored *a, global const Stored *b, global Stored *result,
           global long *alarm, const Job job) {
  long item = get_global_id(0), entry = job.items_each > 1 ? item / job.items_each : item;
  if (entry >= job.count) return;
  int n = job.n, order[SIZE];
  Number lu[SIZE][SIZE];
  EACH(i, 0) {
    order[i] = i;
    EACH(j, 0) lu[i][j] = CONVERT(REAL, a[AT(job.a, entry, i, j)]);
  }

  EACH(j, 0) {
    int best = j;
    REAL most = 0;
    EACH(i, 0) {
      Number sum = ZERO;
      EACH_BEFORE(k, i < j ? i : j) sum = plus_product(sum, lu[i][k], lu[k][j]);
      lu[i][j] -= sum;
      if (i == j || (i > j && weight(lu[i][j]) > most)) most = weight(lu[i][j]), best = i;
    }
    EACH(i, j + 1) {
      int place = order[j];
      order[j] = i == best ? order[i] : place, order[i] = i == best ? place : order[i];
      EACH(k, 0) {
        Number moved = lu[j][k];
        lu[j][k] = i == best ? lu[i][k] : moved, lu[i][k] = i == best ? moved : lu[i][k];
      }
    }
    if (!job.sides) result[entry * n + j] = CONVERT(STORED, best == j ? lu[j][j] : -lu[j][j]);
    if (most == 0) *alarm = job.stamp;
    REAL scale = most < SMALLEST ? 1 / EPSILON / EPSILON : 1;  // so that the inverse is finite
    Number inverse = most == 0 ? ZERO : over(ONE, lu[j][j] * scale);
    EACH(i, j + 1) lu[i][j] = times(lu[i][j] * scale, inverse);
  }

  for (long side = item - entry * job.items_each; side < job.sides; side += job.items_each) {
    Number x[SIZE];
    EACH(i, 0) {
      if (job.b_is_identity) x[i] = number(order[i] == side);
      else x[i] = CONVERT(REAL, b[AT(job.b, entry, order[i], side)]);
      EACH_BEFORE(k, i) x[i] = minus_product(x[i], lu[i][k], x[k]);
    }
    UNROLL for (int i = SIZE - 1; i >= 0; i--)
      if (i < n) {
        EACH(k, i + 1) x[i] = minus_product(x[i], lu[i][k], x[k]);
        x[i] = over(x[i], lu[i][i]);
        result[(entry * n + i) * job.sides + side] = CONVERT(STORED, x[i]);
      }
  }
}
