// Exponentials: x = n ln 2 + r with |r| <= ln(2) / 2, so that e^x = 2^n e^r.

#if IS_CPU

#define OVERFLOWS ((MAX_EXPONENT + (S)2.25f) * LN2)
#define VANISHES (-(MAX_EXPONENT + DIGITS + (S)0.25f) * LN2)

// (e^r - 1 - r) / r^2
INLINE T F(exp_curve)(T r) {
#if BITS == 32
  const S terms[] = {0.00019891777f, 0.0013933687f, 0.00833331f, 0.041666463f, 0.16666667f, 0.5f};
#else
  const S terms[] = {
      2.091560293746624e-09, 2.5105260854637026e-08, 2.755727117457349e-07, 2.7557255294799347e-06,
      2.4801587327845218e-05, 0.00019841269874903766, 0.001388888888888289, 0.008333333333326112,
      0.04166666666666667, 0.1666666666666667, 0.5};
#endif
  return F(polynomial)(r, TERMS(terms));
}

// e^r - 1 and n, for an x that does not exceed OVERFLOWS.
INLINE T F(exp_reduced)(T x, VECTOR(MASK) *n) {
  T whole = F(nearest)(x, LOG2_E, n);
  T r = fma(whole, (T)-LN2_REST, fma(whole, (T)-LN2, x));
  return fma(r * r, F(exp_curve)(r), r);
}

// Lanes that vanish compute with zero, because some processors take long to underflow.
INLINE T F(exp)(T x) {
  VECTOR(MASK) n, gone = x < VANISHES;
  T grown = F(exp_reduced)(gone ? (T)0 : x > OVERFLOWS ? (T)OVERFLOWS : x, &n);
  return gone ? (T)0 : F(shifted)(1 + grown, n);
}

INLINE T F(exp2)(T x) {
  VECTOR(MASK) n, gone = x < VANISHES * LOG2_E;
  x = gone ? (T)0 : x > MAX_EXPONENT + 2 ? (T)(MAX_EXPONENT + 2) : x;
  T r = (x - F(nearest)(x, 1, &n)) * LN2;
  return gone ? (T)0 : F(shifted)(1 + fma(r * r, F(exp_curve)(r), r), n);
}

// e^(x + rest), so nearly rounded once that a result which a float can hold is exact.
INLINE T F(exp_of_pair)(T x, T rest) {
  VECTOR(MASK) n, gone = x < VANISHES, beyond = x > OVERFLOWS;
  x = gone ? (T)0 : beyond ? (T)OVERFLOWS : x;
  T whole = F(nearest)(x, LOG2_E, &n), r = fma(whole, (T)-LN2, x);
  rest = fma(whole, (T)-LN2_REST, gone | beyond ? (T)0 : rest);
  T line = 1 + r, curve = fma(r * r, F(exp_curve)(r), 1 - line + r);
  return gone ? (T)0 : F(shifted)(line + fma(rest, line + curve, curve), n);
}

// (e^x - 1) / 2, which overflows when sinh and cosh do.
INLINE T F(half_expm1)(T x) {
  VECTOR(MASK) n;
  T grown = F(exp_reduced)(x < -DIGITS ? (T)-DIGITS : x > OVERFLOWS ? (T)OVERFLOWS : x, &n);
  T quarter = F(two_to)(n - 2);
  return 2 * fma(quarter, grown, quarter - (S)0.25f);
}

INLINE T F(expm1)(T x) { return fabs(x) < EPSILON / 2 ? x : 2 * F(half_expm1)(x); }

INLINE T F(sinh)(T x) {
  T h = F(half_expm1)(fabs(x));
  T size = fabs(x) > DIGITS ? h : h + h / fma(h, (T)2, (T)1);
  return fabs(x) < EPSILON ? x : WITH_SIGN(size, x);
}

INLINE T F(cosh)(T x) {
  T h = F(half_expm1)(fabs(x)) + (S)0.5f;
  return h + (S)0.25f / h;
}

INLINE T F(tanh)(T x) {
  T h = F(half_expm1)(fabs(x) > DIGITS ? (T)(2 * DIGITS) : 2 * fabs(x));
  return fabs(x) < EPSILON ? x : WITH_SIGN(h / (h + 1), x);
}

#else

INLINE T F(exp)(T x) { return exp(x); }
INLINE T F(exp2)(T x) { return exp2(x); }
INLINE T F(expm1)(T x) { return expm1(x); }
INLINE T F(sinh)(T x) { return sinh(x); }
INLINE T F(cosh)(T x) { return cosh(x); }
INLINE T F(tanh)(T x) { return tanh(x); }

#endif
