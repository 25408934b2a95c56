// The logistic function, and the terms of entropies.

INLINE T F(expit)(T x) {
  T small = F(exp)(-fabs(x));
  return (x < 0 ? small : (T)1) / (1 + small);
}

INLINE T F(log_expit)(T x) { return -((x < 0 ? -x : (T)0) + F(log1p)(F(exp)(-fabs(x)))); }

// log(x / y), for x and y that are not negative, given x - y.
INLINE T F(log_ratio)(T x, T y, T difference) {
  T excess = fabs(difference) / fabs(x < y ? x : y);
  T result = WITH_SIGN(F(log1p)(excess), difference);
  if (ANY(excess > LARGEST)) result = excess > LARGEST ? F(log)(x) - F(log)(y) : result;
  return result;
}

INLINE T F(logit)(T p) { return (p < 0) | (p > 1) ? (T)NAN : F(log_ratio)(p, 1 - p, 2 * p - 1); }

INLINE T F(xlogy)(T x, T y) { return (x == 0) & (y == y) ? (T)0 : x * F(log)(y); }
INLINE T F(xlog1py)(T x, T y) { return (x == 0) & (y == y) ? (T)0 : x * F(log1p)(y); }
INLINE T F(entr)(T x) { return x < 0 ? (T)-INFINITY : x == 0 ? (T)0 : -x * F(log)(x); }

INLINE T F(rel_entr)(T x, T y) {
  T limit = (x != x) | (y != y) ? (T)NAN : (x == 0) & (y >= 0) ? (T)0 : (T)INFINITY;
  return (x > 0) & (y > 0) ? x * F(log_ratio)(x, y, x - y) : limit;
}
