// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits from a counter and a key.
// The blocks from a draw's first counter on are cut into a word of BITS bits for each element.
// Elements 2 n and 2 n + 1 are a pair, and two lanes that hold a pair share its work.

#ifndef PAIRS

#define PAIRS(scalar) JOIN(PAIRS_, W)(scalar)  // a value for each pair of lanes
#define PAIRS_2(scalar) scalar
#define PAIRS_4(scalar) scalar##2
#define PAIRS_8(scalar) scalar##4
#define PAIRS_16(scalar) scalar##8

// CPUs multiply 32-bit limbs fastest in 64-bit lanes, whose upper halves then hold anything.
#if GPU_STYLE
#define LIMB uint
#define HIGH_PRODUCT(x, factor) mul_hi(x, (Limbs)factor)
#define LOW_PRODUCT(x, factor) ((x) * factor)
#else
#define LIMB ulong
#define HIGH_PRODUCT(x, factor) (LOW_PRODUCT(x, factor) >> 32)
#define LOW_PRODUCT(x, factor) (((x) & 0xffffffffUL) * (ulong)factor)
#endif
typedef PAIRS(LIMB) Limbs;
#define TO_LIMBS JOIN(convert_, PAIRS(LIMB))
#define TO_WORDS JOIN(convert_, PAIRS(ulong))

typedef struct {
  PAIRS(ulong) low, high;
} Block;

// TWICE makes a vector of the pairs' values. SPREAD gives its lower half to both lanes of a pair.
#define TWICE(x) ((VECTOR(ulong))(x, x))
#define SPREAD(x) (x).JOIN(SPREAD_, W)
#define SPREAD_2 s00
#define SPREAD_4 s0011
#define SPREAD_8 s00112233
#define SPREAD_16 s0011223344556677

// The counter's upper half is `attempt`.
INLINE Block philox(PAIRS(ulong) counter, uint attempt, ulong key) {
  Limbs a = TO_LIMBS(counter), b = TO_LIMBS(counter >> 32), c = (Limbs)attempt, d = (Limbs)0;
  uint low_key = (uint)key, high_key = (uint)(key >> 32);
  UNROLL for (int i = 0; i < 10; i++, low_key += 0x9e3779b9u, high_key += 0xbb67ae85u) {
    Limbs next_a = HIGH_PRODUCT(c, 0xcd9e8d57u) ^ b ^ (LIMB)low_key;
    b = LOW_PRODUCT(c, 0xcd9e8d57u);
    c = HIGH_PRODUCT(a, 0xd2511f53u) ^ d ^ (LIMB)high_key;
    d = LOW_PRODUCT(a, 0xd2511f53u);
    a = next_a;
  }
  Block block = {TO_WORDS(b) << 32 | (TO_WORDS(a) & 0xffffffffUL),
                 TO_WORDS(d) << 32 | (TO_WORDS(c) & 0xffffffffUL)};
  return block;
}

// The body of a function that returns `expression` of the words `first` and `second` of the pairs
// of the elements `at`, and of `is_second`. Where a view has parted the pairs, it takes two rounds.
// With WHOLE_RUNS, the lanes are consecutive elements from a multiple of W on.
#define RETURN_FROM_PAIRS(type, attempt, expression)                          \
  if (WHOLE_RUNS) at = (at.s0 & -W) | CONVERT(long, LANE_NUMBERS);            \
  u64 pair = AS(ulong, at) >> 1;                                              \
  i64 is_second = ((WHOLE_RUNS ? CONVERT(long, LANE_NUMBERS) : at) & 1) != 0; \
  bool is_parted = !WHOLE_RUNS && ANY(pair != SPREAD(TWICE(pair.even)));      \
  type result = (type)0;                                                      \
  PLAIN_LOOP for (bool again = false;; again = true) {                        \
    VECTOR(UNSIGNED) first, second;                                           \
    PAIRS(ulong) number = again ? pair.odd : pair.even;                       \
    F(words_of)(number, start.s0, attempt, key.s0, &first, &second);          \
    type value = expression;                                                  \
    if (!is_parted) return value;                                             \
    result.odd = value.odd;                                                   \
    if (again) return result;                                                 \
    result.even = value.even;                                                 \
  }

#endif

INLINE void F(words_of)(PAIRS(ulong) pair, ulong start, uint attempt, ulong key,
                        VECTOR(UNSIGNED) *first, VECTOR(UNSIGNED) *second) {
#if BITS == 64
  Block block = philox(start + pair, attempt, key);
  *first = TWICE(block.low), *second = TWICE(block.high);
#else
  PAIRS(ulong) counter = start + (pair >> 1), is_high = pair & 1;
  if (WHOLE_RUNS && W > 2) {  // spelt so that a compiler computes one block for two pairs
    counter = SPREAD(TWICE(TWICE(counter).even)).lo, is_high = CONVERT(ulong, LANE_NUMBERS & 1).lo;
  }
  Block block = philox(counter, attempt, key);
  PAIRS(ulong) both = is_high != 0 ? block.high : block.low;
  *first = CONVERT(uint, TWICE(both)), *second = CONVERT(uint, TWICE(both) >> 32);
#endif
}

INLINE VECTOR(UNSIGNED) F(random_words)(i64 at, u64 start, u64 key, uint attempt) {
  RETURN_FROM_PAIRS(
      VECTOR(UNSIGNED), attempt, CONVERT(MASK, is_second) ? SPREAD(second) : SPREAD(first))
}
