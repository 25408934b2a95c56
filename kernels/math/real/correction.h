// Correctly rounded float results from estimates that are up to four units in the last place off.
// A remainder is small, so it comes out right in 32 bits although its terms wrap.

#if BITS == 32

// The 24 digits of a number other than zero.
INLINE VECTOR(uint) F(digits)(T a) { return (AS(uint, F(mantissa)(a)) & 0x7fffffu) | 0x800000u; }

// a / b, given an estimate of the quotient of their mantissas.
INLINE T F(corrected_quotient)(T a, T b, T estimate) {
  VECTOR(uint) top = F(digits)(a), bottom = F(digits)(b);
  VECTOR(int) usual = (a != 0) & (b != 0) & IS_FINITE(a) & IS_FINITE(b), low = top < bottom;
  // The quotient to 26 bits, rounded down.
  VECTOR(uint) q = CONVERT(uint, usual ? fabs(estimate) * (low ? (T)0x1p26f : (T)0x1p25f) : (T)0);
  VECTOR(int) rest = AS(int, (low ? top << 26 : top << 25) - q * bottom), size = AS(int, bottom);
  VECTOR(int) steps = CONVERT(int, RINT(CONVERT(float, rest) / CONVERT(float, size)));
  rest = AS(int, AS(uint, rest) - AS(uint, steps) * bottom);
  q = (q + AS(uint, steps + (rest < 0))) | (AS(uint, rest != 0) & 1u);
  // Round to even, sooner if the result is subnormal. A carry runs on into the exponent.
  VECTOR(int) biased = F(exponent)(a) - F(exponent)(b) + low + 126;
  VECTOR(uint) dropped = AS(uint, CLAMP(int, 2 - biased, 2, 28));
  q = (q + ((VECTOR(uint))1 << (dropped - 1u)) - 1u + (q >> dropped & 1u)) >> dropped;
  q += AS(uint, CLAMP(int, biased, 0, 255)) << 23;
  T result = AS(float, CLAMP(uint, q, 0, 255u << 23));
  return usual ? WITH_SIGN(result, estimate) : estimate;
}

// `a` times the even power of two that brings it between 1 and 4.
INLINE T F(radicand)(T a) { return F(mantissa)(a) * ((F(exponent)(a) & 1) != 0 ? (T)2 : (T)4); }

// sqrt(a), given an estimate of the root of its radicand.
INLINE T F(corrected_root)(T a, T estimate) {
  VECTOR(int) usual = (a > 0) & IS_FINITE(a), exponent = F(exponent)(a);
  VECTOR(uint) square = (exponent & 1) != 0 ? F(digits)(a) << 23 : F(digits)(a) << 24;
  VECTOR(int) root = CLAMP(int, CONVERT(int, usual ? estimate * 0x1p23f : (T)0), 0, 1 << 24);
  UNROLL for (int step = 0; step < 5; step++) {
    VECTOR(int) rest = AS(int, square - AS(uint, root) * AS(uint, root));
    root += (rest <= -root) - (rest > root);
  }
  return usual ? CONVERT(float, root) * F(two_to)(((exponent - 1) >> 1) - 23) : estimate;
}

#endif
