// The incomplete gamma and beta functions, and the distributions that rest on them, in float64.

#define IS_POSITIVE(x) (((x) > 0) & ((x) <= LARGEST))

// P(a, z), or Q(a, z) if `upper`.
INLINE T F(gamma_tail)(T a, T z, bool upper) {
  VECTOR(long) flip = a - z < -1;
  Tail t;
  t.a = flip ? (T)INFINITY : a, t.b = flip ? a : (T)INFINITY;
  t.x = flip ? (T)1 : (T)0, t.y = 1 - t.x, t.bx = flip ? a : z, t.gap = flip ? z - a : a - z;
  t.deviance = F(deviance)(a, z, z - a);
  t.density = F(peak)(a, -t.deviance);
  VECTOR(long) usual = IS_POSITIVE(a) & IS_POSITIVE(z);
  T limit = (a >= 0) & (z >= 0) & (a != z) ? ((z > a) ^ -(long)upper ? (T)1 : (T)0) : (T)NAN;
  return usual ? F(tail)(t, usual, flip ^ -(long)upper, true) : limit;
}

// I_x(a, b), or 1 less that if `upper`. Of x and y = 1 - x, the smaller is taken as exact.
INLINE T F(beta_tail)(T a, T b, T x, T y, bool upper) {
  // The sum must be finite. At this size the function is a step, which shrinking does not move.
  T shrink = (a > 1e290) & (b > 1e290) ? (T)0.25 : (T)1;
  a *= shrink, b *= shrink;
  T total = a + b, total_rest = a > b ? a - total + b : b - total + a, near = x < y ? x : -y;
  T gap = fma(-total_rest, near, fma(-total, near, x < y ? a : -b));
  VECTOR(long) flip = gap < x - y;
  Tail t;
  t.a = flip ? b : a, t.b = flip ? a : b, t.x = flip ? y : x, t.y = flip ? x : y;
  t.bx = t.b * t.x, t.gap = flip ? -gap : gap;
  t.deviance = F(deviance)(t.a, total * t.x, -t.gap) + F(deviance)(t.b, total * t.y, t.gap);
  T exponent = F(stirling_rest)(total) - F(stirling_rest)(t.a) - t.deviance;
  t.density = sqrt(t.a / total) * F(peak)(t.b, exponent);

  VECTOR(long) usual = IS_POSITIVE(a) & IS_POSITIVE(b) & (x > 0) & (y > 0);
  VECTOR(long) valid = (a >= 0) & (b >= 0) & (x >= 0) & (y >= 0) & (IS_POSITIVE(a) | (a != b));
  VECTOR(long) is_one = (y == 0) | ((x > 0) & (a < b));
  T limit = valid ? (is_one ^ -(long)upper ? (T)1 : (T)0) : (T)NAN;
  return usual ? F(tail)(t, usual, flip ^ -(long)upper, false) : limit;
}

// The same at x = top / (top + bottom).
INLINE T F(beta_tail_at_odds)(T a, T b, T top, T bottom, bool upper) {
  T total = top + bottom;
  return F(beta_tail)(a, b, top > LARGEST ? (T)1 : top / total, bottom / total, upper);
}

INLINE T F(gammainc)(T a, T x) { return F(gamma_tail)(a, x, false); }
INLINE T F(gammaincc)(T a, T x) { return F(gamma_tail)(a, x, true); }
INLINE T F(chdtr)(T df, T x) { return F(gammainc)(0.5 * df, 0.5 * x); }
INLINE T F(chdtrc)(T df, T x) { return F(gammaincc)(0.5 * df, 0.5 * x); }
INLINE T F(betainc)(T a, T b, T x) { return F(beta_tail)(a, b, x, 1 - x, false); }
INLINE T F(betaincc)(T a, T b, T x) { return F(beta_tail)(a, b, x, 1 - x, true); }

// From 10^30 degrees of freedom on, this is the normal distribution to every digit.
INLINE T F(stdtr)(T df, T t) {
  df = df > 1e30 ? (T)1e30 : df;
  T tail = 0.5 * F(beta_tail_at_odds)((T)0.5, 0.5 * df, t * t, df, true);
  return df > 0 ? (t < 0 ? tail : 1 - tail) : (T)NAN;
}

INLINE T F(fisher_tail)(T top, T bottom, T x, bool upper) {
  T result = F(beta_tail_at_odds)(0.5 * top, 0.5 * bottom, top * x, bottom, upper);
  result = x > LARGEST ? (T)(S)!upper : IS_FINITE(top) & IS_FINITE(bottom) ? result : (T)NAN;
  return (top > 0) & (bottom > 0) & (x >= 0) ? result : (T)NAN;
}

INLINE T F(fdtr)(T top, T bottom, T x) { return F(fisher_tail)(top, bottom, x, false); }
INLINE T F(fdtrc)(T top, T bottom, T x) { return F(fisher_tail)(top, bottom, x, true); }
