// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits from a counter and a key.
// Elements 2 n and 2 n + 1 of a draw share the block whose counter is its start plus n. A chunk
// computes one block for each pair of lanes, and a second only if a view has parted the pairs.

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
  PAIRS(ulong) first, second;
} Block;

// SPREAD gives both lanes of each pair its value from the lower half of a vector.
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

// The body of a function that returns, for each lane, `expression` of its `block` and `is_second`.
#define RETURN_FROM_BLOCKS(type, attempt, expression)                                     \
  VECTOR(ulong) number = AS(ulong, at) >> 1;                                              \
  VECTOR(long) is_second = (at & 1) != 0;                                                 \
  bool is_parted = ANY(number != SPREAD(TWICE(number.even)));                             \
  type result = (type)0;                                                                  \
  PLAIN_LOOP for (bool again = false;; again = true) {                                    \
    Block block = philox((again ? number.odd : number.even) + start.s0, attempt, key.s0); \
    type value = expression;                                                              \
    if (!is_parted) return value;                                                         \
    result.odd = value.odd;                                                               \
    if (again) return result;                                                             \
    result.even = value.even;                                                             \
  }

// 64 bits for each of the elements `at`.
INLINE u64 random_words(i64 at, u64 start, u64 key, uint attempt) {
  RETURN_FROM_BLOCKS(
      u64, attempt, is_second ? SPREAD(TWICE(block.second)) : SPREAD(TWICE(block.first)))
}

#endif
