// A real matrix times one vector, or a few, on CPUs. Memory sets the pace, so the matrix is read
// once, where it lies, as STREAMS contiguous rows at a time.
//
// If A and B are both contiguous along k, each result is a dot product. Otherwise m is 1, B is
// contiguous along n, and its rows are scaled and added.

#include "gemm/cpu_tasks.h"

#define READS_PADDING IS_PADDED
#define AHEAD (2048 / (int)sizeof(ELEMENT))  // how far before its use an element is fetched
#define PASS 8  // runs of `depth` terms in a pass over the rows, which keeps the vectors cached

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

// Rows of an operand, and how far apart their results lie.
typedef struct {
  global const ELEMENT *start;
  long stride;
  int count, to_stride;
} Rows;

// Stores or adds the dot products, over `k` elements, of each row of `many` with each of `few`.
// Each run of `depth` terms is summed by itself.
OUTLINED void dot_rows(Rows many, Rows few, int k, int depth, global SUM *to, bool adds) {
  int share = (many.count + STREAMS - 1) / STREAMS;  // a stream runs on from one row to the next
  // The processor follows long streams best by itself. After short ones comes the next matrix.
  long ahead = share * many.stride < 4 * AHEAD ? many.count * many.stride : 0;
  ROLLED for (int i = 0; i < share; i++)
    ROLLED for (int from = 0; from < k; from += depth)
      ROLLED for (int j = 0; j < few.count; j++) {
        global const ELEMENT *rows[STREAMS], *other = few.start + j * few.stride;
        Lanes sums[STREAMS];
        UNROLL for (int r = 0; r < STREAMS; r++)
          rows[r] = many.start + MIN(r * share + i, many.count - 1) * many.stride, sums[r] = 0;
        int at = from, end = MIN(k, from + depth);
        ROLLED for (; at + LANES <= end; at += LANES) {
          Lanes y = READ_LANES(other + at);
          if (ahead) UNROLL for (int r = 0; r < STREAMS; r++) PREFETCH(rows[r] + at + ahead);
          UNROLL for (int r = 0; r < STREAMS; r++)
            sums[r] = MULTIPLY_ADD(READ_LANES(rows[r] + at), y, sums[r]);
        }
        if (at < end) {
          Lanes y = read_and_clear(other + at, end - at);
          UNROLL for (int r = 0; r < STREAMS; r++)
            sums[r] = MULTIPLY_ADD(read_and_clear(rows[r] + at, end - at), y, sums[r]);
        }
        UNROLL for (int r = 0; r < STREAMS; r++) {
          if (r * share + i >= many.count) continue;
          global SUM *result = to + (r * share + i) * many.to_stride + j * few.to_stride;
          *result = ADD(add_lanes(sums[r]), adds || from ? *result : 0);
        }
      }
}

// Adds `count` scaled rows to `to`. `count` is a constant wherever this is inlined.
INLINE void add_rows(int count, global const ELEMENT *a, long a_column, global const ELEMENT *b,
                     long b_row, int n, global SUM *to) {
  Lanes scales[STREAMS];
  UNROLL for (int r = 0; r < STREAMS; r++)
    if (r < count) scales[r] = (SUM)READ(a + r * a_column);
  ROLLED for (int j = 0; j < n; j += LANES) {
    long ahead = j + AHEAD < n ? j + AHEAD : j + AHEAD - n + count * b_row;
    Lanes sum = 0;
    UNROLL for (int r = 0; r < STREAMS; r++)
      if (r < count) {
        PREFETCH(b + r * b_row + ahead);
        sum = MULTIPLY_ADD(scales[r], READ_SOME(b + r * b_row + j, n - j), sum);
      }
    STORE(SUM, ADD(sum, LOAD(SUM, to + j)), to + j);
  }
}

OUTLINED void combine_rows(global const ELEMENT *a, long a_column, global const ELEMENT *b,
                           long b_row, int n, long k, long depth, global SUM *to) {
  global SUM *sums = to + WHOLE_LANES(n);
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

OUTLINED void multiply_block(const Plan *plan, global const ELEMENT *a, global const ELEMENT *b,
                             int m, int n, long k, global RESULT *c, global SUM *partial,
                             global SUM *scratch) {
  if (plan->a_column == 1 && plan->b_row == 1)
    ROLLED for (long done = 0; done < k; done += PASS * plan->depth) {
      Rows left = {a + done, plan->a_row, m, n}, right = {b + done, plan->b_column, n, 1};
      int length = MIN(PASS * plan->depth, k - done);
      dot_rows(m < n ? right : left, m < n ? left : right, length, plan->depth, scratch, done > 0);
    }
  else
    combine_rows(a, plan->a_column, b, plan->b_row, n, k, plan->depth, scratch);

  // Rows that are whole lie end to end.
  int rows = n == plan->n ? 1 : m, length = n == plan->n ? m * n : n;
  ROLLED for (int i = 0; i < rows; i++) {
    global const SUM *sums = scratch + i * length;
    if (!partial) write_results(sums, length, c + i * plan->n);
    else ROLLED for (int j = 0; j < length; j++) partial[i * plan->n + j] = sums[j];
  }
}
