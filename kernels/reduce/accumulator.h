// The running total of one reduction. T and F() describe its dtype, and COMBINE is a row of the op
// table. A kernel includes this once for each kind of reduction, and OWN() tells them apart.
//
// Along rows, lanes run along the reduced axes. A step is a chunk, and an output is one element.
// Across rows, lanes run along the kept axes. A step is one position, and an output is a chunk.
//
// The steps of an output are cut into `args.segments`, whose results a second launch reduces.
// Sums are taken in blocks of BLOCK steps, which makes them about as accurate as pairwise sums.

#define Total OWN(Total)
#define nothing OWN(nothing)
#define pick OWN(pick)
#define append OWN(append)
#define merge OWN(merge)

#define NO_POSITION ((indices_t)(WIDE_INDEX ? LONG_MAX : INT_MAX))
#define FOUND(total) CONVERT(long, total.position == NO_POSITION ? (indices_t)0 : total.position)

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
#else
INLINE Total merge(Total a, Total b) {
  a.value = COMBINE(a.value, b.value);
  return a;
}
INLINE Total append(Total a, Total b) { return merge(a, b); }
#endif
