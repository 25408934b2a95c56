// Generated kernels work on chunks of W elements, held in OpenCL vectors. W is 2, 4, 8 or 16;
// or 64, for which see wide.h.

#define VECTOR(scalar) JOIN(scalar, W)
// PoCL's convert works lane by lane, and can leave what follows it so too.
#if IS_POCL && IS_CPU || W > 16
#define CONVERT(scalar, x) __builtin_convertvector(x, VECTOR(scalar))
#else
#define CONVERT(scalar, x) JOIN(convert_, VECTOR(scalar))(x)
#endif
#define AS(scalar, x) JOIN(as_, VECTOR(scalar))(x)

// A boolean vector holds 0 or -1 in each lane. BOOL makes one from a comparison.
#define BOOL(mask) CONVERT(char, mask)
#if IS_OCLGRIND  // which gives -1 for a negated comparison
#define ZERO_OR_ONE(x) abs(x)
#else
#define ZERO_OR_ONE(x) (-(x))
#endif

// LANES(f) is `f(0, s0), f(1, s1), ...`: each lane's number, and its name as a vector component.
#define LANES_2(f) f(0, s0), f(1, s1)
#define LANES_4(f) LANES_2(f), f(2, s2), f(3, s3)
#define LANES_8(f) LANES_4(f), f(4, s4), f(5, s5), f(6, s6), f(7, s7)
#define LANES_16(f) \
  LANES_8(f), f(8, s8), f(9, s9), f(10, sa), f(11, sb), f(12, sc), f(13, sd), f(14, se), f(15, sf)
#define LANES JOIN(LANES_, W)

// INDEX is int where every operand provably fits, and otherwise long.
typedef INDEX index_t;
#define indices_t VECTOR(INDEX)
#define LANE_NUMBER(number, lane) number
#define LANE_NUMBERS ((indices_t)(LANES(LANE_NUMBER)))

// The length of an axis. Below 2^31, dividing by it is a multiplication and a shift.
typedef struct {
  index_t size;
  uint magic, shift;
} Divisor;

#if WIDE_INDEX
#define DIVIDE(n, by) ((n) / (by).size)
#define DIVIDE_LANES DIVIDE
#else
#define DIVIDE(n, by) ((int)((ulong)(uint)(n) * (by).magic >> (by).shift))
#define DIVIDE_LANES(n, by) \
  CONVERT(int, CONVERT(ulong, AS(uint, n)) * (ulong)(by).magic >> (ulong)(by).shift)
#endif

// CPU kernels are vectorized by hand. The hint stops a driver from trying again across work-items,
// and PoCL would otherwise cut the vectors in halves.
#if IS_POCL && IS_CPU
#define WHOLE_VECTORS , min_vector_width(512)
#else
#define WHOLE_VECTORS
#endif
#define CPU_KERNEL \
  kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16) WHOLE_VECTORS))
