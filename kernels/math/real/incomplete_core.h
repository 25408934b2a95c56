// The incomplete beta function I_x(a, b), in float64. The incomplete gamma functions are its limits
// as a or b grows, so one set of expansions serves both. Each lane takes one of:
//   a < 1                                a power series, which also gives 1 - I without cancelling
//   a and b large, x near the mean       an expansion about the normal distribution
//   anything else                        a continued fraction
// A lane stops when its own sum has converged, whatever its neighbours still need.

#define MAX_TERMS 1000  // only a guard: lanes converge far sooner

// A lower tail, with x on the side of (a + 1) / (a + b + 2) where the expansions converge.
typedef struct {
  T a, b, x, y;  // y = 1 - x
  T bx, gap;     // b x, and a y - b x, which stay finite when a or b does not
  T deviance;    // how far the logarithm of `density` is below its peak
  T density;     // x^a y^b / B(a, b)
} Tail;

// a log(a / p) + p - a, given also p - a. This never cancels much.
INLINE T F(deviance_nearby)(T a, T p, T excess) {
  // (atanh(v) - v) / v^3, in v^2
  const S terms[] = {
      0.07821056687403345, 0.037428719610706894, 0.05423343583100272, 0.05867041087435821,
      0.0666759707695605, 0.07692271603832289, 0.09090909960220453, 0.11111111098926833,
      0.14285714285801707, 0.19999999999999757, 0.3333333333333333};
  T v = 0.5 * excess / (0.5 * p + 0.5 * a), square = v * v;
  return v * fma(-2 * square * a, F(polynomial)(square, TERMS(terms)), excess);
}

INLINE T F(deviance)(T a, T p, T excess) {
  T ratio = p / a, far = fma(-a, F(log)(ratio > LARGEST ? (T)LARGEST : ratio), excess);
  return (ratio > 0.5) & (ratio < 2) ? F(deviance_nearby)(a, p, excess) : far;
}

// a^a e^(exponent - a) / gamma(a)
INLINE T F(peak)(T a, T exponent) {
  VECTOR(long) is_small = a < 1;
  T z = is_small ? a + 1 : a, factor = sqrt(z * (0.5 * M_1_PI));
  if (ANY(is_small)) {
    factor = is_small ? factor * (a / z) : factor;
    exponent = is_small ? exponent + fma(a, F(log)(a / z), (T)1) : exponent;
  }
  return factor * F(exp)(exponent - F(stirling_rest)(z));
}

// log(gamma(b + a) / gamma(b)) - a log(b + 1 + a), to a small error relative to a, for a < 1.
INLINE T F(gamma_growth)(T a, T b) {
  T z = b + 1, change;
  F(stirling_rest_and_change)(z, a, &change);
  return change - F(deviance_nearby)(z, z + a, a) - 0.5 * F(log1p)(a / z) - F(log1p)(a / b);
}

// I = e^lead (1 + a sum((1 - b)_n x^n / (n! (a + n)))), where e^lead = x^a / (a B(a, b)).
INLINE T F(tail_by_series)(Tail t, VECTOR(long) active, VECTOR(long) complement, bool is_gamma) {
  T lead = -F(gammaln_near_two)(t.a < 0.5 ? t.a : t.a - 1) + (t.a < 0.5 ? F(log1p)(t.a) : (T)0);
  if (is_gamma) {
    lead = fma(t.a, F(log)(t.bx), lead);
  } else {
    VECTOR(long) tiny = t.x < SMALLEST_NORMAL;
    T logarithm = F(log)((tiny ? t.x * 0x1p52 : t.x) * (t.b + 1 + t.a));
    lead += fma(t.a, tiny ? logarithm - 52 * LN2 : logarithm, F(gamma_growth)(t.a, t.b));
  }
  T term = (T)1, sum = (T)0;
  PLAIN_LOOP for (S n = 1; n < MAX_TERMS && ANY(active); n++) {
    term *= fma((T)n, t.x, -t.bx) * (1 / n);
    sum = active ? sum + term / (t.a + n) : sum;
    active &= fabs(term) > EPSILON / 4;
  }
  T power = F(exp)(lead), rest = power * t.a * sum;
  return complement ? -(F(expm1)(lead) + rest) : power + rest;
}

// In the variable k = sqrt(2 deviance), with the sign of x less its mean, the density is the normal
// one times 1 + f_1 k + f_2 k^2 + ... Each f_j is a polynomial in the skew s and r = 1 / (a + b).
INLINE T F(tail_near_mean)(Tail t) {
  const S terms[8][5] = {  // of s^j, s^(j - 2) r, ...
      {-1.0 / 3},
      {1.0 / 12, 1.0 / 4},
      {-2.0 / 135, -1.0 / 15},
      {1.0 / 864, 1.0 / 144, 1.0 / 96},
      {1.0 / 2835, 1.0 / 378, 1.0 / 210},
      {-139.0 / 777600, -139.0 / 86400, -41.0 / 9600, -1.0 / 384},
      {1.0 / 25515, 1.0 / 2430, 4.0 / 2835, 1.0 / 630},
      {-571.0 / 261273600, -571.0 / 21772800, -77.0 / 691200, -17.0 / 89600, -1.0 / 10240}};
  T spread = sqrt(1 / t.a + 1 / t.b), s = (1 / t.a - 1 / t.b) / spread, r = 1 / (t.a + t.b);
  T k = WITH_SIGN(sqrt(2 * t.deviance), -t.gap);
  T sum = (T)0, power = (T)1, moments[2] = {(T)0, (T)0};
  UNROLL for (int j = 1; j <= 8; j++, power *= k) {
    T f = (T)0, r_power = (T)1;
    UNROLL for (int i = 0; i <= j / 2; i++, r_power *= r) {
      f = fma(f, s * s, terms[j - 1][i] * r_power);
    }
    moments[j & 1] = fma(moments[j & 1], (T)(j - 1), power);
    sum = fma(j & 1 ? f * s : f, moments[j & 1], sum);
  }
  return fma(-t.density * spread, sum, F(ndtr)(k));
}

// The even part of the usual fraction, in DiDonato and Morris's form, summed by Steed's method.
INLINE T F(tail_by_fraction)(Tail t, VECTOR(long) active) {
  T unit = 1 / t.a, share = fma(t.bx, unit, t.x), scale = 1 / (1 + unit);
  T sum = (t.gap + 1) * scale, ratio = (T)0, change = (T)-1;
  PLAIN_LOOP for (S m = 1; m < MAX_TERMS && ANY(active); m++) {
    T even = m * fma((T)-m, t.x, t.bx) * scale, earlier = (m - 1) * unit;
    T above = even * scale * (1 + earlier) * fma(earlier, t.x, share);
    scale = 1 / fma((T)(2 * m + 1), unit, (T)1);
    T odd = fma((T)m, unit, (T)1) * fma((T)m, 1 + t.y, t.gap + 1) * scale;
    T carried = above * ratio;
    ratio = 1 / (fma(even, unit, m + odd) + carried);
    change *= -(m == 1 ? above : carried) * ratio;
    sum = active ? sum + change : sum;
    active &= fabs(change) > EPSILON / 4 * sum;
  }
  return t.density / sum;
}

// I or 1 - I, in the lanes that are `usual`.
INLINE T F(tail)(Tail t, VECTOR(long) usual, VECTOR(long) complement, bool is_gamma) {
  VECTOR(long) small = usual & (t.a < 1), others = usual & ~small & (t.density > 0);
  VECTOR(long) central = others & (1 / t.a + 1 / t.b < 1.0 / 2000) & (t.deviance < 8);
  T result = others ? F(tail_by_fraction)(t, others & ~central) : (T)0;
  if (ANY(central)) result = central ? F(tail_near_mean)(t) : result;
  result = complement ? 1 - result : result;
  if (ANY(small)) result = small ? F(tail_by_series)(t, small, complement, is_gamma) : result;
  return result < 0 ? (T)0 : result > 1 ? (T)1 : result;
}
