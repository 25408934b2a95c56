// Integer arithmetic as NumPy does it: overflow wraps, division floors, and nothing traps.

#define LOWEST ((S)((UNSIGNED)IS_SIGNED << (BITS - 1)))
#define WRAPPING(a, symbol, b) AS(S, AS(UNSIGNED, a) symbol AS(UNSIGNED, b))

INLINE T F(add)(T a, T b) { return WRAPPING(a, +, b); }
INLINE T F(subtract)(T a, T b) { return WRAPPING(a, -, b); }
INLINE T F(multiply)(T a, T b) { return WRAPPING(a, *, b); }
INLINE T F(negative)(T a) { return F(subtract)((T)0, a); }
INLINE T F(absolute)(T a) { return a < (S)0 ? F(negative)(a) : a; }

// NumPy converts 1.0 / a, which for zero gives what x86-64 makes of infinity.
INLINE T F(reciprocal)(T a) {
  T of_zero = (T)(BITS >= 32 ? LOWEST : 0);
  return a == (S)0 ? of_zero : F(absolute)(a) == (S)1 ? a : (T)0;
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
  for (VECTOR(UNSIGNED) bits = AS(UNSIGNED, exponent); ANY(bits != (UNSIGNED)0); bits >>= 1) {
    result = (bits & (UNSIGNED)1) != (UNSIGNED)0 ? F(multiply)(result, base) : result;
    base = F(multiply)(base, base);
  }
  return result;
}
