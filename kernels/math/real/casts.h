// Casts from floating point. C leaves values out of range undefined; these give what NumPy gives
// on x86-64, on every device.

INLINE VECTOR(int) F(to_int)(T a) {
  return CONVERT(int, fabs(a) < (S)0x1p31f ? a : (T)-0x1p31f);
}
INLINE VECTOR(long) F(to_long)(T a) {
  return CONVERT(long, fabs(a) < (S)0x1p63f ? a : (T)-0x1p63f);
}
INLINE VECTOR(ulong) F(to_ulong)(T a) {
  VECTOR(MASK) high = a >= (S)0x1p63f;
  return AS(ulong, F(to_long)(high ? a - (S)0x1p63f : a) ^ (CONVERT(long, high) & LONG_MIN));
}

// Rounding to float with a sticky last bit makes a second rounding, to 16 bits, the correct one.
INLINE VECTOR(float) F(to_sticky_float)(T a) {
  VECTOR(float) near = CONVERT(float, a);
  T back = CONVERT(S, near);
  VECTOR(int) too_large = CONVERT(int, fabs(back) > fabs(a));
  VECTOR(int) too_small = CONVERT(int, fabs(back) < fabs(a));
  return AS(float, (AS(int, near) + too_large) | ((too_large | too_small) & 1));
}
