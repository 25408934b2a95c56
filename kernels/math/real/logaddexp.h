// Logarithms of sums of powers. Equal operands are set apart because they may be infinite.

INLINE T F(logaddexp)(T a, T b) {
  T sum = (a > b ? a : b) + F(log1p)(F(exp)(-fabs(a - b)));
  return a == b ? a + LN2 : sum;
}

INLINE T F(logaddexp2)(T a, T b) {
  T sum = (a > b ? a : b) + LOG2_E * F(log1p)(F(exp2)(-fabs(a - b)));
  return a == b ? a + 1 : sum;
}
