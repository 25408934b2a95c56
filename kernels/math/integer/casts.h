// Casts from 64-bit integers. Not every CPU, nor every driver, converts whole vectors of those.

#if BITS == 64 && HAS_FP64
INLINE VECTOR(double) F(to_double)(T a) {
#if IS_CPU
  // Each half becomes the low digits of a double. Only the final addition rounds.
  VECTOR(ulong) bits = AS(ulong, a) ^ (ulong)IS_SIGNED << 63;
  VECTOR(double) high = AS(double, bits >> 32 | as_ulong(0x1p84));
  VECTOR(double) low = AS(double, (bits & 0xffffffffUL) | as_ulong(0x1p52));
  return high - (0x1p84 + IS_SIGNED * 0x1p63 + 0x1p52) + low;
#else
  return CONVERT(double, a);
#endif
}
#endif

// The leading 24 bits, the last of them sticky, so that rounding to bfloat16 is the only rounding.
INLINE VECTOR(float) F(to_sticky_float)(T a) {
  VECTOR(UNSIGNED) size = AS(UNSIGNED, F(absolute)(a));
  VECTOR(UNSIGNED) below = (VECTOR(UNSIGNED))(UNSIGNED)-1 >> clz(size | (UNSIGNED)1) >> 24;
  VECTOR(float) kept = CONVERT(float, (size | ((size & below) + below)) & ~below);
  return CONVERT(int, a < (S)0) ? -kept : kept;
}
