// Complex logarithms.

// log |a + (extra, 0)|, for an `extra` below the last place of a.re. The squared length is kept in
// two words, because its logarithm cancels near the unit circle.
INLINE R F(log_length)(T a, R extra) {
  R x = fabs(a.re), y = fabs(a.im), large = x > y ? x : y, small = x > y ? y : x;
  const int shift = MAX_EXPONENT * 3 / 4;
  VECTOR(MASK) huge = large > TWO_TO(MAX_EXPONENT / 3), tiny = large < TWO_TO(-MAX_EXPONENT / 3);
  R factor = huge ? (R)TWO_TO(-shift) : tiny ? (R)TWO_TO(shift) : (R)1;
  large *= factor, small *= factor;
  R p = large * large, q = small * small, sum = p + q;
  R lost = (p - sum + q) + (fma(large, large, -p) + fma(small, small, -q));
  lost += huge | tiny ? (R)0 : (2 * a.re + extra) * extra;
  R result = (S)0.5f * (PART(log)(sum) + (sum == 0 ? (R)0 : lost / sum));
  result += (huge ? (R)shift : tiny ? (R)-shift : (R)0) * LN2;
  return (x == (S)INFINITY) | (y == (S)INFINITY) ? (R)INFINITY : result;
}

INLINE T F(log)(T a) { return F(make)(F(log_length)(a, (R)0), PART(atan2)(a.im, a.re)); }

INLINE T F(log1p)(T a) {
  R re = a.re + 1;
  return F(make)(F(log_length)(F(make)(re, a.im), a.re - (re - 1)), PART(atan2)(a.im, re));
}
