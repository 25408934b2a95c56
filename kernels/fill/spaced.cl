// `i * step + start` with the roundings of float64, in integers, for devices that have no float64.
// The result is rounded once more, to a narrower float, and stored as float32.

// The number `digits * 2^exponent`.
typedef struct {
  long digits, exponent;
} Real;

typedef struct {
  Real start, step;
  long count, precision, least_exponent;
} Job;

INLINE long length_of(long digits) { return 64 - (long)clz(abs(digits)); }

// Shifts right. The last bit remembers whether anything was lost.
INLINE ulong sticky_shift(ulong x, long by) {
  return by > 63 ? (ulong)(x != 0) : x >> by | (ulong)((x & ((1UL << by) - 1)) != 0);
}

// Rounds to nearest even, keeping `precision` bits at most and none below 2^least_exponent.
INLINE Real rounded(Real x, long precision, long least_exponent) {
  long drop = max(length_of(x.digits) - precision, least_exponent - x.exponent);
  if (drop > 0) {
    ulong size = abs(x.digits);
    size = drop == 1 ? size << 1 : sticky_shift(size, drop - 2);
    size = (size + 1 + (size >> 2 & 1)) >> 2;
    x.digits = x.digits < 0 ? -(long)size : (long)size;
    x.exponent += drop;
  }
  return x;
}

INLINE Real times(ulong i, Real x) {
  ulong high = mul_hi(i, abs(x.digits)), low = i * abs(x.digits);
  long by = 66 - (long)clz(high);
  if (high || low >> 62) {
    low = high << (64 - by) | sticky_shift(low, by);
    x.exponent += by;
  }
  x.digits = x.digits < 0 ? -(long)low : (long)low;
  return rounded(x, 53, -1074);
}

// Returns the digits of `x` for another exponent.
INLINE long aligned(Real x, long exponent) {
  long by = exponent - x.exponent;
  long size = by < 0 ? abs(x.digits) << -by : sticky_shift(abs(x.digits), by);
  return x.digits < 0 ? -size : size;
}

INLINE Real plus(Real a, Real b) {
  if (!a.digits) return b;
  if (!b.digits) return a;
  Real sum;
  sum.exponent = max(a.exponent + length_of(a.digits), b.exponent + length_of(b.digits)) - 61;
  sum.digits = aligned(a, sum.exponent) + aligned(b, sum.exponent);
  return rounded(sum, 53, -1074);
}

kernel void run(global float *out, Job job) {
  long i = get_global_id(0);
  if (i < job.count) {
    Real wide = plus(times(i, job.step), job.start);
    Real narrow = rounded(wide, job.precision, job.least_exponent);
    float size = ldexp((float)abs(narrow.digits), (int)narrow.exponent);
    out[i] = wide.digits < 0 ? -size : size;
  }
}
