// Logarithms: x = 2^n (1 + f) with 1 + f between sqrt(1/2) and sqrt(2), and then
// log(1 + f) = 2 atanh(s) with s = f / (2 + f).

#if IS_CPU

// f and n, for a positive, finite x.
INLINE T F(log_reduced)(T x, VECTOR(MASK) *n) {
  VECTOR(MASK) tiny = x < SMALLEST_NORMAL;
  VECTOR(UNSIGNED) bits = AS(UNSIGNED, tiny ? x * TWO_TO(DIGITS) : x);
  VECTOR(MASK) shift = AS(MASK, bits - AS(UNSIGNED, (T)0.70710678f)) >> DIGITS;
  *n = tiny ? shift - DIGITS : shift;
  return AS(S, bits - (AS(UNSIGNED, shift) << DIGITS)) - 1;
}

// log(1 + f) - f
INLINE T F(log_curve)(T f) {
  // (2 atanh(s) - 2 s) / s^3, in s^2
#if BITS == 32
  const S terms[] = {0.29580045f, 0.39988777f, 0.66666687f};
#else
  const S terms[] = {
      0.14616576421689886, 0.15331711346668644, 0.18182889433757676, 0.22222211130560723,
      0.28571428626001427, 0.3999999999989945, 0.666666666666667};
#endif
  T s = f / (2 + f), z = s * s, half_square = (S)0.5f * f * f;
  return fma(s, fma(z, F(polynomial)(z, TERMS(terms)), half_square), -half_square);
}

// `usual` if x is positive and finite, and otherwise the logarithm of x.
INLINE T F(log_or_limit)(T x, T usual) {
  T limit = x == 0 ? (T)-INFINITY : x < 0 ? (T)NAN : x;
  return (x > 0) & (x < (S)INFINITY) ? usual : limit;
}

INLINE T F(log_joined)(T f, VECTOR(MASK) n) {
  T whole = SMALL_TO_FLOAT(n);
  return fma(whole, (T)LN2, f + fma(whole, (T)LN2_REST, F(log_curve)(f)));
}

INLINE T F(log)(T x) {
  VECTOR(MASK) n;
  T f = F(log_reduced)(x, &n);
  return F(log_or_limit)(x, F(log_joined)(f, n));
}

INLINE T F(log1p)(T x) {
  VECTOR(MASK) n;
  T sum = 1 + x, f = F(log_reduced)(sum, &n);
  f = fma(x - (sum - 1), F(two_to)(n > 2 * DIGITS ? (VECTOR(MASK))0 : -n), f);
  return x == 0 ? x : F(log_or_limit)(sum, F(log_joined)(f, n));
}

// The logarithm to a base in which those of 2 and of e are given, each as a sum of two words.
// Powers of the base give whole numbers.
INLINE T F(log_to_base)(T x, S of_2, S of_2_rest, S of_e, S of_e_rest) {
  VECTOR(MASK) n;
  T f = F(log_reduced)(x, &n), whole = SMALL_TO_FLOAT(n);
  T small = fma(F(log_curve)(f), (T)of_e, fma(f, (T)of_e_rest, whole * of_2_rest));
  return F(log_or_limit)(x, fma(whole, (T)of_2, fma(f, (T)of_e, small)));
}

INLINE T F(log2)(T x) {
  return F(log_to_base)(x, 1, 0, LOG2_E, BY_PRECISION(1.925963e-08f, 2.0355273740931033e-17));
}

INLINE T F(log10)(T x) {
  const S of_2_rest = BY_PRECISION(-1.4320989e-08f, -2.8037281277851704e-18);
  const S of_e_rest = BY_PRECISION(-1.010305e-08f, 1.098319650216765e-17);
  return F(log_to_base)(x, LITERAL(0.301029995663981195214), of_2_rest, LOG10_E, of_e_rest);
}

// Beyond this, asinh(x) and acosh(x) are log(2 x).
#define DISTANT TWO_TO(MAX_EXPONENT / 3)

INLINE T F(asinh)(T x) {
  T size = fabs(x), near = size + x * x / (1 + sqrt(fma(x, x, (T)1)));
  return WITH_SIGN(F(log1p)(size > DISTANT ? size : near) + (size > DISTANT ? (T)LN2 : (T)0), x);
}

INLINE T F(acosh)(T x) {
  T over = x < 1 ? (T)NAN : x - 1, near = over + sqrt(fma(over, over, 2 * over));
  return F(log1p)(x > DISTANT ? x : near) + (x > DISTANT ? (T)LN2 : (T)0);
}

INLINE T F(atanh)(T x) {
  return WITH_SIGN((S)0.5f * F(log1p)(2 * fabs(x) / (1 - fabs(x))), x);
}

#else

INLINE T F(log)(T x) { return log(x); }
INLINE T F(log1p)(T x) { return log1p(x); }
INLINE T F(log2)(T x) { return log2(x); }
INLINE T F(log10)(T x) { return log10(x); }
INLINE T F(asinh)(T x) { return asinh(x); }
INLINE T F(acosh)(T x) { return acosh(x); }
INLINE T F(atanh)(T x) { return atanh(x); }

#endif
