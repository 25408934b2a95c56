// A real matrix times a vector on CPUs. Memory sets the pace, so the matrix is read once, where it
// lies, as STREAMS contiguous rows at a time.
//
// If n is 1, A and B are contiguous along k, and each result is a dot product. Otherwise m is 1, B
// is contiguous along n, and its rows are scaled and added.

#include "gemm/cpu_tasks.h"

#define AHEAD (2048 / (int)sizeof(ELEMENT))  // how far before its use an element is fetched

INLINE SUM add_lanes(Lanes x) {
#if LANES == 16
  JOIN(SUM, 8) x8 = ADD(x.lo, x.hi);
#elif LANES == 8
  Lanes x8 = x;
#endif
#if LANES >= 8
  JOIN(SUM, 4) x4 = ADD(x8.lo, x8.hi);
#elif LANES == 4
  Lanes x4 = x;
#endif
#if LANES >= 4
  JOIN(SUM, 2) x2 = ADD(x4.lo, x4.hi);
#else
  Lanes x2 = x;
#endif
  return ADD(x2.lo, x2.hi);
}

__constant SUM POSITIONS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Loads `count` elements, and zeros after them.
INLINE Lanes read_and_clear(__global const ELEMENT *p, int count) {
  return VECTOR(vload)(0, POSITIONS) < (SUM)count ? READ_SOME(p, count) : (Lanes)0;
}

OUTLINED void dot_rows(__global const ELEMENT *a, long a_row, __global const ELEMENT *b, int m,
                       long k, long depth, __global SUM *to) {
  int share = (m + STREAMS - 1) / STREAMS;  // so that a stream runs on from one row to the next
  long ahead = share * a_row < 4 * AHEAD ? m * a_row : AHEAD;  // short streams: the next matrix
  ROLLED for (int i = 0; i < share; i++) {
    __global const ELEMENT *rows[STREAMS];
    Lanes totals[STREAMS];
    UNROLL for (int r = 0; r < STREAMS; r++)
      rows[r] = a + MIN(r * share + i, m - 1) * a_row, totals[r] = 0;
    long at = 0, whole = k & -LANES;
    ROLLED while (at < whole) {  // sums of sums lose less to rounding
      Lanes sums[STREAMS];
      UNROLL for (int r = 0; r < STREAMS; r++) sums[r] = 0;
      ROLLED for (long end = MIN(whole, at + depth); at < end; at += LANES) {
        Lanes y = READ_LANES(b + at);
        UNROLL for (int r = 0; r < STREAMS; r++) {
          PREFETCH(rows[r] + at + ahead);
          sums[r] = MULTIPLY_ADD(READ_LANES(rows[r] + at), y, sums[r]);
        }
      }
      UNROLL for (int r = 0; r < STREAMS; r++) totals[r] = ADD(totals[r], sums[r]);
    }
    if (at < k) {
      Lanes y = read_and_clear(b + at, k - at);
      UNROLL for (int r = 0; r < STREAMS; r++)
        totals[r] = MULTIPLY_ADD(read_and_clear(rows[r] + at, k - at), y, totals[r]);
    }
    UNROLL for (int r = 0; r < STREAMS; r++) to[r * share + i] = add_lanes(totals[r]);
  }
}

// Adds `count` scaled rows to `to`. `count` is a constant wherever this is inlined.
INLINE void add_rows(int count, __global const ELEMENT *a, long a_column, __global const ELEMENT *b,
                     long b_row, int n, __global SUM *to) {
  Lanes scales[STREAMS];
  UNROLL for (int r = 0; r < STREAMS; r++)
    if (r < count) scales[r] = (SUM)READ(a + r * a_column);
  ROLLED for (int j = 0; j < n; j += LANES) {
    Lanes sum = 0;
    UNROLL for (int r = 0; r < STREAMS; r++)
      if (r < count) {
        PREFETCH(b + r * b_row + j + AHEAD);
        sum = MULTIPLY_ADD(scales[r], READ_SOME(b + r * b_row + j, n - j), sum);
      }
    STORE(SUM, ADD(sum, LOAD(SUM, to + j)), to + j);
  }
}

OUTLINED void combine_rows(__global const ELEMENT *a, long a_column, __global const ELEMENT *b,
                           long b_row, int n, long k, long depth, __global SUM *to) {
  __global SUM *sums = to + WHOLE_LANES(n);
  ROLLED for (int j = 0; j < n; j += LANES) STORE(SUM, (Lanes)0, to + j);
  ROLLED for (long at = 0; at < k;) {
    long end = MIN(k, at + depth);
    ROLLED for (int j = 0; j < n; j += LANES) STORE(SUM, (Lanes)0, sums + j);
    ROLLED for (; at + STREAMS <= end; at += STREAMS)
      add_rows(STREAMS, a + at * a_column, a_column, b + at * b_row, b_row, n, sums);
    ROLLED for (; at < end; at++) add_rows(1, a + at * a_column, 0, b + at * b_row, 0, n, sums);
    ROLLED for (int j = 0; j < n; j += LANES)
      STORE(SUM, ADD(LOAD(SUM, to + j), LOAD(SUM, sums + j)), to + j);
  }
}

OUTLINED void multiply_block(const Plan *plan, __global const ELEMENT *a, __global const ELEMENT *b,
                             int m, int n, long k, __global RESULT *c, __global SUM *partial,
                             __global SUM *scratch) {
  if (plan->n == 1) dot_rows(a, plan->a_row, b, m, k, plan->depth, scratch);
  else combine_rows(a, plan->a_column, b, plan->b_row, n, k, plan->depth, scratch);
  if (!partial) write_results(scratch, m * n, c);
  else ROLLED for (int i = 0; i < m * n; i++) partial[i] = scratch[i];
}
