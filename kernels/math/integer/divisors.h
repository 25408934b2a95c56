// Common divisors and multiples, of magnitudes.

INLINE VECTOR(UNSIGNED) F(unsigned_gcd)(VECTOR(UNSIGNED) a, VECTOR(UNSIGNED) b) {
  while (any(b != (UNSIGNED)0)) {
    VECTOR(MASK) done = b == (UNSIGNED)0;
    VECTOR(UNSIGNED) rest = a % (done ? (VECTOR(UNSIGNED))1 : b);
    a = done ? a : b;
    b = rest;
  }
  return a;
}

INLINE T F(gcd)(T a, T b) { return AS(S, F(unsigned_gcd)(abs(a), abs(b))); }

INLINE T F(lcm)(T a, T b) {
  VECTOR(UNSIGNED) common = max(F(unsigned_gcd)(abs(a), abs(b)), (UNSIGNED)1);
  return AS(S, abs(a) / common * abs(b));
}
