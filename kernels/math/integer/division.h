// Integer division as NumPy does it: it floors, and nothing traps.

// CPUs divide vectors only of floats, and NVIDIA's cards divide those sooner. These multiply by the
// divisor's inverse, which a compiler takes out of the loop when the divisor is a scalar.
#if ((IS_CPU || HAS_PTX) && BITS <= 16) || (IS_CPU && BITS == 32 && HAS_FP64)

#if BITS <= 16
#define REAL float
#define REAL_BITS int
#define REAL_ROUNDER 0x1.8p23f
#else
#define REAL double
#define REAL_BITS long
#define REAL_ROUNDER 0x1.8p52
#endif

// Moved up by half a step, a quotient is too far from whole numbers to be rounded across one.
INLINE T F(floor_divide)(T a, T b) {
  VECTOR(REAL) divisor = CONVERT(REAL, b);
#if HAS_PTX
  VECTOR(REAL) inverse = divisor == 0 ? divisor : native_recip(divisor);  // within 1 ulp there
#else
  VECTOR(REAL) inverse = divisor == 0 ? divisor : 1 / divisor;
#endif
  VECTOR(REAL) near = fma(CONVERT(REAL, a), inverse, (fabs(inverse) - 1) / 2);
  return CONVERT(S, AS(REAL_BITS, near + REAL_ROUNDER));
}

#undef REAL
#undef REAL_BITS
#undef REAL_ROUNDER

#else

#if IS_CPU && HAS_FP64

// Neither estimate is too large. The first has 48 bits, and the second is short by one at most.
INLINE VECTOR(ulong) F(unsigned_quotient)(VECTOR(ulong) a, VECTOR(ulong) b) {
  VECTOR(double) inverse = (1 - 0x1p-50) / CONVERT(double, b);
  VECTOR(ulong) first = CONVERT(ulong, CONVERT(double, a) * inverse), rest = a - first * b;
  VECTOR(ulong) second = CONVERT(ulong, CONVERT(double, rest) * inverse);
  return first + second - AS(ulong, rest - second * b >= b);
}

#else

INLINE VECTOR(UNSIGNED) F(unsigned_quotient)(VECTOR(UNSIGNED) a, VECTOR(UNSIGNED) b) {
  return a / b;
}

#endif

// With unlike signs, the floor is the complement of (|a| - 1) / |b|.
INLINE T F(floor_divide)(T a, T b) {
  T unlike = AS(S, ((a ^ b) < (S)0) & (a != (S)0)), size = b == (S)0 ? (T)1 : F(absolute)(b);
  T top = F(add)(F(absolute)(a), unlike);
  T quotient = AS(S, F(unsigned_quotient)(AS(UNSIGNED, top), AS(UNSIGNED, size)));
  return b == (S)0 ? b : quotient ^ unlike;
}

#endif

INLINE T F(remainder)(T a, T b) {
  return b == (S)0 ? b : F(subtract)(a, F(multiply)(F(floor_divide)(a, b), b));
}

// C's remainder has the dividend's sign.
INLINE T F(fmod)(T a, T b) {
  T rest = F(remainder)(a, b);
  return (rest != (S)0) & ((a ^ b) < (S)0) ? F(subtract)(rest, b) : rest;
}

// GPUs divide unsigned numbers soonest, above all those of 32 bits.
INLINE T F(gcd)(T a, T b) {
#if GPU_STYLE && BITS >= 32
  VECTOR(UNSIGNED) x = AS(UNSIGNED, F(absolute)(a)), y = AS(UNSIGNED, F(absolute)(b)), rest;
  while (ANY(y != (UNSIGNED)0)) {
    VECTOR(UNSIGNED) divisor = y == (UNSIGNED)0 ? y + (UNSIGNED)1 : y;
    if (BITS == 64 && ANY((x | y) > (UNSIGNED)UINT_MAX)) rest = x % divisor;
    else rest = CONVERT(UNSIGNED, CONVERT(uint, x) % CONVERT(uint, divisor));
    x = y == (UNSIGNED)0 ? x : y;
    y = rest;
  }
  return AS(S, x);
#else
  while (ANY(b != (S)0)) {
    T rest = F(fmod)(a, b);
    a = b == (S)0 ? a : b;
    b = rest;
  }
  return F(absolute)(a);
#endif
}

INLINE T F(lcm)(T a, T b) {
  T share = F(floor_divide)(a, F(gcd)(a, b));
  return F(multiply)(F(absolute)(share), F(absolute)(b));
}
