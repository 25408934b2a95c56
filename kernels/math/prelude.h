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

#define BITS_OF(x) AS(MASK, x)
#define IS_FINITE(x) (fabs(x) < (S)INFINITY)
#define IS_INFINITE(x) (fabs(x) == (S)INFINITY)

// `x`, negated where `by` has its sign bit set.
#define FLIP_SIGN(x, by) AS(S, BITS_OF(x) ^ (BITS_OF(by) & SIGN_BIT))
