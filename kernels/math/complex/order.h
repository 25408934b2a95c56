// NumPy orders complex numbers by real part, then by imaginary part.

INLINE VECTOR(char) F(isnan)(T a) { return BOOL((a.re != a.re) | (a.im != a.im)); }

INLINE VECTOR(char) F(less)(T a, T b) {
  VECTOR(MASK) ordered = (a.im == a.im) & (b.im == b.im);
  return BOOL(((a.re < b.re) & ordered) | ((a.re == b.re) & (a.im < b.im)));
}
INLINE VECTOR(char) F(equal)(T a, T b) { return BOOL((a.re == b.re) & (a.im == b.im)); }
INLINE VECTOR(char) F(less_equal)(T a, T b) { return F(less)(a, b) | F(equal)(a, b); }

INLINE T F(maximum)(T a, T b) { return F(choose)(F(isnan)(a) | F(less_equal)(b, a), a, b); }
INLINE T F(minimum)(T a, T b) { return F(choose)(F(isnan)(a) | F(less_equal)(a, b), a, b); }
INLINE T F(fmax)(T a, T b) { return F(choose)(F(isnan)(b) | F(less_equal)(b, a), a, b); }
INLINE T F(fmin)(T a, T b) { return F(choose)(F(isnan)(b) | F(less_equal)(a, b), a, b); }
