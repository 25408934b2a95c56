// Sines and cosines: x = n pi / 2 + r, with |r| about pi / 4 at most.

#if IS_CPU

// Three words of pi / 2 serve up to here. Beyond, the driver's scalar functions take over.
#define REDUCIBLE BY_PRECISION(0x1p20f, 0x1p45)

// The sine of x plus `quarters` quarter turns.
INLINE T F(sine_after)(T x, int quarters) {
  // (sin(r) - r) / r^3 and (cos(r) - 1) / r^2, in r^2
#if BITS == 32
  const S odd[] = {2.7208746e-06f, -0.00019839748f, 0.008333331f, -0.16666667f};
  const S even[] = {2.4418585e-05f, -0.0013887218f, 0.04166664f, -0.5f};
#else
  const S odd[] = {
      -7.578581784458326e-13, 1.6058384672308113e-10, -2.505210524156771e-08, 2.755731921628629e-06,
      -0.0001984126984126086, 0.00833333333333333, -0.16666666666666666};
  const S even[] = {
      -1.1354215871544777e-11, 2.087563716826275e-09, -2.755731388345325e-07, 2.480158728850849e-05,
      -0.0013888888888873635, 0.0416666666666666, -0.5};
#endif
  VECTOR(MASK) n;
  T whole = F(nearest)(x, 1 / HALF_PI, &n);
  T r = fma(whole, (T)-HALF_PI_REST, fma(whole, (T)-HALF_PI, x));
  r = fma(whole, (T)BY_PRECISION(1.7151245e-15f, 1.4973849048591698e-33), r);
  T z = r * r, sine = fma(r * z, F(polynomial)(z, TERMS(odd)), r);
  T cosine = fma(z, F(polynomial)(z, TERMS(even)), (T)1);
  VECTOR(UNSIGNED) turn = AS(UNSIGNED, n) + (UNSIGNED)quarters;
  return FLIP_SIGN((turn & 1) != 0 ? cosine : sine, AS(S, turn << (BITS - 2)));
}

// Kept out of line, because it is large and seldom runs.
__attribute__((noinline)) void F(sines_far_out)(S *values, const S *x, int quarters) {
  for (int lane = 0; lane < W; lane++) {
    if (fabs(x[lane]) > REDUCIBLE) values[lane] = quarters ? cos(x[lane]) : sin(x[lane]);
  }
}

INLINE T F(sine_anywhere)(T x, int quarters) {
  T result = F(sine_after)(x, quarters);
  if (ANY(fabs(x) > REDUCIBLE)) {
    T values = result, angles = x;
    F(sines_far_out)((S *)&values, (const S *)&angles, quarters);
    result = values;
  }
  return result;
}

INLINE T F(sin)(T x) { return x == 0 ? x : F(sine_anywhere)(x, 0); }
INLINE T F(cos)(T x) { return F(sine_anywhere)(x, 1); }
INLINE T F(tan)(T x) { return F(sin)(x) / F(cos)(x); }

#else

INLINE T F(sin)(T x) { return sin(x); }
INLINE T F(cos)(T x) { return cos(x); }
INLINE T F(tan)(T x) { return tan(x); }

#endif
