// Complex arithmetic. A `C` is one number, and a `Z` holds one number of each of LANES transforms.
// Macros: T (float or double) and LANES (1, or as many as fill 64 bytes).

typedef JOIN(T, 2) C;

#if LANES == 1
typedef C Z;
#define EACH_LANE(f) (f(0))
#define REALS(z) (z).xx
#define IMAGS(z) (z).yy
#elif LANES == 4
typedef JOIN(T, 8) Z;
#define EACH_LANE(f) (Z)(f(0), f(1), f(2), f(3))
#define SWAPPED(z) (z).s10325476
#define REALS(z) (z).s00224466
#define IMAGS(z) (z).s11335577
#define ZIP(a, b) (Z)((a).s01, (b).s01, (a).s23, (b).s23)
#define LOAD_LANES vload8
#define STORE_LANES vstore8
#else
typedef JOIN(T, 16) Z;
#define EACH_LANE(f) (Z)(f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7))
#define SWAPPED(z) (z).s1032547698badcfe
#define REALS(z) (z).s0022446688aaccee
#define IMAGS(z) (z).s1133557799bbddff
#define ZIP(a, b) (Z)((a).s01, (b).s01, (a).s23, (b).s23, (a).s45, (b).s45, (a).s67, (b).s67)
#define LOAD_LANES vload16
#define STORE_LANES vstore16
#endif

INLINE Z repeated(C c) {
#define SAME(lane) c
  return EACH_LANE(SAME);
}

#if LANES == 1
INLINE Z conjugate(Z z) { return (Z)(z.x, -z.y); }
INLINE Z times_i(Z z) { return (Z)(-z.y, z.x); }
#else
INLINE Z conjugate(Z z) { return z * repeated((C)(1, -1)); }
INLINE Z times_i(Z z) { return SWAPPED(z) * repeated((C)(-1, 1)); }
#endif

INLINE Z times(Z z, Z w) { return fma(times_i(z), IMAGS(w), z * REALS(w)); }

// Multiplies every lane by one number.
INLINE Z rotated(Z z, C w) { return fma(times_i(z), (Z)w.y, z * w.x); }

// Returns z (1 + w), in which a small w loses nothing to rounding.
INLINE Z nudged(Z z, Z w) { return z + times(z, w); }
