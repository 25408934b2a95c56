// Forward substitution with a lower triangular block of at most BLOCK rows. A work-item solves for
// LANES neighbouring values of each row of X, in place. A complex number is PARTS = 2 values of
// REAL, and strides count values.

typedef JOIN(REAL, LANES) Lanes;
#define VLOAD JOIN(vload, LANES)
#define VSTORE JOIN(vstore, LANES)

#pragma OPENCL FP_CONTRACT ON

typedef struct {
  long a_start, a_batch, a_row, a_column;
  long x_start, x_batch, x_row;
  long rows, width, items_each, items, unit_diagonal;
} Block;

#if PARTS == 2
INLINE Lanes times(Lanes x, REAL re, REAL im) {
  Lanes turned;
  turned.even = -x.odd;
  turned.odd = x.even;
  return re * x + im * turned;
}

INLINE Lanes subtract_product(Lanes sum, __global const REAL *a, Lanes x) {
  return sum - times(x, a[0], a[1]);
}

INLINE Lanes divide(Lanes x, __global const REAL *a) {
  REAL scale = fmax(fabs(a[0]), fabs(a[1])), re = a[0] / scale, im = a[1] / scale;
  REAL norm = re * re + im * im;
  return times(x, re / norm, -im / norm) / scale;
}
#else
INLINE Lanes subtract_product(Lanes sum, __global const REAL *a, Lanes x) { return sum - *a * x; }
INLINE Lanes divide(Lanes x, __global const REAL *a) { return x / *a; }
#endif

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(Lanes)))
void run(__global const REAL *a, __global REAL *x, const Block block) {
  long item = get_global_id(0);
  if (item >= block.items) return;
  long entry = item / block.items_each, first = item % block.items_each * LANES;
  int count = min(block.width - first, (long)LANES);
  a += block.a_start + entry * block.a_batch;
  x += block.x_start + entry * block.x_batch + first;

  Lanes solved[BLOCK];
  for (int i = 0; i < block.rows; i++, a += block.a_row, x += block.x_row) {
    REAL values[LANES];
    if (count < LANES)
      for (int l = 0; l < LANES; l++) values[l] = l < count ? x[l] : 0;
    Lanes sums[4] = {count < LANES ? VLOAD(0, values) : VLOAD(0, x), (Lanes)0, (Lanes)0, (Lanes)0};
    int j = 0;
    for (; j + 4 <= i; j += 4)
      UNROLL for (int s = 0; s < 4; s++)
        sums[s] = subtract_product(sums[s], a + (j + s) * block.a_column, solved[j + s]);
    for (; j < i; j++) sums[0] = subtract_product(sums[0], a + j * block.a_column, solved[j]);
    Lanes sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    solved[i] = sum = block.unit_diagonal ? sum : divide(sum, a + i * block.a_column);
    if (count == LANES) {
      VSTORE(sum, 0, x);
    } else {
      VSTORE(sum, 0, values);
      for (int l = 0; l < count; l++) x[l] = values[l];
    }
  }
}
