// Complex powers. As in NumPy, whole exponents below 100 multiply, so that 1j ** 2 is exact.

INLINE T F(whole_power)(T a, VECTOR(MASK) n) {
  T one = F(make)((R)1, (R)0), result = one, square = a;
  VECTOR(MASK) is_bare = (n > 0) & (n < 4);  // no factor of one, which would spoil infinities
  for (VECTOR(MASK) bits = n < 0 ? -n : n; ANY(bits != 0); bits >>= 1) {
    T product = F(choose)(BOOL(is_bare), square, F(multiply)(result, square));
    result = F(choose)(BOOL((bits & 1) != 0), product, result);
    is_bare &= (bits & 1) == 0;
    square = F(multiply)(square, square);
  }
  return ANY(n < 0) ? F(choose)(BOOL(n < 0), F(divide)(one, result), result) : result;
}

// A part's contribution to the direction of an infinite factor.
INLINE R F(heading)(R x, VECTOR(MASK) is_endless) {
  return is_endless ? WITH_SIGN(IS_INFINITE(x) ? (R)1 : (R)0, x) : x == x ? x : WITH_SIGN((R)0, x);
}

// C's product, which is infinite if a factor is, even where the formula gives two NaNs.
INLINE T F(multiply_keeping_infinity)(T a, T b) {
  T z = F(multiply)(a, b);
  VECTOR(MASK) in_a = IS_INFINITE(a.re) | IS_INFINITE(a.im);
  VECTOR(MASK) in_b = IS_INFINITE(b.re) | IS_INFINITE(b.im);
  T heading = F(multiply)(F(make)(F(heading)(a.re, in_a), F(heading)(a.im, in_a)),
                          F(make)(F(heading)(b.re, in_b), F(heading)(b.im, in_b)));
  VECTOR(MASK) lost = (z.re != z.re) & (z.im != z.im) & (in_a | in_b);
  return F(choose)(BOOL(lost), F(scale)(heading, (R)INFINITY), z);
}

INLINE T F(power)(T a, T b) {
  VECTOR(MASK) whole = (b.im == 0) & (fabs(b.re) < 100) & (b.re == RINT(b.re));
  T z = F(whole_power)(a, CONVERT(MASK, whole ? b.re : (R)0));
  if (ANY(~whole)) {
    z = F(choose)(BOOL(whole), z, F(exp)(F(multiply_keeping_infinity)(b, F(log)(a))));
  }
  R of_zero = b.re > 0 ? (R)0 : (R)NAN;
  VECTOR(MASK) is_of_zero = (a.re == 0) & (a.im == 0) & ((b.re != 0) | (b.im != 0));
  return F(choose)(BOOL(is_of_zero), F(make)(of_zero, of_zero), z);
}
