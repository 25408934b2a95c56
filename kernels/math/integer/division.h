// Integer division as NumPy does it: it floors, and nothing traps.

// C leaves x / 0 and MIN / -1 undefined. Dividing by 1 gives NumPy's answer for the second.
INLINE T F(safe_divisor)(T a, T b) {
#if IS_SIGNED
  // Only MIN is negative both ways. On PoCL, comparing with it becomes a very slow masked load.
  return (b == (S)0) | ((b == (S)-1) & ((a & F(negative)(a)) < (S)0)) ? (T)1 : b;
#else
  return b == (S)0 ? (T)1 : b;
#endif
}

// C's quotient, by a safe divisor. CPUs divide vectors only of floats, and the quotient of whole
// numbers that a float can hold never rounds up to the next whole number.
INLINE T F(quotient)(T a, T b) {
#if IS_CPU && BITS <= 16
  return CONVERT(S, CONVERT(int, CONVERT(float, a) / CONVERT(float, b)));
#elif IS_CPU && HAS_FP64 && BITS == 32
  return CONVERT(S, CONVERT(double, a) / CONVERT(double, b));
#elif IS_CPU && HAS_FP64
  if (ANY(AS(ulong, F(absolute)(a) | F(absolute)(b)) >> 51 != 0)) return a / b;
  const double rounder = 0x1.8p52;
  const T bits = AS(S, (VECTOR(double))rounder);
  VECTOR(double) near = (AS(double, a + bits) - rounder) / (AS(double, b + bits) - rounder);
  return AS(S, TRUNC(near) + rounder) - bits;
#else
  return a / b;
#endif
}

INLINE T F(fmod)(T a, T b) {
  T divisor = F(safe_divisor)(a, b);
  return F(subtract)(a, F(multiply)(F(quotient)(a, divisor), divisor));
}

INLINE T F(remainder)(T a, T b) {
  T rest = F(fmod)(a, b);
#if IS_SIGNED
  rest += b & (rest != (S)0) & ((rest ^ b) < (S)0);
#endif
  return rest;
}

INLINE T F(floor_divide)(T a, T b) {
  T divisor = F(safe_divisor)(a, b), quotient = F(quotient)(a, divisor);
#if IS_SIGNED
  quotient += (F(multiply)(quotient, divisor) != a) & ((a ^ divisor) < (S)0);
#endif
  return b == (S)0 ? (T)0 : quotient;
}

INLINE T F(gcd)(T a, T b) {
  while (ANY(b != (S)0)) {
    T rest = F(fmod)(a, b);
    a = b == (S)0 ? a : b;
    b = rest;
  }
  return F(absolute)(a);
}

INLINE T F(lcm)(T a, T b) {
  T share = F(quotient)(a, F(safe_divisor)(a, F(gcd)(a, b)));
  return F(multiply)(F(absolute)(share), F(absolute)(b));
}
