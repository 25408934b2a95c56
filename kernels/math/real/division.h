// Correctly rounded division and square roots. OpenCL promises those for double, but allows float
// some units in the last place unless the driver says otherwise. Where it does not, or where a
// probe finds it wrong, integers correct the driver's estimate.

#if BITS == 64 || HAS_EXACT_DIVISION

INLINE T F(divide)(T a, T b) { return a / b; }
INLINE T F(sqrt)(T a) { return sqrt(a); }

#else

INLINE T F(divide)(T a, T b) {
  return F(corrected_quotient)(a, b, F(mantissa)(a) / F(mantissa)(b));
}
INLINE T F(sqrt)(T a) { return F(corrected_root)(a, sqrt(F(radicand)(a))); }

#endif
