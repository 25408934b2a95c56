// Substitution with a triangle of at most BLOCK rows, in place, by work-items that don't cooperate.

#include "linalg/number.h"

#define WIDE (LANES / PARTS)  // Numbers in a vector
typedef JOIN(REAL, LANES) Lanes;
#define LOAD(space, from) JOIN(vload, LANES)(0, (space const REAL *)(from))
#define STORE(space, to, x) JOIN(vstore, LANES)(x, 0, (space REAL *)(to))

typedef struct {
  Place a, x;
  long rows, columns, items_each, unit_diagonal, is_upper;
} Job;

INLINE Lanes turned(Lanes x) {
  Lanes result;
  result.even = -x.odd;
  result.odd = x.even;
  return result;
}

INLINE Lanes minus_multiple(Lanes sum, Number a, Lanes x) {
  sum = fma((Lanes)-real(a), x, sum);
  return PARTS == 2 ? fma((Lanes)-imag(a), turned(x), sum) : sum;
}

INLINE Lanes divided(Lanes x, Number a) {
  if (PARTS == 1) return x / real(a);
  REAL scale = fmax(fabs(real(a)), fabs(imag(a)));
  a /= scale;
  return minus_multiple((Lanes)0, -conjugate(a) / squared(a), x) / scale;
}

#if !ONE_COLUMN
// A lower triangle. An item solves for WIDE neighbouring columns of X.
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Lanes)))
void run(global const Number *a, global Number *x, const Job job) {
  long entry = get_global_id(0) / job.items_each, first = get_global_id(0) % job.items_each * WIDE;
  int count = min(job.columns - first, (long)WIDE);
  a += AT(job.a, entry, 0, 0);
  x += AT(job.x, entry, 0, first);

  Lanes solved[BLOCK];
  for (int i = 0; i < job.rows; i++, a += job.a.row, x += job.x.row) {
    Number values[WIDE];
    if (count < WIDE)
      for (int l = 0; l < WIDE; l++) values[l] = l < count ? x[l] : ZERO;
    Lanes given = count < WIDE ? LOAD(private, values) : LOAD(global, x);
    Lanes sums[4] = {given, (Lanes)0, (Lanes)0, (Lanes)0};
    int j = 0;
    for (; j + 4 <= i; j += 4)
      UNROLL for (int s = 0; s < 4; s++)
        sums[s] = minus_multiple(sums[s], a[(j + s) * job.a.column], solved[j + s]);
    for (; j < i; j++) sums[0] = minus_multiple(sums[0], a[j * job.a.column], solved[j]);
    Lanes sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    solved[i] = sum = job.unit_diagonal ? sum : divided(sum, a[i * job.a.column]);
    if (count == WIDE) {
      STORE(global, x, sum);
    } else {
      STORE(private, values, sum);
      for (int l = 0; l < count; l++) x[l] = values[l];
    }
  }
}
#else
// Return the sum of a[j] * x[j] over a range.
INLINE Number row_product(global const Number *a, long stride, const Number *x, int j, int end) {
  Lanes straight = 0, crossed = 0;
  if (stride == 1)
    for (; j + WIDE <= end; j += WIDE) {
      Lanes of_a = LOAD(global, a + j), of_x = LOAD(private, x + j);
      straight = fma(of_a, of_x, straight);
      if (PARTS == 2) crossed = fma(of_a, turned(of_x), crossed);
    }
#if PARTS == 2
  Lanes both;
  both.even = straight.even - straight.odd;
  both.odd = crossed.odd - crossed.even;
  straight = both;
#endif
  Number parts[WIDE], sum = ZERO;
  STORE(private, parts, straight);
  for (; j < end; j++) sum = plus_product(sum, a[j * stride], x[j]);
  UNROLL for (int step = WIDE / 2; step; step /= 2)
    UNROLL for (int l = 0; l < step; l++) parts[l] += parts[l + step];
  return sum + parts[0];
}

// Either triangle. An item solves for one column of X, with vectors along the triangle's memory.
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Lanes)))
void run(global const Number *a, global Number *x, const Job job) {
  long entry = get_global_id(0) / job.items_each;
  int n = job.rows;
  a += AT(job.a, entry, 0, 0);
  x += AT(job.x, entry, 0, get_global_id(0) % job.items_each);

  Number own[BLOCK];
  for (int i = 0; i < n; i++) own[i] = x[i * job.x.row];
  for (int step = 0; step < n; step++) {
    int i = job.is_upper ? n - 1 - step : step;
    Number value = own[i];
    if (job.a.row != 1) {
      int from = job.is_upper ? i + 1 : 0;
      value -= row_product(a + i * job.a.row, job.a.column, own, from, from + step);
    }
    if (!job.unit_diagonal) value = over(value, a[i * (job.a.row + job.a.column)]);
    x[i * job.x.row] = own[i] = value;
    if (job.a.row == 1) {
      global const Number *column = a + i * job.a.column;
      int k = job.is_upper ? 0 : i + 1, end = job.is_upper ? i : n;
      for (; k < end && k % WIDE; k++) own[k] = minus_product(own[k], column[k], value);
      for (; k + WIDE <= end; k += WIDE)
        STORE(private, own + k,
              minus_multiple(LOAD(private, own + k), value, LOAD(global, column + k)));
      for (; k < end; k++) own[k] = minus_product(own[k], column[k], value);
    }
  }
}
#endif
