// Inverse trigonometric functions: a whole number of eighths of a turn, plus a small angle.

#if IS_CPU

INLINE T F(eighths_plus)(T eighths, T angle) {
  return fma(eighths, (T)(HALF_PI / 2), fma(eighths, (T)(HALF_PI_REST / 2), angle));
}

INLINE T F(atan2)(T y, T x) {
  // (atan(t) - t) / t^3, in t^2
#if BITS == 32
  const S terms[] = {-0.055816628f, 0.10422716f, -0.14227204f, 0.19998212f, -0.33333325f};
#else
  const S terms[] = {
      0.01115290809203789, -0.02895352123244222, 0.04283578705568158, -0.05157516225551092,
      0.058664967492252855, -0.06665052856793952, 0.07692198451257935, -0.09090904370311348,
      0.11111110990139533, -0.14285714284106285, 0.199999999999916, -0.33333333333333326};
#endif
  VECTOR(MASK) steep = fabs(y) > fabs(x), behind = BITS_OF(x) < 0;
  T small = steep ? fabs(x) : fabs(y), large = steep ? fabs(y) : fabs(x);
  T shrink = small > 1 ? (T)0.25f : (T)1;  // so that sums stay finite
  small *= shrink, large *= shrink;
  VECTOR(MASK) diagonal = (2 * small >= large) & (small > 0);
  T t = (diagonal ? small - large : small) / (diagonal ? small + large : large);
  t = small == large ? (T)0 : t;
  T z = t * t, angle = fma(t * z, F(polynomial)(z, TERMS(terms)), t);
  T eighths = diagonal ? (T)1 : steep ? (T)2 : (T)0;
  angle = F(eighths_plus)(behind ? 4 - eighths : eighths, steep ^ behind ? -angle : angle);
  return WITH_SIGN(angle, y);
}

INLINE T F(atan)(T x) { return F(atan2)(x, (T)1); }

// asin |x| up to 1/2, and acos |x| beyond.
INLINE T F(arc_reduced)(T x) {
  // (asin(t) - t) / t^3, in t^2
#if BITS == 32
  const S terms[] = {0.038085025f, 0.026554542f, 0.04500138f, 0.07498855f, 0.16666673f};
#else
  const S terms[] = {
      0.028757851367602328, -0.014851887071528912, 0.01740087944288715, 0.005457506718563782,
      0.0103228143502052, 0.011479177415181617, 0.013971212973553311, 0.017352392720869945,
      0.02237217294214989, 0.030381944138531247, 0.04464285714635543, 0.07499999999998433,
      0.16666666666666669};
#endif
  VECTOR(MASK) steep = fabs(x) > (S)0.5f;
  T z = steep ? fma(fabs(x), (T)-0.5f, (T)0.5f) : x * x, t = steep ? 2 * sqrt(z) : fabs(x);
  return fma(t * z, F(polynomial)(z, TERMS(terms)), t);
}

INLINE T F(asin)(T x) {
  T angle = F(arc_reduced)(x);
  return WITH_SIGN(fabs(x) > (S)0.5f ? F(eighths_plus)((T)2, -angle) : angle, x);
}

INLINE T F(acos)(T x) {
  T angle = WITH_SIGN(F(arc_reduced)(x), x);
  VECTOR(MASK) steep = fabs(x) > (S)0.5f;
  return F(eighths_plus)(steep ? (x < 0 ? (T)4 : (T)0) : (T)2, steep ? angle : -angle);
}

#else

INLINE T F(atan2)(T y, T x) { return atan2(y, x); }
INLINE T F(atan)(T x) { return atan(x); }
INLINE T F(asin)(T x) { return asin(x); }
INLINE T F(acos)(T x) { return acos(x); }

#endif
