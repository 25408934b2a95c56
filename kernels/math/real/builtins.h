// The driver's own functions.

INLINE T F(exp)(T a) { return exp(a); }
INLINE T F(exp2)(T a) { return exp2(a); }
INLINE T F(expm1)(T a) { return expm1(a); }
INLINE T F(log)(T a) { return log(a); }
INLINE T F(log2)(T a) { return log2(a); }
INLINE T F(log10)(T a) { return log10(a); }
INLINE T F(log1p)(T a) { return log1p(a); }
INLINE T F(sin)(T a) { return sin(a); }
INLINE T F(cos)(T a) { return cos(a); }
INLINE T F(tan)(T a) { return tan(a); }
INLINE T F(asin)(T a) { return asin(a); }
INLINE T F(acos)(T a) { return acos(a); }
INLINE T F(atan)(T a) { return atan(a); }
INLINE T F(sinh)(T a) { return sinh(a); }
INLINE T F(cosh)(T a) { return cosh(a); }
INLINE T F(tanh)(T a) { return tanh(a); }
INLINE T F(asinh)(T a) { return asinh(a); }
INLINE T F(acosh)(T a) { return acosh(a); }
INLINE T F(atanh)(T a) { return atanh(a); }
INLINE T F(cbrt)(T a) { return cbrt(a); }
INLINE T F(sqrt)(T a) { return sqrt(a); }
INLINE T F(floor)(T a) { return floor(a); }
INLINE T F(ceil)(T a) { return ceil(a); }
INLINE T F(trunc)(T a) { return trunc(a); }
INLINE T F(rint)(T a) { return rint(a); }
INLINE T F(atan2)(T a, T b) { return atan2(a, b); }
INLINE T F(hypot)(T a, T b) { return hypot(a, b); }
INLINE T F(fmod)(T a, T b) { return fmod(a, b); }
INLINE T F(power)(T a, T b) { return pow(a, b); }
INLINE T F(divide)(T a, T b) { return a / b; }
