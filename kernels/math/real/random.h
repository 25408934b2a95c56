// Random floats. Every operation here is correctly rounded, so that all devices agree to the last
// bit, and so does clarray/_engine/random_ops.py on the host.

#include "math/philox.h"

// The host can imitate a fused operation only in float32.
INLINE T F(multiply_add)(T x, T y, T z) { return BY_PRECISION(fma(x, y, z), x * y + z); }

INLINE T F(plain_horner)(T x, const S *terms, int count) {
  T sum = (T)terms[0];
  UNROLL for (int i = 1; i < count; i++) sum = F(multiply_add)(sum, x, (T)terms[i]);
  return sum;
}

// -log(u), where u = 2^n (1 + f) is the word over 2^BITS, and never zero.
INLINE T F(exponential_from)(VECTOR(UNSIGNED) word) {
  VECTOR(MASK) bits = BITS_OF(CONVERT(S, word | 1));
  VECTOR(MASK) n = (bits - BITS_OF((T)0.70710678f)) >> DIGITS;
  T f = AS(S, bits - (n << DIGITS)) - 1;
#if BITS == 32
  // (log(1 + f) - f) / f^2
  const S terms[] = {
      0.090042025f, -0.14257795f, 0.1480646f, -0.16575047f, 0.19973105f, -0.2500161f, 0.3333366f,
      -0.49999994f};
  T logarithm = fma(f * f, F(plain_horner)(f, TERMS(terms)), f);
#else
  // (2 atanh(s) - 2 s) / s^3, in s^2
  const S terms[] = {
      0.14617093237558204, 0.15331664799306263, 0.1818289100504977, 0.2222221110612709,
      0.28571428626173057, 0.39999999999899005, 0.666666666666667};
  T s = f / (2 + f), z = s * s, logarithm = s * (2 + z * F(plain_horner)(z, TERMS(terms)));
#endif
  return F(multiply_add)(SMALL_TO_FLOAT(BITS - n), (T)LN2, -logarithm);
}

// Box and Muller's method. The second word's top bit gives the sign, the next says which of the
// pair has the sine, and the rest are an angle of r quarter turns, with |r| <= 1 / 2.
INLINE T F(normal_from)(VECTOR(UNSIGNED) first, VECTOR(UNSIGNED) second, i64 is_second) {
  // sin(pi r / 2) / r, in r^2
#if BITS == 32
  const S odd[] = {-0.004602163f, 0.07968022f, -0.6459635f, 1.5707964f};
#else
  const S odd[] = {
      5.633936132273839e-08, -3.5986433706134926e-06, 0.00016044115074714992, -0.004681754132341619,
      0.07969262624604304, -0.6459640975062443, 1.5707963267948966};
#endif
  // (cos(pi r / 2) - 1) / r^2, in r^2
#if BITS == 32
  const S even[] = {0.0009067417f, -0.020861529f, 0.2536694f, -1.2337005f};
#else
  const S even[] = {
      -6.329398398038358e-09, 4.71067842090378e-07, -2.520203902846228e-05, 0.0009192602745469008,
      -0.020863480763340776, 0.2536695079010478, -1.2337005501361697};
#endif
  T r = CONVERT(S, AS(MASK, second << 2)) * TWO_TO(-BITS), z = r * r;
  T radius = FLIP_SIGN(F(sqrt)(2 * F(exponential_from)(first)), AS(S, second));
  T sine = radius * (r * F(plain_horner)(z, TERMS(odd)));
  T cosine = radius * F(multiply_add)(z, F(plain_horner)(z, TERMS(even)), (T)1);
  VECTOR(MASK) is_swapped = AS(MASK, second << 1) < 0;
  T earlier = is_swapped ? sine : cosine, later = is_swapped ? cosine : sine;
  return CONVERT(MASK, is_second) ? SPREAD(later) : SPREAD(earlier);
}

INLINE T F(random_uniform)(i64 at, u64 start, u64 key) {
  VECTOR(UNSIGNED) digits = F(random_words)(at, start, key, 0) >> (BITS - 1 - DIGITS);
  return CONVERT(S, AS(MASK, digits)) * (EPSILON / 2);
}

INLINE T F(random_exponential)(i64 at, u64 start, u64 key) {
  return F(exponential_from)(F(random_words)(at, start, key, 0));
}

INLINE T F(random_normal)(i64 at, u64 start, u64 key) {
  RETURN_FROM_PAIRS(T, 0, F(normal_from)(first, second, is_second))
}
