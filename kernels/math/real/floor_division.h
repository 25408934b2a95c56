// C's fmod, and Python's // and % by the same steps as NumPy.

// The exact remainder of magnitudes whose quotient is below 2^DIGITS.
INLINE T F(short_remainder)(T x, T y) {
  T rest = fma(-TRUNC(F(divide)(x, y)), y, x);
  return x < y ? x : rest < 0 ? rest + y : rest;
}

// A long quotient loses its leading digits first, to multiples of the divisor.
INLINE T F(fmod)(T a, T b) {
  T x = fabs(a), y = fabs(b);
  VECTOR(MASK) is_long;
  while (ANY(is_long = (x > y * TWO_TO(DIGITS)) & (x < (S)INFINITY) & (y > 0))) {
    VECTOR(MASK) excess = F(exponent)(x) - F(exponent)(y) - (DIGITS - 1);
    x = is_long ? F(short_remainder)(x, F(ldexp)(y, CONVERT(int, excess))) : x;
  }
  return WITH_SIGN(F(short_remainder)(x, y), a);
}

// Whether a remainder that has the dividend's sign must be moved to the divisor's side of zero.
INLINE VECTOR(MASK) F(is_across)(T rest, T b) { return (rest != 0) & ((rest < 0) ^ (b < 0)); }

INLINE T F(remainder)(T a, T b) {
  T rest = F(fmod)(a, b);
  return rest == 0 ? WITH_SIGN(rest, b) : F(is_across)(rest, b) ? rest + b : rest;
}

INLINE T F(floor_divide)(T a, T b) {
  T rest = F(fmod)(a, b), near = F(divide)(b == 0 ? a : a - rest, b);
  near = F(is_across)(rest, b) ? near - 1 : near;
  T whole = FLOOR(near);
  whole = near - whole > (S)0.5f ? whole + 1 : whole;
  return near == 0 ? FLIP_SIGN(WITH_SIGN(near, a), b) : whole;
}
