// Integer arithmetic as NumPy does it: overflow wraps, division floors, and nothing traps.

#define WRAPPING(a, symbol, b) AS(S, AS(UNSIGNED, a) symbol AS(UNSIGNED, b))

INLINE T F(add)(T a, T b) { return WRAPPING(a, +, b); }
INLINE T F(subtract)(T a, T b) { return WRAPPING(a, -, b); }
INLINE T F(multiply)(T a, T b) { return WRAPPING(a, *, b); }
INLINE T F(negative)(T a) { return F(subtract)((T)0, a); }

// C leaves x / 0 and MIN / -1 undefined. Dividing by 1 gives NumPy's answer for the second.
INLINE T F(safe_divisor)(T a, T b) {
#if IS_SIGNED
  return (b == (S)0) | ((b == (S)-1) & (a == (S)((UNSIGNED)1 << (BITS - 1)))) ? (T)1 : b;
#else
  return b == (S)0 ? (T)1 : b;
#endif
}

INLINE T F(fmod)(T a, T b) { return a % F(safe_divisor)(a, b); }

INLINE T F(remainder)(T a, T b) {
  T rest = F(fmod)(a, b);
#if IS_SIGNED
  rest += b & (rest != (S)0) & ((rest ^ b) < (S)0);
#endif
  return rest;
}

INLINE T F(floor_divide)(T a, T b) {
  T divisor = F(safe_divisor)(a, b), quotient = a / divisor;
#if IS_SIGNED
  quotient += (F(multiply)(quotient, divisor) != a) & ((a ^ divisor) < (S)0);
#endif
  return b == (S)0 ? (T)0 : quotient;
}

// NumPy converts 1.0 / a, which for zero gives what x86-64 makes of infinity.
INLINE T F(reciprocal)(T a) {
  const S of_zero = IS_SIGNED && BITS >= 32 ? (S)((UNSIGNED)1 << (BITS - 1)) : 0;
  return a == (S)0 ? (T)of_zero : (a == (S)1) | (a == (S)(IS_SIGNED ? -1 : 1)) ? a : (T)0;
}

// OpenCL takes shift counts modulo the width; NumPy shifts everything out.
INLINE T F(left_shift)(T a, T b) {
  return AS(UNSIGNED, b) < (UNSIGNED)BITS ? WRAPPING(a, <<, b) : (T)0;
}
INLINE T F(right_shift)(T a, T b) {
  return AS(UNSIGNED, b) < (UNSIGNED)BITS ? a >> b : AS(S, a < (S)0);
}

INLINE T F(power)(T base, T exponent) {
  T result = (T)1;
  for (VECTOR(UNSIGNED) bits = AS(UNSIGNED, exponent); any(bits != (UNSIGNED)0); bits >>= 1) {
    result = (bits & (UNSIGNED)1) != (UNSIGNED)0 ? F(multiply)(result, base) : result;
    base = F(multiply)(base, base);
  }
  return result;
}
