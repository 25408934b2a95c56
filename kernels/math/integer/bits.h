// The number of ones in a magnitude. OpenCL C 1.1 has no popcount.

INLINE VECTOR(uchar) F(bitwise_count)(T a) {
  const UNSIGNED ones = (UNSIGNED)-1;
  VECTOR(UNSIGNED) n = AS(UNSIGNED, F(absolute)(a));
  n -= n >> 1 & (UNSIGNED)(ones / 3);
  n = (n & (UNSIGNED)(ones / 5)) + (n >> 2 & (UNSIGNED)(ones / 5));
  n = (n + (n >> 4)) & (UNSIGNED)(ones / 17);
  return CONVERT(uchar, n * (UNSIGNED)(ones / 255) >> (BITS - 8));
}
