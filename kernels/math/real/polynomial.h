// CPUs get the elementary functions from this folder, and other devices from their driver. CPU
// drivers' own are slow, or give a lane a value that depends on its neighbours or on the width.
//
// Coefficients are Chebyshev fits of the function named beside them, highest power first.

// A CPU waits for each step of Horner's rule, so there the high powers of a long polynomial take
// two chains side by side. The last steps, which set the error, are the same.
INLINE T F(polynomial)(T x, const S *terms, int count) {
  int shared = IS_CPU && count >= 7 ? (count - 2) & ~1 : 1;
  T sum = (T)terms[0];
  if (shared > 1) {
    T square = x * x, other = (T)terms[1];
    UNROLL for (int i = 2; i < shared; i += 2) {
      sum = fma(sum, square, (T)terms[i]), other = fma(other, square, (T)terms[i + 1]);
    }
    sum = fma(sum, x, other);
  }
  UNROLL for (int i = shared; i < count; i++) sum = fma(sum, x, (T)terms[i]);
  return sum;
}

// 2^n, for n within the range of normal numbers.
INLINE T F(two_to)(VECTOR(MASK) n) { return AS(S, AS(UNSIGNED, n + MAX_EXPONENT) << DIGITS); }

// x * 2^n, for x near 1 and twice that range of n. Only the last multiplication can round.
INLINE T F(shifted)(T x, VECTOR(MASK) n) { return x * F(two_to)(n >> 1) * F(two_to)(n - (n >> 1)); }

// The whole number nearest to x * factor, as a float and as an integer.
INLINE T F(nearest)(T x, S factor, VECTOR(MASK) *whole) {
  T sum = fma(x, (T)factor, (T)ROUNDER);
  *whole = AS(MASK, AS(UNSIGNED, sum) - AS(UNSIGNED, (T)ROUNDER));
  return sum - ROUNDER;
}
