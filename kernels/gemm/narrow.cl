// Many rows of at most LANES elements times a vector or a few columns, on CPUs. Neither would fill
// the vectors of the other kernels. B is held with zeros to fill its lanes.

#include "gemm/cpu_tasks.h"

#define READS_PADDING IS_PADDED
#define TOGETHER 8  // rows whose sums are in flight

// Returns the sums of each `count` neighbouring lanes of `count` vectors. That is a constant.
INLINE Lanes add_runs(Lanes *x, int count) {
  UNROLL for (int pairs = LANES / 2; pairs; pairs /= 2)
    UNROLL for (int r = 0; r < pairs; r++)
      if (pairs < count) {
        Lanes low = x[2 * r], high = x[2 * r + 1];
        x[r] = ADD((Lanes)(low.even, high.even), (Lanes)(low.odd, high.odd));
      }
  return x[0];
}

// For rows that are a constant `pitch` apart, which divides LANES. Returns how many it has done.
INLINE int dot_close_rows(global const ELEMENT *a, int pitch, int m, int k, const SUM *b,
                          global RESULT *c) {
  SUM repeated[LANES], places[LANES];
  ROLLED for (int i = 0; i < LANES; i++) repeated[i] = b[i % pitch], places[i] = i % pitch;
  Lanes y = VECTOR(vload)(0, repeated), place = VECTOR(vload)(0, places);
  int i = 0;
  ROLLED for (; i + LANES < m; i += LANES, a += LANES * pitch) {
    Lanes terms[LANES];
    UNROLL for (int r = 0; r < LANES; r++)
      if (r < pitch)
        terms[r] = MULTIPLY_ADD(place < (SUM)k ? READ_LANES(a + r * LANES) : (Lanes)0, y, (Lanes)0);
    Lanes sums = add_runs(terms, pitch);
    WRITE_LANES(sums, c + i);
  }
  return i;
}

// The rows are contiguous. LANES of them share the work of adding up their lanes.
OUTLINED void times_vector(global const ELEMENT *a, long a_row, int m, int k, const SUM *b,
                           global RESULT *c, global SUM *scratch) {
  int i = 0;
  UNROLL for (int pitch = 2; pitch < LANES; pitch *= 2)
    if (a_row == pitch && k <= pitch) i = dot_close_rows(a, pitch, m, k, b, c);
  Lanes y = VECTOR(vload)(0, b);
  ROLLED for (; i < m; i += LANES) {
    Lanes terms[LANES];
    UNROLL for (int r = 0; r < LANES; r++)
      terms[r] = MULTIPLY_ADD(read_and_clear(a + MIN(i + r, m - 1) * a_row, k), y, (Lanes)0);
    Lanes sums = add_runs(terms, LANES);
    if (i + LANES <= m) {
      WRITE_LANES(sums, c + i);
    } else {
      STORE(SUM, sums, scratch);
      write_results(scratch, m - i, c + i);
    }
  }
}

// Each row's results are stored as a whole vector, over whose end the next row's are written.
OUTLINED void times_matrix(global const ELEMENT *a, long a_row, long a_column, int m, int n, int k,
                           const SUM *b, global RESULT *c, global SUM *scratch) {
  ROLLED for (int i = 0; i < m; i += TOGETHER) {
    global const ELEMENT *rows[TOGETHER];
    Lanes sums[TOGETHER];
    UNROLL for (int r = 0; r < TOGETHER; r++) rows[r] = a + MIN(i + r, m - 1) * a_row, sums[r] = 0;
    ROLLED for (int at = 0; at < k; at++) {
      Lanes y = VECTOR(vload)(at, b);
      UNROLL for (int r = 0; r < TOGETHER; r++)
        sums[r] = MULTIPLY_ADD((Lanes)(SUM)READ(rows[r] + at * a_column), y, sums[r]);
    }
    if ((m - i - TOGETHER) * n >= LANES) {
      UNROLL for (int r = 0; r < TOGETHER; r++) WRITE_LANES(sums[r], c + (i + r) * n);
    } else {
      UNROLL for (int r = 0; r < TOGETHER; r++) STORE(SUM, sums[r], scratch + r * n);
      write_results(scratch, MIN(TOGETHER, m - i) * n, c + i * n);
    }
  }
}

OUTLINED void multiply_block(const Plan *plan, global const ELEMENT *a, global const ELEMENT *b,
                             int m, int n, long k, global RESULT *c, global SUM *partial,
                             global SUM *scratch) {
  SUM held[LANES * LANES];
  int pitch = n == 1 ? 1 : LANES;
  ROLLED for (int i = 0; i < k * pitch; i += LANES) VECTOR(vstore)((Lanes)0, 0, held + i);
  ROLLED for (int i = 0; i < k; i++)
    ROLLED for (int j = 0; j < n; j++)
      held[i * pitch + j] = READ(b + i * plan->b_row + j * plan->b_column);
  if (n == 1) times_vector(a, plan->a_row, m, k, held, c, scratch);
  else times_matrix(a, plan->a_row, plan->a_column, m, n, k, held, c, scratch);
}
