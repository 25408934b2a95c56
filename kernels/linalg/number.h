// What the linear algebra kernels share. A Number is a REAL, or with PARTS = 2 a complex pair.

// Where a stack of matrices lies in its buffer, counted in Numbers.
typedef struct {
  long start, batch, row, column;
} Place;

#define AT(place, entry, i, j) \
  ((place).start + (entry) * (place).batch + (i) * (place).row + (j) * (place).column)

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define ALIGNED __attribute__((aligned(16)))

// Unrolling keeps a GPU's private arrays in registers. A CPU would only compile for longer.
#if IS_CPU
#define IN_REGISTERS
#else
#define IN_REGISTERS UNROLL
#endif

#if GROUP > 1
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_GLOBAL barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define SYNC
#define SYNC_GLOBAL
#endif

#if IS_DOUBLE
#define EPSILON DBL_EPSILON
#define SMALLEST DBL_MIN
#else
#define EPSILON FLT_EPSILON
#define SMALLEST FLT_MIN
#endif

#if PARTS == 2
typedef JOIN(REAL, 2) Number;

INLINE Number number(REAL x) { return (Number)(x, (REAL)0); }
INLINE REAL real(Number x) { return x.x; }
INLINE REAL imag(Number x) { return x.y; }
INLINE Number conjugate(Number x) { return (Number)(x.x, -x.y); }
INLINE REAL magnitude(Number x) { return hypot(x.x, x.y); }
INLINE Number scaled(Number x, int power) { return (Number)(ldexp(x.x, power), ldexp(x.y, power)); }

INLINE Number times(Number a, Number b) {
  return (Number)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

INLINE Number plus_product(Number sum, Number a, Number b) {
  return (Number)(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
}

// Smith's method, which squares nothing. Equal rows must cancel exactly, so x / x is exactly 1.
INLINE Number over(Number a, Number b) {
  if (fabs(b.x) < fabs(b.y)) a = (Number)(a.y, -a.x), b = (Number)(b.y, -b.x);
  REAL ratio = b.y / b.x, size = fma(b.y, ratio, b.x);
  REAL across = a.x == b.x && a.y == b.y ? 0 : fma(-a.x, ratio, a.y);
  return (Number)(fma(a.y, ratio, a.x) / size, across / size);
}
#else
typedef REAL Number;

INLINE Number number(REAL x) { return x; }
INLINE REAL real(Number x) { return x; }
INLINE REAL imag(Number x) { return 0; }
INLINE Number conjugate(Number x) { return x; }
INLINE REAL magnitude(Number x) { return fabs(x); }
INLINE Number scaled(Number x, int power) { return ldexp(x, power); }
INLINE Number times(Number a, Number b) { return a * b; }
INLINE Number plus_product(Number sum, Number a, Number b) { return fma(a, b, sum); }
INLINE Number over(Number a, Number b) { return a / b; }
#endif

#define ZERO number(0)
#define ONE number(1)

INLINE Number minus_product(Number sum, Number a, Number b) { return plus_product(sum, -a, b); }
INLINE REAL squared(Number x) { return real(times(x, conjugate(x))); }
INLINE bool is_zero(Number x) { return real(x) == 0 && imag(x) == 0; }

// The size by which pivots are chosen, as in LAPACK.
INLINE REAL weight(Number x) { return PARTS == 2 ? fabs(real(x)) + fabs(imag(x)) : fabs(real(x)); }

// The number of magnitude 1 in the direction of x, or 1.
INLINE Number phase(Number x) {
  if (is_zero(x)) return ONE;
  if (PARTS == 1) return number(copysign((REAL)1, real(x)));
  x /= fmax(fabs(real(x)), fabs(imag(x)));
  return x / sqrt(squared(x));
}
