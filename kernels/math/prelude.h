// Macros for the files below this folder. They follow the dtype at the place of use.

#define BY_PRECISION(single, wide) JOIN(BY_PRECISION_, BITS)(single, wide)
#define BY_PRECISION_32(single, wide) single
#define BY_PRECISION_64(single, wide) wide

#define LITERAL(x) BY_PRECISION(x##f, x)
#define DIGITS BY_PRECISION(23, 52)  // after the binary point
#define MAX_EXPONENT BY_PRECISION(127, 1023)
#define EPSILON BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define LARGEST BY_PRECISION(FLT_MAX, DBL_MAX)
#define SMALLEST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)
#define SIGN_BIT BY_PRECISION(INT_MIN, LONG_MIN)
#define TWO_TO(n) JOIN(as_, S)((MASK)(MAX_EXPONENT + (n)) << DIGITS)

#define LN2 LITERAL(0.693147180559945309417)
#define LOG2_E LITERAL(1.44269504088896340736)
#define LOG10_E LITERAL(0.434294481903251827651)
#define HALF_PI LITERAL(1.57079632679489661923)

// What rounding took from those.
#define LN2_REST BY_PRECISION(-1.9046542e-09f, 2.3190468138462996e-17)
#define HALF_PI_REST BY_PRECISION(-4.371139e-08f, 6.123233995736766e-17)

// Oclgrind misreads the forms of min, max and clamp that mix vectors with scalars.
#define CLAMP(type, x, low, high) clamp(x, (VECTOR(type))(low), (VECTOR(type))(high))

#define BITS_OF(x) AS(MASK, x)
#define IS_FINITE(x) (fabs(x) < (S)INFINITY)
#define IS_INFINITE(x) (fabs(x) == (S)INFINITY)

// `x`, negated where `by` has its sign bit set.
#define FLIP_SIGN(x, by) AS(S, BITS_OF(x) ^ (BITS_OF(by) & SIGN_BIT))
#define WITH_SIGN(x, of) AS(S, (BITS_OF(x) & ~SIGN_BIT) | (BITS_OF(of) & SIGN_BIT))

// Whether a comparison holds in any lane. It may choose between ways to the same result, never
// between results: a lane's value must not depend on its neighbours.
#define ANY any

// PoCL's versions of these work lane by lane, or take twenty instructions. Its compiler's take one.
#if IS_POCL && IS_CPU && __clang_major__ >= 15
#undef ANY
#define ANY(mask) (__builtin_reduce_or(mask) < 0)
#define ROUNDING(name, intrinsic) __builtin_elementwise_##intrinsic
#else
#define ROUNDING(name, intrinsic) name
#endif
#define FLOOR ROUNDING(floor, floor)
#define CEIL ROUNDING(ceil, ceil)
#define TRUNC ROUNDING(trunc, trunc)
#define RINT ROUNDING(rint, roundeven)

// Adding this rounds a small number to a whole one, and leaves that in the sum's low bits.
#define ROUNDER BY_PRECISION(0x1.8p23f, 0x1.8p52)

// A whole number below 2^(DIGITS - 1) as a float. Not every CPU can convert vectors of long.
#define SMALL_TO_FLOAT(n) (AS(S, AS(UNSIGNED, n) + AS(UNSIGNED, (VECTOR(S))ROUNDER)) - ROUNDER)

// Intel's CPU driver has faster code than ours for a few functions. It is always given 16 lanes,
// so that results cannot depend on W.
#if IS_CPU && defined(cl_intel_vec_len_hint)
#define IS_INTEL_CPU 1
#else
#define IS_INTEL_CPU 0
#endif
#define WIDEN_2(x) x, x, x, x, x, x, x, x
#define WIDEN_4(x) x, x, x, x
#define WIDEN_8(x) x, x
#define WIDEN_16(x) x
#define NARROW_2 s01
#define NARROW_4 s0123
#define NARROW_8 lo
#define NARROW_16 s0123456789abcdef
#define SIXTEEN(x) (JOIN(S, 16))(JOIN(WIDEN_, W)(x))
#define FIRST_LANES JOIN(NARROW_, W)

// The arguments that describe an array of coefficients to `polynomial`.
#define TERMS(array) array, (int)(sizeof(array) / sizeof(S))
