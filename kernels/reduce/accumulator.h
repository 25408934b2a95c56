// What reduction kernels share. T and F() describe the accumulator's dtype. The generated `compute`
// gives a chunk of input, and COMBINE is a row of the op table, and RESULT() is F() for what is stored.
//
// ALONG = 1: lanes run along the reduced axes. A step is a chunk, and an output is one element.
// ALONG = 0: lanes run across the kept axes. A step is one position, and an output is a chunk.
//
// The steps of an output are cut into `args.segments`, whose results a second launch reduces.
// Sums are taken in blocks of BLOCK steps, which makes them about as accurate as pairwise sums.

#define NO_POSITION ((indices_t)(WIDE_INDEX ? LONG_MAX : INT_MAX))
#define TURN(type, x, first, second) ((type)(x.first, x.second))

typedef struct {
  T value;
#if FINDS_POSITION
  indices_t position;
#endif
} Total;

INLINE Total nothing(void) {
  Total total;
  total.value = F(splat)(IDENTITY);
#if FINDS_POSITION
  total.position = NO_POSITION;
#endif
  return total;
}

#if FINDS_POSITION
// COMBINE says whether its first operand is strictly better.
INLINE Total pick(VECTOR(char) take_b, Total a, Total b) {
  a.value = F(choose)(take_b, b.value, a.value);
  a.position = CONVERT(INDEX, take_b) ? b.position : a.position;
  return a;
}
// Add what comes later in the input. Values that equal IDENTITY are never taken, so they keep
// NO_POSITION; such a result wins only if all values are equal, and then the answer is 0.
INLINE Total append(Total a, Total b) { return pick(COMBINE(b.value, a.value), a, b); }
// Add what may lie anywhere: ties go to the lower position.
INLINE Total merge(Total a, Total b) {
  VECTOR(char) earlier = BOOL(b.position < a.position);
  return pick(COMBINE(b.value, a.value) | (earlier & ~COMBINE(a.value, b.value)), a, b);
}
#define FOUND(total) CONVERT(long, total.position == NO_POSITION ? (indices_t)0 : total.position)
#else
INLINE Total merge(Total a, Total b) {
  a.value = COMBINE(a.value, b.value);
  return a;
}
#define append merge
#endif

// Merge all lanes into lane 0: each round merges even lanes with odd ones.
INLINE Total fold(Total total) {
  UNROLL for (int lanes = W; lanes > 1; lanes /= 2) {
    Total even, odd;
#if IS_COMPLEX
    T z = total.value;
    even.value = F(make)(TURN(R, z.re, even, odd), TURN(R, z.im, even, odd));
    odd.value = F(make)(TURN(R, z.re, odd, even), TURN(R, z.im, odd, even));
#else
    even.value = TURN(T, total.value, even, odd);
    odd.value = TURN(T, total.value, odd, even);
#endif
#if FINDS_POSITION
    even.position = TURN(indices_t, total.position, even, odd);
    odd.position = TURN(indices_t, total.position, odd, even);
#endif
    total = merge(even, odd);
  }
  return total;
}

INLINE Total take_step(BUFFERS, Args args, index_t output, index_t step) {
  Total next;
  Chunk chunk = locate(args, ALONG ? step : output);
  next.value = compute(BUFFER_NAMES, args, chunk, ALONG ? output : step);
#if ALONG
  if (GPU_STYLE || chunk.count < W)
    next.value = F(choose)(BOOL(LANE_NUMBERS < chunk.count), next.value, nothing().value);
#endif
#if FINDS_POSITION && ALONG
  next.position = chunk.row * args.length + chunk.first + LANE_NUMBERS;
#elif FINDS_POSITION
  next.position = (indices_t)step;
#endif
  return next;
}

// Reduce `count` steps, `stride` apart.
INLINE Total take_block(BUFFERS, Args args, index_t output, index_t step, int stride, int count) {
  Total total = nothing();
  UNROLL_STEPS for (int i = 0; i < count; i++)
    total = append(total, take_step(BUFFER_NAMES, args, output, step + i * stride));
  return total;
}

// Reduce the steps from `step` to `end`, `1 << shift` apart.
INLINE Total take_steps(BUFFERS, Args args, index_t output, index_t step, index_t end, int shift) {
  Total total = nothing();
  for (; step < end; step += BLOCK << shift) {
    int count = (int)min(((end - step - 1) >> shift) + 1, (index_t)BLOCK);
    total = append(total, take_block(BUFFER_NAMES, args, output, step, 1 << shift, count));
  }
  return total;
}

// Results are laid out as [output][segment] when ALONG, and otherwise as [segment][output].
#define RESULTS global RESULT(stored) *values, global long *places
INLINE void finish(RESULTS, Args args, index_t output, index_t segment, Total total) {
#if ALONG
  index_t at = output * args.segments.size + segment;
  RESULT(store_first)(values + at, total.value);
#if FINDS_POSITION
  places[at] = FOUND(total).s0;
#endif
#else
  Chunk chunk = locate(args, output);
  index_t at = (segment * args.rows + chunk.row) * args.length + chunk.first;
  RESULT(store_contiguous)(values + at, total.value, chunk.count);
#if FINDS_POSITION
  store_contiguous_i64(places + at, FOUND(total), chunk.count);
#endif
#endif
}
