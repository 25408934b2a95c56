// Python's // and %, by the same steps as NumPy.

// Whether a remainder that has the dividend's sign must be moved to the divisor's side of zero.
INLINE VECTOR(MASK) F(is_across)(T rest, T b) { return (rest != 0) & ((rest < 0) ^ (b < 0)); }

INLINE T F(remainder)(T a, T b) {
  T rest = F(fmod)(a, b);
  return rest == 0 ? copysign(rest, b) : F(is_across)(rest, b) ? rest + b : rest;
}

INLINE T F(floor_divide)(T a, T b) {
  T rest = F(fmod)(a, b), near = F(divide)(b == 0 ? a : a - rest, b);
  near = F(is_across)(rest, b) ? near - 1 : near;
  T whole = F(floor)(near);
  whole = near - whole > (S)0.5f ? whole + 1 : whole;
  return near == 0 ? FLIP_SIGN(copysign(near, a), b) : whole;
}
