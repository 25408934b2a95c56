// 16-bit floats are stored as bits and computed as float, so they need no extension.
// Both directions round to nearest even.

#if HAS_PTX
INLINE float widen_half(ushort bits) {
  float x;
  asm("{.reg .b16 h; mov.b16 h, %1; cvt.f32.f16 %0, h;}" : "=f"(x) : "h"(bits));
  return x;
}
INLINE ushort narrow_half(float x) {
  ushort bits;
  asm("{.reg .b16 h; cvt.rn.f16.f32 h, %1; mov.b16 %0, h;}" : "=h"(bits) : "f"(x));
  return bits;
}
#define WIDEN_LANE(number, lane) widen_half(bits.lane)
#define NARROW_LANE(number, lane) narrow_half(x.lane)
INLINE VECTOR(float) widen_f16(VECTOR(ushort) bits) { return (VECTOR(float))(LANES(WIDEN_LANE)); }
INLINE VECTOR(ushort) narrow_f16(VECTOR(float) x) { return (VECTOR(ushort))(LANES(NARROW_LANE)); }
#elif !HAS_EXACT_HALVES
INLINE VECTOR(float) widen_f16(VECTOR(ushort) bits) { return VECTOR(widen_softly)(bits); }
INLINE VECTOR(ushort) narrow_f16(VECTOR(float) x) { return VECTOR(narrow_softly)(x); }
#else
INLINE VECTOR(float) widen_f16(VECTOR(ushort) bits) {
  return VECTOR(vload_half)(0, (const half *)&bits);
}
INLINE VECTOR(ushort) narrow_f16(VECTOR(float) x) {
  VECTOR(ushort) bits;
  JOIN(VECTOR(vstore_half), _rte)(x, 0, (half *)&bits);
  return bits;
}
#endif

INLINE VECTOR(float) widen_bf16(VECTOR(ushort) bits) { return AS(float, CONVERT(uint, bits) << 16); }
INLINE VECTOR(ushort) narrow_bf16(VECTOR(float) x) {
  VECTOR(uint) bits = AS(uint, x);
  bits = x != x ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1u);
  return CONVERT(ushort, bits >> 16);
}
