// Vectors of LANES sums, and the conversions between them and the arrays' types.
//
// ELEMENT is how the operands are stored, SUM is what is accumulated, and RESULT is how the product
// is stored. WIDENS and NARROWS say that ELEMENT and RESULT differ from SUM. A complex number is
// PARTS = 2 such values, and strides count values.

// A product and its sum become one instruction where the processor has one. Calling fma instead
// would be emulated on the others.
#pragma OPENCL FP_CONTRACT ON

#define VECTOR(type) JOIN(type, LANES)
typedef VECTOR(SUM) Lanes;

#if IS_CPU && defined(__clang__)
// PoCL's vload and convert work lane by lane, and merging the lanes again takes it seconds.
typedef Lanes __attribute__((aligned(sizeof(SUM)))) JOIN(Unaligned, SUM);
#if WIDENS
typedef VECTOR(ELEMENT) __attribute__((aligned(sizeof(ELEMENT)))) JOIN(Unaligned, ELEMENT);
#endif
#define LOAD(type, p) (*(global const JOIN(Unaligned, type) *)(p))
#define STORE(type, x, p) (*(global JOIN(Unaligned, type) *)(p) = (x))
#define CONVERT(type, x) __builtin_convertvector(x, VECTOR(type))
#else
#define LOAD(type, p) VECTOR(vload)(0, p)
#define STORE(type, x, p) VECTOR(vstore)(x, 0, p)
#define CONVERT(type, x) JOIN(convert_, VECTOR(type))(x)
#endif

#if IS_HALF && !HAS_EXACT_HALVES
#define READ(p) widen_softly(*(p))
#define READ_LANES(p) VECTOR(widen_softly)(LOAD(ELEMENT, p))
#elif IS_HALF
#define READ(p) vload_half(0, (global const half *)(p))
#define READ_LANES(p) VECTOR(vload_half)(0, (global const half *)(p))
#elif IS_BFLOAT
#define READ(p) as_float((uint)*(p) << 16)
#define READ_LANES(p) VECTOR(as_float)(CONVERT(uint, LOAD(ELEMENT, p)) << 16)
#elif IS_BOOL
#define READ(p) (*(p) != 0)
#define READ_LANES(p) (VECTOR(as_uint)(CONVERT(uint, LOAD(ELEMENT, p)) != 0) & 1)
#else
#define READ(p) (*(p))
#define READ_LANES(p) CONVERT(SUM, LOAD(ELEMENT, p))
#endif

#if IS_HALF && NARROWS && !HAS_EXACT_HALVES
#define WRITE(x, p) (*(p) = narrow_softly(x))
#define WRITE_LANES(x, p) STORE(RESULT, VECTOR(narrow_softly)(x), p)
#elif IS_HALF && NARROWS
#define WRITE(x, p) vstore_half_rte(x, 0, (global half *)(p))
#define WRITE_LANES(x, p) JOIN(VECTOR(vstore_half), _rte)(x, 0, (global half *)(p))
#elif IS_BFLOAT && NARROWS
// Round to nearest even. A NaN must not carry into the sign.
#define ROUNDED(x, bits) ((x) != (x) ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16)
#define WRITE(x, p) (*(p) = ROUNDED(x, as_uint(x)))
#define WRITE_LANES(x, p) STORE(RESULT, CONVERT(RESULT, ROUNDED(x, VECTOR(as_uint)(x))), p)
#else
#define WRITE(x, p) (*(p) = (x))
#define WRITE_LANES(x, p) STORE(RESULT, CONVERT(RESULT, x), p)
#endif

#if IS_BOOL
#define ADD(x, y) ((x) | (y))
#define MULTIPLY_ADD(x, y, sum) (((x) & (y)) | (sum))
#else
#define ADD(x, y) ((x) + (y))
#define MULTIPLY_ADD(x, y, sum) ((x) * (y) + (sum))
#endif

// Keep the address inside the array: each prefetch of an unmapped page walks the page tables.
#if PREFETCHES
#define PREFETCH(p) __builtin_prefetch((const void *)(size_t)(p), 0, 2)
#else
#define PREFETCH(p)
#endif

// Compile time grows much faster than a function's size, so large pieces stay apart.
#if IS_POCL && IS_CPU  // which otherwise splits 512-bit vectors, and runs out of registers
#define OUTLINED __attribute__((noinline, min_vector_width(512)))
#else
#define OUTLINED __attribute__((noinline))
#endif
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

// A kernel that is vectorised by hand, with one work-item in each group.
#define SERIAL_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Lanes)))

// Loads a vector of which only `count` lanes are needed, and may be all that the buffer has left.
#if IS_PADDED
#define READ_SOME(p, count) READ_LANES(p)
#else
OUTLINED void read_each(global const ELEMENT *p, int count, SUM *lanes) {
  for (int i = 0; i < LANES; i++) lanes[i] = i < count ? READ(p + i) : 0;
}

INLINE Lanes READ_SOME(global const ELEMENT *p, int count) {
  if (count >= LANES) return READ_LANES(p);
  SUM lanes[LANES];
  read_each(p, count, lanes);
  return VECTOR(vload)(0, lanes);
}
#endif

__constant SUM POSITIONS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Loads `count` elements, and zeros after them.
INLINE Lanes read_and_clear(global const ELEMENT *p, int count) {
  return VECTOR(vload)(0, POSITIONS) < (SUM)count ? READ_SOME(p, count) : (Lanes)0;
}

#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define WHOLE_LANES(n) (((n) + LANES - 1) & -LANES)
