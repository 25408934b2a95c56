// The error function and the normal distribution. Their tails are e^(-x^2) times erfcx(x).

#define ROOT_HALF LITERAL(0.707106781186547524401)

// erf(x), for |x| <= 1.
INLINE T F(erf_near_zero)(T x) {
  // erf(x) / x - 1, in x^2
#if BITS == 32
  const S terms[] = {
      -0.0005654106f, 0.0049232775f, -0.026716385f, 0.112803645f, -0.3761235f, 0.12837912f};
#else
  const S terms[] = {
      -7.798543850549947e-10, 1.3721520406351094e-08, -1.6208829856810202e-07,
      1.6447471190594618e-06, -1.4924740785377576e-05, 0.00012055295112667001,
      -0.0008548325982543225, 0.005223977607269946, -0.026866170643256995, 0.1128379167094513,
      -0.37612638903183543, 0.12837916709551256};
#endif
  return fma(x, F(polynomial)(x * x, TERMS(terms)), x);
}

// erfcx(x), for x >= 0.
INLINE T F(erfcx_of_size)(T x) {
  // (x + 3) erfcx(x), in x / (x + 3) - 1 / 2
#if BITS == 32
  const S terms[] = {
      0.069457546f, -0.10799599f, -0.13000976f, 0.38059145f, -0.07887175f, -0.8576551f, 1.9125168f,
      -2.4837737f, 2.3609118f, -1.7667885f, 1.0740069f};
#else
  const S terms[] = {
      0.006803737633831774, 2.917114202560255e-05, -0.018232166095857025, -0.0037414929020776195,
      0.02683432964987064, 0.01309616941584154, -0.030651669556940667, -0.0269802065750367,
      0.03272923592429068, 0.04534679784751795, -0.03890403963784049, -0.07156355982503125,
      0.062255209647568505, 0.110143253412289, -0.14171024077933617, -0.140367294143615,
      0.3883599354954417, -0.07759466379708707, -0.8584715079696453, 1.912444180591983,
      -2.4837380952046657, 2.3609134284164317, -1.7667889063397668, 1.0740069070883398};
#endif
  T inverse = 1 / (x + 3), t = x > LARGEST ? (T)0.5f : fma(x, inverse, (T)-0.5f);
  return inverse * F(polynomial)(t, TERMS(terms));
}

// e^(factor x^2), for a factor that is a power of two. The square is held in two words.
INLINE T F(gaussian)(T x, S factor) {
  x = fabs(x) > 64 ? (T)64 : x;
  T square = x * x;
  return F(exp)(square * factor) * fma(fma(x, x, -square), (T)factor, (T)1);
}

INLINE T F(erf)(T x) {
  T size = fabs(x) > 6 ? (T)6 : fabs(x), result = F(erf_near_zero)(x);
  if (ANY(size > 1)) {
    T far = fma(-F(exp)(-size * size), F(erfcx_of_size)(size), (T)1);
    result = size > 1 ? WITH_SIGN(far, x) : result;
  }
  return result;
}

// erfc(x) times a power of two, given e^(-x^2).
INLINE T F(erfc_times)(T x, T bell, S scale) {
  T tail = scale * F(erfcx_of_size)(fabs(x)) * bell;
  return fabs(x) < (S)0.5f ? scale * (1 - F(erf_near_zero)(x)) : x < 0 ? 2 * scale - tail : tail;
}

INLINE T F(erfc)(T x) { return F(erfc_times)(x, F(gaussian)(x, -1), 1); }
INLINE T F(ndtr)(T x) { return F(erfc_times)(x * -ROOT_HALF, F(gaussian)(x, -0.5f), 0.5f); }

INLINE T F(erfcx)(T x) {
  T result = x == 0 ? (T)1 : F(erfcx_of_size)(fabs(x));
  if (ANY(x < 0)) result = x < 0 ? 2 * F(gaussian)(x, 1) - result : result;
  return result;
}

INLINE T F(log_ndtr)(T x) {
  T scaled = (S)0.5f * F(erfcx_of_size)(fabs(x) * ROOT_HALF);
  T left = fma((S)-0.5f * x, x, F(log)(scaled));
  return x < 0 ? left : F(log1p)(-scaled * F(gaussian)(x, -0.5f));
}
