// The product of each matrix's signed pivots, or its sign and logarithm. The product's exponent is
// kept apart, so that only the result itself can overflow.

#include "linalg/number.h"

typedef struct {
  long n, count, takes_logarithm;
} Job;

INLINE Number without_exponent(Number x, int *total) {
  REAL size = fmax(fabs(real(x)), fabs(imag(x)));
  int exponent = isfinite(size) && size > 0 ? ilogb(size) : 0;
  *total += exponent;
  return scaled(x, -exponent);
}

KERNEL run(global const Number *pivots, global Number *result, global REAL *logarithm,
           const Job job) {
  long entry = get_global_id(0);
  if (entry >= job.count) return;
  Number product = ONE;
  int exponent = 0;
  bool is_singular = false;
  for (int j = 0; j < job.n; j++) {
    Number pivot = pivots[entry * job.n + j];
    is_singular |= is_zero(pivot);
    product = times(product, without_exponent(pivot, &exponent));
    if (j % 16 == 15) product = without_exponent(product, &exponent);
  }
  if (is_singular) product = ZERO;
  if (!job.takes_logarithm) {
    result[entry] = scaled(product, exponent);
    return;
  }
  result[entry] = is_singular ? ZERO : phase(product);
  product = without_exponent(product, &exponent);
  int near_one = abs(exponent) < 64 ? exponent : 0;  // where the two terms could cancel
  REAL rest = (exponent - near_one) * log((REAL)2);
  logarithm[entry] = log(magnitude(scaled(product, near_one))) + rest;
}
