// Loads and stores for one dtype. Included once per dtype, with these macros set:
//   T        its name, which becomes the type of a chunk of values: f32, c64, b8, ...
//   F(name)  name_T
//   S        the C type of one value, or of one part of a complex value
//   STORED   the C type of one element in memory, or of one part
//   IS_BOOL, IS_HALF, IS_COMPLEX
// A load may read past the end of an array, into its buffer's padding. A store writes only the
// first `count` lanes.

// PoCL's vload and vstore go lane by lane, which is slow to run and slower to compile.
#if IS_POCL && IS_CPU || W > 16
typedef VECTOR(STORED) __attribute__((aligned(sizeof(STORED)))) F(unaligned);
#define LOAD_VECTOR(i, p) ((global const F(unaligned) *)(p))[i]
#define STORE_VECTOR(x, i, p) (((global F(unaligned) *)(p))[i] = (x))
#else
#define LOAD_VECTOR(i, p) VECTOR(vload)(i, (global const STORED *)(p))
#define STORE_VECTOR(x, i, p) VECTOR(vstore)(x, i, (global STORED *)(p))
#endif

// A result that no cache could hold goes straight to memory, which saves reading its old contents.
#if UNCACHED
#define STORE_RESULT(x, i, p)                            \
  ((size_t)(p) % sizeof(x) ? (void)STORE_VECTOR(x, i, p) \
                           : __builtin_nontemporal_store(x, (global VECTOR(STORED) *)(p) + i))
#else
#define STORE_RESULT STORE_VECTOR
#endif

#if IS_COMPLEX

typedef struct {
  VECTOR(S) re, im;
} T;
typedef JOIN(S, 2) F(scalar), F(stored);

INLINE T F(make)(VECTOR(S) re, VECTOR(S) im) {
  T z = {re, im};
  return z;
}
INLINE T F(splat)(F(scalar) x) { return F(make)((VECTOR(S))x.x, (VECTOR(S))x.y); }
INLINE F(scalar) F(first)(T z) { return (F(scalar))(z.re.s0, z.im.s0); }
INLINE T F(choose)(VECTOR(char) take_a, T a, T b) {
  VECTOR(MASK) mask = CONVERT(MASK, take_a);
  return F(make)(mask ? a.re : b.re, mask ? a.im : b.im);
}

INLINE T F(unzip)(VECTOR(S) low, VECTOR(S) high) {
  return F(make)((VECTOR(S))(low.even, high.even), (VECTOR(S))(low.odd, high.odd));
}
INLINE T F(load_splat)(global const F(stored) *p) { return F(splat)(*p); }
INLINE T F(load_aligned)(global const F(stored) *p) {
#if W == 2  // a GPU takes both elements in one instruction
  JOIN(S, 4) both = *(global const JOIN(S, 4) *)p;
  return F(unzip)(both.lo, both.hi);
#else
  return F(unzip)(((global const VECTOR(S) *)p)[0], ((global const VECTOR(S) *)p)[1]);
#endif
}
INLINE T F(load_contiguous)(global const F(stored) *p) {
  return F(unzip)(LOAD_VECTOR(0, p), LOAD_VECTOR(1, p));
}
#define GATHER_RE(number, lane) p[at.lane].x
#define GATHER_IM(number, lane) p[at.lane].y
INLINE T F(gather)(global const F(stored) *p, indices_t at) {
  return F(make)((VECTOR(S))(LANES(GATHER_RE)), (VECTOR(S))(LANES(GATHER_IM)));
}

#define SCATTER_PAIR(number, lane) \
  (number < count ? (void)(p[at.lane] = (F(stored))(z.re.lane, z.im.lane)) : (void)0)
INLINE void F(scatter)(global F(stored) *p, indices_t at, T z, int count) { LANES(SCATTER_PAIR); }
INLINE void F(store_first)(global F(stored) *p, T z) { *p = F(first)(z); }

#define ZIP(z, side, out) out.even = z.re.side, out.odd = z.im.side
INLINE void F(store_aligned)(global F(stored) *p, T z, int count) {
  VECTOR(S) low, high;
  ZIP(z, lo, low), ZIP(z, hi, high);
#if W == 2
  if (count == W) *(global JOIN(S, 4) *)p = (JOIN(S, 4))(low, high);
#else
  if (count == W) ((global VECTOR(S) *)p)[0] = low, ((global VECTOR(S) *)p)[1] = high;
#endif
  else F(scatter)(p, LANE_NUMBERS, z, count);
}
INLINE void F(store_contiguous)(global F(stored) *p, T z, int count) {
  VECTOR(S) low, high;
  ZIP(z, lo, low), ZIP(z, hi, high);
  if (count == W) STORE_RESULT(low, 0, p), STORE_RESULT(high, 1, p);
  else F(scatter)(p, LANE_NUMBERS, z, count);
}

#else

typedef VECTOR(S) T;
typedef S F(scalar);
typedef STORED F(stored);

#if IS_HALF
// A GPU's conversions may drop the sign of a NaN, which `signbit` and `copysign` would show.
#define SIGN_OF(bits) ((bits) & (GPU_STYLE ? 0x80000000u : 0u))
INLINE T F(decode)(VECTOR(STORED) raw) {
  return AS(float, AS(uint, F(widen)(raw)) | SIGN_OF(CONVERT(uint, raw) << 16));
}
INLINE VECTOR(STORED) F(encode)(T x) {
  return F(narrow)(x) | CONVERT(ushort, SIGN_OF(AS(uint, x)) >> 16);
}
INLINE T F(rounded)(T x) { return F(widen)(F(narrow)(x)); }
#elif IS_BOOL
INLINE T F(decode)(T raw) { return raw != (char)0; }
INLINE T F(encode)(T x) { return x & (char)1; }
#else
INLINE T F(decode)(T raw) { return raw; }
INLINE T F(encode)(T x) { return x; }
#endif

INLINE T F(splat)(S x) { return (T)x; }
INLINE S F(first)(T x) { return x.s0; }
INLINE T F(choose)(VECTOR(char) take_a, T a, T b) { return CONVERT(MASK, take_a) ? a : b; }

INLINE T F(load_splat)(global const STORED *p) { return F(decode)((VECTOR(STORED))*p); }
INLINE T F(load_aligned)(global const STORED *p) {
  return F(decode)(*(global const VECTOR(STORED) *)p);
}
INLINE T F(load_contiguous)(global const STORED *p) { return F(decode)(LOAD_VECTOR(0, p)); }
#define GATHER_LANE(number, lane) p[at.lane]
INLINE T F(gather)(global const STORED *p, indices_t at) {
  return F(decode)((VECTOR(STORED))(LANES(GATHER_LANE)));
}

#define SCATTER_LANE(number, lane) (number < count ? (void)(p[at.lane] = raw.lane) : (void)0)
INLINE void F(scatter)(global STORED *p, indices_t at, T x, int count) {
  VECTOR(STORED) raw = F(encode)(x);
  LANES(SCATTER_LANE);
}
INLINE void F(store_first)(global STORED *p, T x) { *p = F(encode)(x).s0; }

// The last chunk of a row. CPU drivers compile a loop much faster than W conditional stores;
// `volatile` keeps them from turning it into a call to memcpy.
INLINE void F(store_part)(global STORED *p, T x, int count) {
#if GPU_STYLE
  F(scatter)(p, LANE_NUMBERS, x, count);
#else
  union {
    VECTOR(STORED) whole;
    STORED lanes[W];
  } raw = {F(encode)(x)};
  if (sizeof(STORED) <= 2 && count >= 4)  // the last four overlap those before
    PLAIN_LOOP for (int i = 0; i < count; i += 4) {
      int at = min(i, count - 4);
      vstore4(vload4(0, raw.lanes + at), 0, p + at);
    }
  else
    PLAIN_LOOP for (int i = 0; i < count; i++) ((volatile global STORED *)p)[i] = raw.lanes[i];
#endif
}
INLINE void F(store_aligned)(global STORED *p, T x, int count) {
  if (count == W) *(global VECTOR(STORED) *)p = F(encode)(x);
  else F(store_part)(p, x, count);
}
INLINE void F(store_contiguous)(global STORED *p, T x, int count) {
  if (count == W) STORE_RESULT(F(encode)(x), 0, p);
  else F(store_part)(p, x, count);
}

#endif

// Read at computed offsets. When whole rows are picked they are neighbours, and one load will do.
INLINE T F(look_up)(global const F(stored) *p, indices_t at) {
#if !GPU_STYLE
  if (!ANY(at != at.s0 + LANE_NUMBERS)) return F(load_contiguous)(p + at.s0);
#endif
  return F(gather)(p, at);
}
