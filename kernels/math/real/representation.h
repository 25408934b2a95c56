// Functions of a number's exponent and digits.

INLINE VECTOR(MASK) F(exponent)(T a) {
  VECTOR(MASK) tiny = fabs(a) < SMALLEST_NORMAL;
  VECTOR(MASK) biased = BITS_OF(fabs(tiny ? a * TWO_TO(DIGITS) : a)) >> DIGITS;
  return (biased - (MAX_EXPONENT - 1) - (tiny & DIGITS)) & (a != 0) & IS_FINITE(a);
}

INLINE T F(mantissa)(T a) {
  T normal = fabs(a) < SMALLEST_NORMAL ? a * TWO_TO(DIGITS) : a;
  T scaled = AS(S, (BITS_OF(normal) & ~BITS_OF((T)INFINITY)) | BITS_OF((T)0.5f));
  return (a != 0) & IS_FINITE(a) ? scaled : a;
}

INLINE T F(ldexp)(T a, VECTOR(int) n) {
  VECTOR(MASK) total = F(exponent)(a) + CONVERT(MASK, CLAMP(int, n, -4096, 4096));
  total = CLAMP(MASK, total, -MAX_EXPONENT - 2 * DIGITS, MAX_EXPONENT + 2);
  return F(shifted)(F(mantissa)(a), total);
}

// The neighbour of `a` towards `b`, in a type that has `spare` fewer digits and whose smallest
// numbers are `least` and, among normal ones, `normal`.
INLINE T F(neighbour)(T a, T b, int spare, S least, S normal) {
  VECTOR(MASK) inwards = (a != 0) & ((a < b) ^ (a > 0));
  T next = AS(S, BITS_OF(fabs(a)) + (inwards | 1) * ((MASK)1 << spare));
  if (normal > SMALLEST_NORMAL) {  // float16, which also ends sooner
    next = fabs(a) <= normal ? fabs(a) + (inwards ? (T)-least : (T)least) : next;
    next = IS_INFINITE(a) ? (T)65504 : next;
  }
  return a == b ? b : (a != a) | (b != b) ? a + b : WITH_SIGN(next, a == 0 ? b : a);
}

INLINE T F(nextafter)(T a, T b) { return F(neighbour)(a, b, 0, 0, 0); }
INLINE T F(next_bfloat16)(T a, T b) { return F(neighbour)(a, b, 16, 0, 0); }
INLINE T F(next_float16)(T a, T b) { return F(neighbour)(a, b, 13, 0x1p-24f, 0x1p-14f); }

INLINE T F(spacing)(T a) {
  return AS(S, BITS_OF(a == 0 ? (T)0 : a) + 1) - (IS_FINITE(a) ? a : (T)NAN);
}
