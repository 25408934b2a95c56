// Functions of a complex number's length and direction.

INLINE T F(sign)(T a) {
  VECTOR(MASK) tiny = (fabs(a.re) < SMALLEST_NORMAL) & (fabs(a.im) < SMALLEST_NORMAL);
  a = F(scale)(a, tiny ? (R)TWO_TO(DIGITS) : (R)1);
  R length = PART(hypot)(a.re, a.im);
  VECTOR(MASK) along_re = IS_INFINITE(a.re), along_im = IS_INFINITE(a.im);
  R re = along_re ? WITH_SIGN((R)1, a.re) : along_im | (length == 0) ? (R)0 : a.re / length;
  R im = along_im ? WITH_SIGN((R)1, a.im) : along_re | (length == 0) ? (R)0 : a.im / length;
  return F(make)(along_re & along_im ? (R)NAN : re, along_re & along_im ? (R)NAN : im);
}

INLINE T F(sqrt)(T a) {
  R x = fabs(a.re), y = fabs(a.im), large = x > y ? x : y;
  VECTOR(MASK) huge = large > LARGEST / 4, tiny = large < 4 * SMALLEST_NORMAL;
  R before = huge ? (R)0.25f : tiny ? (R)TWO_TO(60) : (R)1;
  R after = huge ? (R)2 : tiny ? (R)TWO_TO(-30) : (R)1;
  R major = sqrt((x * before + PART(hypot)(x * before, y * before)) * (S)0.5f) * after;
  R minor = major == 0 ? (R)0 : y / (2 * major);
  major = y == (S)INFINITY ? y : major;
  minor = y == (S)INFINITY ? y : minor;
  return F(make)(a.re < 0 ? minor : major, WITH_SIGN(a.re < 0 ? major : minor, a.im));
}
