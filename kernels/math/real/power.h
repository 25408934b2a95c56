// Real powers. An error in log(x) grows with the size of y log(x), so that is held in two words.

typedef struct {
  T value, rest;
} JOIN(T, _pair);
#define PAIR JOIN(T, _pair)

INLINE PAIR F(pair)(T value, T rest) {
  PAIR pair = {value, rest};
  return pair;
}

// The exact sum, if `small` is no larger than `large`, or `large` is zero.
INLINE PAIR F(pair_sum)(T large, T small) {
  T sum = large + small;
  return F(pair)(sum, large - sum + small);
}

INLINE PAIR F(pair_product)(PAIR a, PAIR b) {
  T product = a.value * b.value;
  T rest = fma(a.value, b.value, -product);
  return F(pair)(product, fma(a.value, b.rest, fma(a.rest, b.value, rest)));
}

// x^n by squaring, for a whole n other than zero that is the same in every lane.
INLINE T F(whole_power)(T x, T n) {
  PAIR base = F(pair)(x, (T)0);
  if (n.s0 < 0) {
    T inverse = F(divide)((T)1, x);
    base = F(pair)(inverse, fma(-inverse, x, (T)1) * inverse);
  }
  int bits = (int)fabs(n.s0);
  PAIR result = base;
  for (int bit = 30 - clz(bits); bit >= 0; bit--) {
    result = F(pair_product)(result, result);
    if (bits >> bit & 1) result = F(pair_product)(result, base);
  }
  return fabs(result.rest) < fabs(result.value) ? result.value + result.rest : result.value;
}

#if IS_INTEL_CPU && BITS == 32  // its double misses some exact powers

INLINE T F(any_power)(T x, T y) { return pow(SIXTEEN(x), SIXTEEN(y)).FIRST_LANES; }

#elif IS_CPU

// log(x) = n ln 2 + 2 s + 2 s^3 / 3 + ..., as in logarithm.h.
INLINE PAIR F(log_pair)(T x) {
  // (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, in s^2
#if BITS == 32
  const S terms[] = {0.19120449f, 0.22204763f, 0.2857153f, 0.4f};
#else
  const S terms[] = {
      0.11723170160841832, 0.11706237148811655, 0.13334804663624544, 0.1538459496307413,
      0.181818183353876, 0.22222222221655907, 0.28571428571429364, 0.4};
#endif
  VECTOR(MASK) n;
  T f = F(log_reduced)(x, &n), whole = SMALL_TO_FLOAT(n);
  PAIR below = F(pair_sum)((T)2, f);
  T inverse = 1 / below.value, s = f * inverse, z = s * s;
  T s_rest = fma(-s, below.rest, fma(-s, below.value, f)) * inverse;
  T cube = z * s, cube_rest = fma(fma(s, s, -z), s, fma(z, s, -cube));
  PAIR two_thirds = F(pair)((T)((S)2 / 3), (T)BY_PRECISION(-1.9868216e-08f, 3.700743415417188e-17));
  PAIR second = F(pair_product)(F(pair)(cube, cube_rest), two_thirds);
  T twos = whole * LN2, twos_rest = fma(whole, (T)LN2_REST, fma(whole, (T)LN2, -twos));
  PAIR one = F(pair_sum)(twos, 2 * s), two = F(pair_sum)(one.value, second.value);
  T rest = fma(2 * s_rest, fma(z, 1 + z, (T)1), one.rest + two.rest + second.rest + twos_rest);
  return F(pair_sum)(two.value, fma(cube * z, F(polynomial)(z, TERMS(terms)), rest));
}

INLINE T F(any_power)(T x, T y) {
  T size = fabs(x);
  PAIR logarithm = F(log_pair)(size);
  T leading = F(log_or_limit)(size, logarithm.value), product = y * leading;
  T result = F(exp_of_pair)(product, fma(y, logarithm.rest, fma(y, leading, -product)));
  VECTOR(MASK) whole = RINT(y) == y, odd = whole & (RINT(y * (S)0.5f) != y * (S)0.5f);
  result = odd ? FLIP_SIGN(result, x) : (x < 0) & (x > (S)-INFINITY) & ~whole ? (T)NAN : result;
  return (y == 0) | (x == 1) | ((x == -1) & IS_INFINITE(y)) ? (T)1 : result;
}

#else

INLINE T F(any_power)(T x, T y) { return pow(x, y); }

#endif

// Exponents in an array are often 2, 3 or 4, as in statistical moments.
INLINE T F(power)(T x, T y) {
  VECTOR(MASK) is_small = (y == 2) | (y == 3) | (y == 4);
  T result = x * x;
  if (ANY(y == 3)) result = y == 3 ? F(whole_power)(x, (T)3) : result;
  if (ANY(y == 4)) result = y == 4 ? F(whole_power)(x, (T)4) : result;
  if (ANY(~is_small)) result = is_small ? result : F(any_power)(x, y);
  return result;
}
