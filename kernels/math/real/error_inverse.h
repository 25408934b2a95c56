// Inverses of the error function, from w = -log(1 - y^2).

// erfinv(y), given also rest = 1 - |y|, which is exact where it is small.
INLINE T F(erfinv_given)(T y, T rest) {
  // erfinv(y) / y, in w - 3
#if BITS == 32
  const S near[] = {
      6.751921e-10f, -5.4306257e-09f, -1.9426711e-08f, 4.475672e-07f, -1.7674982e-06f,
      -1.2703186e-05f, 0.00019510192f, -0.00083620637f, -0.005738166f, 0.24163042f, 1.623542f};
#else
  const S near[] = {
      4.227077916434551e-21, -1.0155409963159694e-20, -3.859543802372078e-19, 2.038492755460311e-18,
      1.274711679665735e-17, -1.6249087563903368e-16, 2.7569081918015037e-16, 6.338319125043601e-15,
      -5.2942848513333265e-14, 6.195917605823847e-15, 2.6990340969813607e-12,
      -1.7328563538941474e-11, -3.142578803605201e-11, 1.110797500171456e-09,
      -5.467178461610081e-09, -2.3688726413848473e-08, 4.499854247525893e-07,
      -1.748002096534859e-06, -1.2716422638192975e-05, 0.00019506132441363052,
      -0.0008361817769094989, -0.005738135221005945, 0.2416304041661583, 1.6235420064648298};
#endif
  // erfinv(y) / sqrt(w), in 1 / sqrt(w)
#if BITS == 32
  const S far[] = {
      4.922219f, -12.370006f, 12.84864f, -8.023399f, 3.7401626f, -1.0998867f, -0.03495379f,
      1.0005007f};
#else
  const S far[] = {
      313.523462623888, -701.7372669631341, 684.8625015997595, -385.9300673971503,
      140.8311910494017, -36.32510193116797, 7.773622944696129, -1.4567938323650589,
      -0.017160928110056966, 1.000119559865478};
#endif
  T w = -F(log)(rest * (2 - rest)), result = y * F(polynomial)(w - 3, TERMS(near));
  if (ANY(w > 6)) {
    T root = sqrt(w), x = root * F(polynomial)(1 / root, TERMS(far));
#if BITS == 64  // one step of Halley's method for log(erfc(x)) = log(rest)
    T scaled = F(erfcx_of_size)(x), slope = M_2_SQRTPI / scaled;
    T step = (fma(-x, x, w) + F(log)(scaled * (2 - rest))) / slope;
    x += step / fma(step, 0.5 * slope - x, (T)1);
#endif
    result = w > 6 ? WITH_SIGN(rest == 0 ? (T)INFINITY : x, y) : result;
  }
  return result;
}

INLINE T F(erfinv)(T y) { return F(erfinv_given)(y, 1 - fabs(y)); }
INLINE T F(erfcinv)(T y) { return F(erfinv_given)(1 - y, y > 1 ? 2 - y : y); }

INLINE T F(ndtri)(T p) {
  T tail = p > (S)0.5f ? 1 - p : p;
  return LITERAL(1.41421356237309504880) * F(erfinv_given)(2 * p - 1, 2 * tail);
}
