// Chunks of 64 lanes, with which single bytes fill a CPU's widest registers. OpenCL's vectors end
// at 16, so this needs clang's, and has only the built-in functions that cheap operations call.

#define DECLARE(scalar) typedef scalar VECTOR(scalar) __attribute__((ext_vector_type(W)));
DECLARE(char) DECLARE(uchar) DECLARE(int) DECLARE(uint) DECLARE(long) DECLARE(ulong)

#define FOUR(f, n, of) f(n, of.s0), f(n + 1, of.s1), f(n + 2, of.s2), f(n + 3, of.s3)
#define SIXTEEN_OF(f, n, of)                                                   \
  FOUR(f, n, of.lo.lo), FOUR(f, n + 4, of.lo.hi), FOUR(f, n + 8, of.hi.lo), \
      FOUR(f, n + 12, of.hi.hi)
#define LANES_64(f)                                                                \
  SIXTEEN_OF(f, 0, lo.lo), SIXTEEN_OF(f, 16, lo.hi), SIXTEEN_OF(f, 32, hi.lo), \
      SIXTEEN_OF(f, 48, hi.hi)

#undef AS
#undef ANY
#undef min
#undef max
#define AS(scalar, x) __builtin_astype(x, VECTOR(scalar))
#define ANY(mask) any((mask).lo.lo | (mask).lo.hi | (mask).hi.lo | (mask).hi.hi)
#define min(a, b) ((b) < (a) ? (b) : (a))
#define max(a, b) ((b) > (a) ? (b) : (a))
