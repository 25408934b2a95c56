// float16 conversions without the driver's help, for drivers that get them wrong.
// widen_softlyN and narrow_softlyN take N lanes, or without N one value.

#define SOFT_HALVES(N)                                                                          \
  INLINE float##N widen_softly##N(ushort##N half_bits) {                                        \
    uint##N bits = convert_uint##N(half_bits), size = bits & 0x7fffu;                           \
    uint##N wide = (size << 13) + 0x38000000u;                                                  \
    wide = size >= 0x7c00u ? wide + 0x38000000u : wide;                                         \
    wide = size < 0x400u ? as_uint##N(convert_float##N(size) * 0x1p-24f) : wide;                \
    return as_float##N(wide | (bits & 0x8000u) << 16);                                          \
  }                                                                                             \
  INLINE ushort##N narrow_softly##N(float##N x) {                                               \
    uint##N bits = as_uint##N(x), size = bits & 0x7fffffffu;                                    \
    uint##N narrow = (size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13;                   \
    /* Adding a half rounds to multiples of the smallest float16. */                            \
    narrow = size < 0x38800000u ? as_uint##N(as_float##N(size) + 0.5f) - 0x3f000000u : narrow;  \
    narrow = size >= 0x47800000u ? (uint##N)0x7c00u : narrow;                                   \
    narrow = size > 0x7f800000u ? (uint##N)0x7e00u : narrow;                                    \
    return convert_ushort##N(narrow | (bits >> 16 & 0x8000u));                                  \
  }

SOFT_HALVES()
SOFT_HALVES(2)
SOFT_HALVES(4)
SOFT_HALVES(8)
SOFT_HALVES(16)
