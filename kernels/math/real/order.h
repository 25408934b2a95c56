// Maxima and minima in which NaN wins, unlike OpenCL's.

INLINE T F(maximum)(T a, T b) { return (a > b) | (a != a) ? a : b; }
INLINE T F(minimum)(T a, T b) { return (a < b) | (a != a) ? a : b; }
