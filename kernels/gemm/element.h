// How each dtype is stored, multiplied and summed by the GPU product kernels.
//
// STORED and SUM are scalar types; complex numbers are pairs of them. Integers are unsigned, which
// wraps as NumPy does. With WIDE_RESULT the result keeps the type of the sums.

#if IS_COMPLEX
#define ONE(type) JOIN(type, 2)
#define FOUR(type) JOIN(type, 8)
#define UNPACK(to, four) \
  ((to)[0] = four.s01, (to)[1] = four.s23, (to)[2] = four.s45, (to)[3] = four.s67)
#else
#define ONE(type) type
#define FOUR(type) JOIN(type, 4)
#define UNPACK(to, four) \
  ((to)[0] = four.s0, (to)[1] = four.s1, (to)[2] = four.s2, (to)[3] = four.s3)
#endif

typedef ONE(STORED) Stored;
typedef FOUR(STORED) Stored4;
typedef ONE(SUM) Sum;
typedef FOUR(SUM) Sum4;
#if WIDE_RESULT
typedef Sum Result;
typedef Sum4 Result4;
#else
typedef Stored Result;
typedef Stored4 Result4;
#endif

INLINE Sum widen(Stored x) {
#if IS_HALF && !HAS_EXACT_HALVES
  return widen_softly(x);
#elif IS_HALF
  return vload_half(0, (const half *)&x);
#elif IS_BFLOAT
  return as_float((uint)x << 16);
#elif IS_BOOL
  return x != 0;
#else
  return x;
#endif
}

INLINE Result narrow(Sum x) {
#if WIDE_RESULT
  return x;
#elif IS_HALF && !HAS_EXACT_HALVES
  return narrow_softly(x);
#elif IS_HALF
  ushort bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits;
#elif IS_BFLOAT
  uint bits = as_uint(x);
  return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#elif IS_BOOL
  return x != 0;
#else
  return x;
#endif
}

INLINE Sum multiply_add(Sum a, Sum b, Sum sum) {
#if IS_COMPLEX
  return (Sum)(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
#elif IS_BOOL
  return sum | (a & b);
#elif IS_INTEGER
  return a * b + sum;
#else
  return fma(a, b, sum);
#endif
}
