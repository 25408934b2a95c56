// Inverse trigonometric and hyperbolic functions, after Kahan's "Branch cuts for complex
// elementary functions". The sign of a zero chooses the side of a cut.

// Beyond this, 1 is lost beside a part, and products of parts may overflow.
INLINE VECTOR(MASK) F(is_distant)(T a) {
  return (fabs(a.re) > 1 / EPSILON) | (fabs(a.im) > 1 / EPSILON);
}

// asin(a), or acos(a) if `cosine`.
INLINE T F(arc)(T a, bool cosine) {
  T p = F(sqrt)(F(make)(1 - a.re, -a.im)), q = F(sqrt)(F(make)(1 + a.re, a.im));
  VECTOR(MASK) distant = F(is_distant)(a);
  R height = PART(asinh)(p.re * q.im - p.im * q.re);
  height = WITH_SIGN(distant ? F(log_length)(a, (R)0) + LN2 : height, a.im);
  if (cosine) {
    R angle = PART(atan2)(distant ? fabs(a.im) : p.re, distant ? a.re : q.re);
    return F(make)(a.re == 0 ? (R)HALF_PI : distant ? angle : 2 * angle, -height);
  }
  R angle = PART(atan2)(a.re, distant ? fabs(a.im) : p.re * q.re - p.im * q.im);
  return F(make)(a.re == 0 ? a.re : angle, height);
}

INLINE T F(asin)(T a) { return F(arc)(a, false); }
INLINE T F(acos)(T a) { return F(arc)(a, true); }
INLINE T F(asinh)(T a) { return F(swap)(F(asin)(F(swap)(a))); }

INLINE T F(acosh)(T a) {
  T z = F(acos)(a);
  return F(make)(fabs(z.im), a.im == a.im ? WITH_SIGN(z.re, a.im) : z.re);
}

INLINE T F(atanh)(T a) {
  R x = fabs(a.re), y = fabs(a.im);
  R re = (S)0.25f * PART(log1p)(4 * x / ((1 - x) * (1 - x) + y * y));
  R im = (S)0.5f * PART(atan2)(2 * y, (1 - x) * (1 + x) - y * y);
  re = (x == 1) & (y < EPSILON) ? (S)0.5f * (LN2 - PART(log)(y)) : re;
  VECTOR(MASK) distant = F(is_distant)(a), endless = IS_INFINITE(x) | IS_INFINITE(y);
  R half_length = PART(hypot)(x * (S)0.5f, y * (S)0.5f);
  re = endless | (x == 0) ? (R)0 : distant ? x * (S)0.25f / half_length / half_length : re;
  im = distant & (y == y) & ((x == x) | endless) ? (R)HALF_PI : im;
  return F(make)(WITH_SIGN(re, a.re), WITH_SIGN(im, a.im));
}

INLINE T F(atan)(T a) { return F(swap)(F(atanh)(F(swap)(a))); }
