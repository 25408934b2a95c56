// Cube roots and lengths.

INLINE T F(hypot)(T a, T b) {
  T x = fabs(a), y = fabs(b), large = x > y ? x : y, small = x > y ? y : x;
  const int shift = MAX_EXPONENT * 3 / 4;
  VECTOR(MASK) huge = large > TWO_TO(MAX_EXPONENT / 3), tiny = large < TWO_TO(-MAX_EXPONENT / 3);
  T before = huge ? (T)TWO_TO(-shift) : tiny ? (T)TWO_TO(shift) : (T)1;
  T after = huge ? (T)TWO_TO(shift) : tiny ? (T)TWO_TO(-shift) : (T)1;
  large *= before, small *= before;
  T length = sqrt(fma(large, large, small * small)) * after;
  return (x == (S)INFINITY) | (y == (S)INFINITY) ? (T)INFINITY : length;
}

#if IS_INTEL_CPU

INLINE T F(cbrt)(T x) { return cbrt(SIXTEEN(x)).FIRST_LANES; }

#elif IS_CPU

// Newton's method for m^(-1/3) needs no division. The last step uses an exact residual.
INLINE T F(cbrt)(T x) {
  // m^(-1/3), from 1/4 to 2
  const S terms[] = {-0.17539704f, 1.2057434f, -3.2851195f, 4.551661f, -3.5169091f, 2.2214768f};
  VECTOR(MASK) thirds, exponent = F(exponent)(x);
  F(nearest)(SMALL_TO_FLOAT(exponent), (S)1 / 3, &thirds);
  T m = fabs(F(mantissa)(x)) * F(two_to)(exponent - 3 * thirds);
  T inverse = F(polynomial)(m, TERMS(terms));
  UNROLL for (int step = 0; step < BY_PRECISION(2, 3); step++) {
    inverse = fma(fma(-m * inverse, inverse * inverse, (T)1), inverse * ((S)1 / 3), inverse);
  }
  T root = m * (inverse * inverse), square = root * root;
  T excess = fma(fma(root, root, -square), root, fma(square, root, -m));
  root = fma(excess, inverse * inverse * ((S)-1 / 3), root) * F(two_to)(thirds);
  return (x != 0) & IS_FINITE(x) ? WITH_SIGN(root, x) : x;
}

#else

INLINE T F(cbrt)(T x) { return cbrt(x); }

#endif
