// Random floats. Every operation here is correctly rounded and none is fused, so that all devices
// agree to the last bit, and so does clarray/_engine/random_ops.py on the host.

#include "math/philox.h"

INLINE T F(unfused_polynomial)(T x, const S *terms, int count) {
  T sum = (T)terms[0];
  UNROLL for (int i = 1; i < count; i++) sum = sum * x + terms[i];
  return sum;
}

// -log(u), where u = 2^n (1 + f) is the word over 2^64, and never zero.
INLINE T F(exponential_from)(u64 word) {
  VECTOR(MASK) bits = BITS_OF(CONVERT(S, AS(long, word >> 1 | 1)));
  VECTOR(MASK) n = (bits - BITS_OF((T)0.70710678f)) >> DIGITS;
  T f = AS(S, bits - (n << DIGITS)) - 1;
#if BITS == 32
  // (log(1 + f) - f) / f^2
  const S terms[] = {
      0.090042025f, -0.14257795f, 0.1480646f, -0.16575047f, 0.19973105f, -0.2500161f, 0.3333366f,
      -0.49999994f};
  T logarithm = f + f * f * F(unfused_polynomial)(f, TERMS(terms));
#else
  // (2 atanh(s) - 2 s) / s^3, in s^2
  const S terms[] = {
      0.14617093237558204, 0.15331664799306263, 0.1818289100504977, 0.2222221110612709,
      0.28571428626173057, 0.39999999999899005, 0.666666666666667};
  T s = f / (2 + f), z = s * s, logarithm = s * (2 + z * F(unfused_polynomial)(z, TERMS(terms)));
#endif
  return SMALL_TO_FLOAT(63 - n) * LN2 - logarithm;
}

// Box and Muller's method. The second word's top bit gives the sign, the next says which of the
// pair has the sine, and the rest are an angle of r quarter turns, with |r| <= 1 / 2.
INLINE T F(normal_from)(Block block, i64 is_second) {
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
  T r = CONVERT(S, AS(long, TWICE(block.second) << 2)) * TWO_TO(-64), z = r * r;
  T top = AS(S, CONVERT(UNSIGNED, TWICE(block.second) >> (64 - BITS)));
  T radius = FLIP_SIGN(F(sqrt)(2 * F(exponential_from)(TWICE(block.first))), top);
  T sine = radius * (r * F(unfused_polynomial)(z, TERMS(odd)));
  T cosine = radius * (1 + z * F(unfused_polynomial)(z, TERMS(even)));
  VECTOR(MASK) has_sine = AS(MASK, AS(UNSIGNED, SPREAD(top)) << 1) ^ CONVERT(MASK, is_second);
  return has_sine < 0 ? SPREAD(sine) : SPREAD(cosine);
}

INLINE T F(random_uniform)(i64 at, u64 start, u64 key) {
  u64 digits = random_words(at, start, key, 0) >> (63 - DIGITS);
  return CONVERT(S, CONVERT(MASK, digits)) * (EPSILON / 2);
}

INLINE T F(random_exponential)(i64 at, u64 start, u64 key) {
  return F(exponential_from)(random_words(at, start, key, 0));
}

INLINE T F(random_normal)(i64 at, u64 start, u64 key) {
  RETURN_FROM_BLOCKS(T, 0, F(normal_from)(block, is_second))
}
