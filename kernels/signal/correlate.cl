// out[k] = the sum over j of signal[k - before + j] * taps[j], leaving out the terms that lie
// beyond the signal's ends. A work-item computes BLOCKS blocks, each of 4 vectors of LANES outputs.

#if LANES == 1
typedef T Vector;
#define LOAD(p) (*(p))
#define STORE(v, p) (*(p) = (v))
#else
typedef JOIN(T, LANES) Vector;
#define LOAD(p) JOIN(vload, LANES)(0, p)
#define STORE(v, p) JOIN(vstore, LANES)(v, 0, p)
#endif

#if IS_REAL
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#define WIDTH (4 * LANES)
#define DEPTH 256  // terms that are added one after another

typedef struct {
  long signal_offset, length, taps_offset, taps, before, start, stop;
} Job;

// Adds to a block the terms from tap `low` to tap `high`, for which some outputs have no sample.
INLINE void add_edge(T *block, global const T *signal, global const T *taps, long length, long at,
                     long low, long high) {
  if (low >= high) return;
  for (int i = 0; i < WIDTH; i++) {
    T sum = 0;
    for (long j = max(low, -at - i); j < min(high, length - at - i); j++)
      sum = MULTIPLY_ADD(signal[at + i + j], taps[j], sum);
    block[i] += sum;
  }
}

kernel void run(global const T *signal, global const T *taps, global T *out, Job job) {
  signal += job.signal_offset;
  taps += job.taps_offset;
  const long first = job.start + (long)get_global_id(0) * (BLOCKS * WIDTH);
  for (long k = first; k < min(first + BLOCKS * WIDTH, job.stop); k += WIDTH) {
    // From tap `low` to tap `high`, every output of the block has a sample.
    const long at = k - job.before;
    const long low = clamp(-at, (long)0, job.taps);
    const long high = clamp(job.length - at - (WIDTH - 1), low, job.taps);
    const Vector zero = 0;
    Vector total[4] = {zero, zero, zero, zero};
    for (long top = low; top < high; top += DEPTH) {
      Vector sum[4] = {zero, zero, zero, zero};
      global const T *samples = signal + at + top;
      const int count = min(high - top, (long)DEPTH);
      for (int j = 0; j < count; j++) {
        const Vector tap = taps[top + j];
        UNROLL for (int v = 0; v < 4; v++)
          sum[v] = MULTIPLY_ADD(LOAD(samples + j + v * LANES), tap, sum[v]);
      }
      UNROLL for (int v = 0; v < 4; v++) total[v] += sum[v];
    }
    if (low == 0 && high == job.taps && k + WIDTH <= job.stop) {
      UNROLL for (int v = 0; v < 4; v++) STORE(total[v], out + k + v * LANES);
      continue;
    }
    T block[WIDTH];
    UNROLL for (int v = 0; v < 4; v++) STORE(total[v], block + v * LANES);
    add_edge(block, signal, taps, job.length, at, 0, low);
    add_edge(block, signal, taps, job.length, at, high, job.taps);
    for (int i = 0; i < WIDTH && k + i < job.stop; i++) out[k + i] = block[i];
  }
}
