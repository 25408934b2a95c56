// Complex arithmetic. R is the type of a chunk of real parts.

// Fused as NumPy's is on processors that have the instruction.
INLINE T F(multiply)(T a, T b) {
  return F(make)(fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re));
}

// Smith's method, as in NumPy: no square of a part is formed, so none overflows.
INLINE T F(divide)(T a, T b) {
  VECTOR(MASK) wide = fabs(b.re) >= fabs(b.im), zero = (b.re == 0) & (b.im == 0);
  R large = wide ? b.re : b.im, small = wide ? b.im : b.re;
  R ratio = zero ? (R)0 : small / large;
  R scale = 1 / (zero ? (R)0 : large + small * ratio);
  R re = wide ? a.re + a.im * ratio : a.re * ratio + a.im;
  R im = wide ? a.im - a.re * ratio : a.im * ratio - a.re;
  return F(make)((zero ? a.re : re) * scale, (zero ? a.im : im) * scale);
}

INLINE T F(reciprocal)(T a) {
  VECTOR(MASK) wide = fabs(a.re) >= fabs(a.im);
  R large = wide ? a.re : a.im, small = wide ? a.im : a.re;
  R ratio = small / large, size = large + small * ratio;
  return F(make)((wide ? (R)1 : ratio) / size, -(wide ? ratio : (R)1) / size);
}

// Exchanging the parts turns asin into asinh, and the like.
INLINE T F(swap)(T a) { return F(make)(a.im, a.re); }
INLINE T F(scale)(T a, R factor) { return F(make)(a.re * factor, a.im * factor); }
