// The gamma function, its logarithm, and the derivative of that.

#define HALF_LOG_TWO_PI LITERAL(0.918938533204672741780)

// sin(pi x), for |x| <= 1 / 2.
INLINE T F(sin_pi)(T x) {
  // sin(pi x) / x, in x^2
#if BITS == 32
  const S terms[] = {0.07765766f, -0.5982913f, 2.5500774f, -5.1677103f, 3.1415927f};
#else
  const S terms[] = {
      7.697847275590284e-07, -2.1903499125519212e-05, 0.00046629981702308817, -0.007370430506093225,
      0.08214588657312355, -0.599264529318946, 2.5501640398773007, -5.167712780049969,
      3.141592653589793};
#endif
  return x * F(polynomial)(x * x, TERMS(terms));
}

// log gamma(2 + t), for |t| <= 1 / 2.
INLINE T F(gammaln_near_two)(T t) {
  // log gamma(2 + t) / t
#if BITS == 32
  const S terms[] = {
      -0.00025386186f, 0.0005703469f, -0.0011858377f, 0.0028788268f, -0.007386178f, 0.020581631f,
      -0.06735228f, 0.32246703f, 0.42278433f};
#else
  const S terms[] = {
      2.7880013392491846e-07, -5.812501250599261e-07, 9.199898075671394e-07,
      -1.9741884532905586e-06, 4.3847319318293745e-06, -9.456338120610123e-06,
      2.0505584372896933e-05, -4.492371708374659e-05, 9.945767440096764e-05,
      -0.00022315497868931946, 0.0005096695153484373, -0.0011927539009204018, 0.002890510331036772,
      -0.007385551028937974, 0.020580808427780335, -0.0673523010531956, 0.32246703342411326,
      0.42278433509846713};
#endif
  return t * F(polynomial)(t, TERMS(terms));
}

// What Stirling's formula lacks of log gamma(x), for x >= 1. `change` becomes that at x + step less
// that at x, from divided differences, so that it stays accurate however small the step is.
INLINE T F(stirling_rest_and_change)(T x, T step, T *change) {
  // (x + 1) (log gamma(x) - (x - 1 / 2) log(x) + x - log(2 pi) / 2), in 1 / (x + 1) - 1 / 4
#if BITS == 32
  const S terms[] = {
      0.6097726f, 0.4909522f, 0.32237867f, 0.2734023f, 0.23866554f, 0.20665859f, 0.17593807f,
      0.14347516f, 0.1107117f};
#else
  const S terms[] = {
      12.663391329885679, 9.675068972583988, 3.44523483588613, 2.789404162967345,
      2.7991771182748857, 2.210763013198024, 1.7086275870943808, 1.3665458844921534,
      1.0977191037344705, 0.8831086429837064, 0.7156591166063072, 0.5826817232691518,
      0.4775522430268077, 0.39546374335773105, 0.3300080326241928, 0.27810423671201817,
      0.23849060576141046, 0.20657492080051162, 0.17593946469706256, 0.14347555083048294,
      0.11071170273999335};
#endif
  T here = 1 / (x + 1), there = 1 / (x + step + 1), sum = (T)terms[0], slope = (T)0;
  UNROLL for (int i = 1; i < (int)(sizeof(terms) / sizeof(S)); i++) {
    slope = fma(slope, there - (S)0.25f, sum);
    sum = fma(sum, here - (S)0.25f, (T)terms[i]);
  }
  *change = -step * here * there * fma(slope, there, sum);
  return here * sum;
}

INLINE T F(stirling_rest)(T x) {
  T unused;
  return F(stirling_rest_and_change)(x, (T)0, &unused);
}

// Small arguments step up to the neighbourhood of 2, and negative ones are reflected.
INLINE T F(gammaln)(T x) {
  VECTOR(MASK) reflected = x < (S)-0.5f;
  T z = reflected ? -x : x, whole = z < (S)0.5f ? (T)0 : z < (S)1.5f ? (T)1 : (T)2;
  VECTOR(MASK) is_far = z > (S)2.5f;
  T logarithm = F(log)(is_far | (whole == 1) ? z : whole == 0 ? fabs(fma(z, z, z)) : (T)1);
  T far = fma(z - (S)0.5f, logarithm - 1, F(stirling_rest)(z) + (HALF_LOG_TWO_PI - (S)0.5f));
  T result = is_far ? far : F(gammaln_near_two)(z - whole) - logarithm;
  if (ANY(reflected)) {
    T mirror = F(log)(2 * HALF_PI / fabs(x * F(sin_pi)(x - RINT(x))));
    result = reflected ? (x == RINT(x) ? (T)INFINITY : mirror - result) : result;
  }
  return IS_FINITE(x) ? result : x;
}

// Steps of one lead to the neighbourhood of 2, which keeps factorials exact while a float can
// hold them. The product is scaled down, so that it overflows only when its inverse vanishes.
INLINE T F(gamma)(T x) {
  const S limit = BY_PRECISION(48, 190), scale = TWO_TO(-MAX_EXPONENT / 2);
  T fraction = x - RINT(x), z = fabs(x) > limit ? WITH_SIGN((T)limit, x) : x;
  VECTOR(MASK) rises = RINT(z) < 2;
  T whole = RINT(z), step = rises ? (T)1 : (T)-1, factor = rises ? z : z - 1;
  T product = z < -1 ? (T)scale : (T)1, count = fabs(whole - 2);
  T near = F(exp)(F(gammaln_near_two)(z - whole));
  PLAIN_LOOP for (; ANY(count > 0); count -= 1, factor += step) {
    product = count > 0 ? product * factor : product;
  }
  T result = rises ? near / product * (z < -1 ? (T)scale : (T)1) : near * product;
  T vanished = RINT(FLOOR(x) * (S)0.5f) * 2 == FLOOR(x) ? (T)0 : (T)-0.0f;
  result = x < -limit ? vanished : result;
  return (x < 0) & ~(fabs(fraction) > 0) ? (T)NAN : result;
}

// Below 2 the positive zero is a factor, and negative arguments are reflected.
INLINE T F(psi)(T x) {
  // z psi(z) / (z - zero), in z - 3 / 2
#if BITS == 32
  const S near[] = {
      0.00032399356f, -0.0008416098f, 0.0021003876f, -0.0059121735f, 0.01793546f, -0.06281418f,
      0.31561473f, 1.4265838f};
#else
  const S near[] = {
      -8.415716878902074e-08, 2.0863912486498956e-07, -4.334780253134059e-07,
      1.0900237953547746e-06, -2.7791627524531757e-06, 7.000860338724493e-06,
      -1.7687149686131652e-05, 4.492496651485557e-05, -0.00011492420656051905,
      0.00029713871374457984, -0.0007808823631080217, 0.002105524543924437, -0.005921836374572503,
      0.017935099659936383, -0.06281369492027987, 0.315614744109642, 1.4265838140477494};
#endif
  // z^2 (log(z) - psi(z)) - z / 2, in 1 / z
#if BITS == 32
  const S far[] = {
      -0.0023962306f, 0.0045011668f, -3.7103564e-05f, -0.00833557f, 2.698188e-07f, 0.08333333f};
#else
  const S far[] = {
      -0.06639375497875664, 0.2917639490430534, -0.5685025151654035, 0.6300764623463578,
      -0.4096690847016553, 0.1227613300522741, 0.02682598636994756, -0.03545187234432761,
      0.003805901832479625, 0.006916459057894711, 7.922433034283937e-05, -0.004173312827072025,
      3.811415723063738e-07, 0.003968239695838938, 3.2230794938948747e-10, -0.008333333337149184,
      1.7831529007302748e-14, 0.08333333333333331};
#endif
  const S zero = LITERAL(1.46163214496836234126);
  const S zero_rest = BY_PRECISION(1.243815e-08f, 9.549995429965697e-17);
  VECTOR(MASK) reflected = x < 0;
  T size = fabs(x), z = size < 1 ? size + 1 : size, inverse = 1 / z;
  T below = (z - zero - zero_rest) * F(polynomial)(z - (S)1.5f, TERMS(near)) * inverse;
  T above = fma(-inverse, fma(inverse, F(polynomial)(inverse, TERMS(far)), (T)0.5f), F(log)(z));
  T result = z > 2 ? above : below;
  if (ANY(x < 1)) {
    T fraction = x - RINT(x);
    T cotangent = F(sin_pi)((S)0.5f - fabs(fraction)) / F(sin_pi)(fraction);
    T mirror = (size < 1 ? result : result + inverse) - 2 * HALF_PI * cotangent;
    result = reflected ? (fraction == 0 ? (T)NAN : mirror) : x < 1 ? result - 1 / x : result;
  }
  return result;
}
