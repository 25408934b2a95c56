// NaN wins in `maximum` and `minimum`, and loses in `fmax` and `fmin`.

INLINE T F(maximum)(T a, T b) { return (a > b) | (a != a) ? a : b; }
INLINE T F(minimum)(T a, T b) { return (a < b) | (a != a) ? a : b; }
INLINE T F(fmax)(T a, T b) { return (a >= b) | (b != b) ? a : b; }
INLINE T F(fmin)(T a, T b) { return (a <= b) | (b != b) ? a : b; }
