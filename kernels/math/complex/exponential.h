// The complex exponential, and the functions made of it. Special values follow Annex G of C99.

#define NEAR_OVERFLOW BY_PRECISION(88, 709)
#define EXP_NEAR_OVERFLOW BY_PRECISION(1.6516362549940018555e38f, 8.2184074615549721892e307)

// `a` times e^x, where e^x alone may overflow.
INLINE T F(times_exp)(T a, R x) {
  UNROLL for (int step = 0; step < 2; step++) {
    a = F(scale)(a, x > NEAR_OVERFLOW ? (R)EXP_NEAR_OVERFLOW : (R)1);
    x = x > NEAR_OVERFLOW ? x - NEAR_OVERFLOW : x;
  }
  return F(scale)(a, PART(exp)(x));
}

// The point at an angle on the unit circle.
INLINE T F(turn)(R angle) { return F(make)(PART(cos)(angle), PART(sin)(angle)); }

INLINE T F(exp)(T a) {
  T z = F(times_exp)(F(turn)(a.im), a.re);
  VECTOR(MASK) aimless = IS_INFINITE(a.re) & ~IS_FINITE(a.im);
  z.re = aimless ? (a.re > 0 ? a.re : (R)0) : z.re;
  z.im = a.im == 0 ? a.im : aimless & (a.re < 0) ? WITH_SIGN((R)0, a.im) : z.im;
  return z;
}

INLINE T F(exp2)(T a) { return F(exp)(F(scale)(a, (R)LN2)); }

INLINE T F(expm1)(T a) {
  T z = F(exp)(a);
  R grown = PART(expm1)(a.re), sine = PART(sin)(a.im * (S)0.5f), versine = 2 * sine * sine;
  R near = grown * (1 - versine) - versine;
  return F(make)((fabs(a.re) < 1) & (z.re > (S)0.5f) ? near + 0 : z.re - 1, z.im);
}

// sinh(a), or cosh(a) if `even`.
INLINE T F(hyperbolic)(T a, bool even) {
  T turn = F(turn)(a.im), far = F(times_exp)(turn, fabs(a.re) - 1);
  far = F(scale)(far, (R)LITERAL(1.35914091422952261768));  // e / 2
  R sine = PART(sinh)(fabs(a.re)), cosine = PART(cosh)(a.re);
  VECTOR(MASK) is_far = fabs(a.re) > NEAR_OVERFLOW;
  R re = is_far ? far.re : turn.re * (even ? cosine : sine);
  R im = is_far ? far.im : turn.im * (even ? sine : cosine);
  im = a.im == 0 ? a.im : im;
  if (even) im = FLIP_SIGN((a.re == 0) & (im != im) ? (R)0 : im, a.re);
  else re = FLIP_SIGN((a.re == 0) & (re != re) ? (R)0 : re, a.re);
  return F(make)(IS_INFINITE(a.re) & ~IS_FINITE(a.im) ? (R)INFINITY : re, im);
}

INLINE T F(sinh)(T a) { return F(hyperbolic)(a, false); }
INLINE T F(cosh)(T a) { return F(hyperbolic)(a, true); }

INLINE T F(tanh)(T a) {
  T turn = F(turn)(a.im);
  R sine = PART(sinh)(a.re), size = sine * sine + turn.re * turn.re;
  R decay = PART(exp)(-fabs(a.re));
  VECTOR(MASK) is_far = fabs(a.re) > NEAR_OVERFLOW / 4;
  R re = is_far ? WITH_SIGN((R)1, a.re) + 0 * turn.re : sine * PART(cosh)(a.re) / size;
  R im = is_far ? 4 * turn.im * turn.re * decay * decay : turn.im * turn.re / size;
  re = a.re == 0 ? a.re : IS_INFINITE(a.re) ? WITH_SIGN((R)1, a.re) : re;
  return F(make)(re, (a.im == 0) | IS_INFINITE(a.re) ? WITH_SIGN((R)0, a.im) : im);
}

INLINE T F(sin)(T a) { return F(swap)(F(sinh)(F(swap)(a))); }
INLINE T F(cos)(T a) { return F(cosh)(F(make)(-a.im, a.re)); }
INLINE T F(tan)(T a) { return F(swap)(F(tanh)(F(swap)(a))); }
