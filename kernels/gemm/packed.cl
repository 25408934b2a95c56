// The matrix product on CPUs: tiles of registers, fed from packed blocks.
//
//                          +-------+-------+---+
//                    depth | panel | panel |   |  block of B: stays in the level 2 cache
//                          +-------+-------+---+
//            depth           PANEL
//         +---------+      +-------+-------+---+
//    ROWS | level 1 |      | tile  |  ->   |   |  a tile is ROWS x VECTORS vector registers
//         +---------+      +-------+-------+---+
//         |    |    |      |                   |  A is packed STRIP rows at a time
//         |    v    |      |    block of C     |
//         +---------+      +-------------------+
//
// An operand that already has the type of the sums, in a layout that suits, is not packed.

#include "gemm/cpu_tasks.h"
#include "gemm/cpu_pack.h"

// Part of A that is needed soon, and fetched one step of k at a time while a tile is computed.
typedef struct {
  global const ELEMENT *start;
  long row, column;
  int rows;
} Ahead;

INLINE void put(Lanes x, global SUM *to, bool adds) {
  if (adds) x = ADD(x, LOAD(SUM, to));
  STORE(SUM, x, to);
}

// Stores a tile, or adds it to `c`. If there is an `edge`, each row's last vector is stored there
// instead. `vectors` is a constant wherever this is inlined.
INLINE void multiply_tile(int vectors, global const SUM *a, long a_row, long a_column,
                          global const SUM *b, long b_row, int rows, int depth, global SUM *c,
                          long c_row, bool adds, global SUM *edge, Ahead ahead) {
  Lanes sums[ROWS][VECTORS];
  global const SUM *a_rows[ROWS];
  UNROLL for (int i = 0; i < ROWS; i++) {
    a_rows[i] = a + MIN(i, rows - 1) * a_row;
    UNROLL for (int j = 0; j < VECTORS; j++) {
      sums[i][j] = 0;
      if (j < vectors) PREFETCH(c + MIN(i, rows - 1) * c_row + j * LANES);
    }
  }
  long at = 0;
  ROLLED for (int k = 0; k < depth; k++, at += a_column, b += b_row) {
    PREFETCH(ahead.start);
    ahead.start += ahead.column;
    Lanes y[VECTORS];
    UNROLL for (int j = 0; j < VECTORS; j++)
      if (j < vectors) y[j] = LOAD(SUM, b + j * LANES);
    UNROLL for (int i = 0; i < ROWS; i++) {
      Lanes x = a_rows[i][at];
      UNROLL for (int j = 0; j < VECTORS; j++)
        if (j < vectors) sums[i][j] = MULTIPLY_ADD(x, y[j], sums[i][j]);
    }
  }
  UNROLL for (int i = 0; i < ROWS; i++, c += c_row) {
    if (i >= rows) continue;
    UNROLL for (int j = 0; j < VECTORS; j++) {
      if (j == vectors - 1 && edge) STORE(SUM, sums[i][j], edge + i * LANES);
      else if (j < vectors) put(sums[i][j], c + j * LANES, adds);
    }
  }
}

#define PUT_PIECE(size)                                               \
  if (size < LANES && count & size) {                                 \
    SUM piece[size];                                                  \
    UNROLL for (int l = 0; l < size; l++) piece[l] = from[l];         \
    if (adds) UNROLL for (int l = 0; l < size; l++) piece[l] = ADD(piece[l], to[l]); \
    UNROLL for (int l = 0; l < size; l++) to[l] = piece[l];           \
    from += size, to += size;                                         \
  }

// Stores or adds the first `count` lanes of each vector in `edge`.
OUTLINED void put_edge(global const SUM *edge, int rows, int count, global SUM *c, long c_row,
                       bool adds) {
  ROLLED for (int i = 0; i < rows; i++) {
    global const SUM *from = edge + i * LANES;
    global SUM *to = c + i * c_row;
    PUT_PIECE(8) PUT_PIECE(4) PUT_PIECE(2) PUT_PIECE(1)
  }
}

// Computes up to ROWS rows of `n` sums.
OUTLINED void multiply_rows(global const SUM *a, long a_row, long a_column, global const SUM *b,
                            long b_row, long b_panel, int rows, int n, int depth, global SUM *c,
                            long c_row, bool adds, global SUM *edge, Ahead ahead) {
  ROLLED for (; n > 0; n -= PANEL, b += b_panel, c += PANEL) {
    int width = MIN(n, PANEL), extra = width % LANES;
    UNROLL for (int vectors = 1; vectors <= VECTORS; vectors++)
      if (WHOLE_LANES(width) == vectors * LANES)
        multiply_tile(vectors, a, a_row, a_column, b, b_row, rows, depth, c, c_row, adds,
                      extra ? edge : 0, ahead);
    if (extra) put_edge(edge, rows, extra, c + width - extra, c_row, adds);
    if (--ahead.rows > 0) ahead.start += ahead.row;
  }
}

OUTLINED void multiply_block(const Plan *plan, global const ELEMENT *a, global const ELEMENT *b,
                             int m, int n, long k, global RESULT *c, global SUM *partial,
                             global SUM *scratch) {
  global SUM *edge = scratch, *packed_b = scratch + ROWS * LANES;
  global SUM *packed_a = scratch + plan->a_scratch;
  long c_row = plan->n * PARTS;
  ROLLED for (long done = 0; done < k; done += plan->depth) {
    int depth = MIN(plan->depth, k - done), padded = WHOLE_LANES(depth * PARTS);
    global const ELEMENT *block = b + done * plan->b_row;
    global const SUM *right = (global const SUM *)block;
    long b_row = plan->b_row, b_panel = PANEL;
    if (plan->packs_b) {
      right = packed_b, b_row = MIN(PANEL, WHOLE_LANES(n * PARTS)), b_panel = padded * PANEL;
      pack(block, plan->b_row, plan->b_column, depth, n, packed_b, b_row, b_panel);
    }

    global const SUM *left = (global const SUM *)(a + done * plan->a_column);
    long a_row = plan->a_row, a_column = PARTS == 1 ? plan->a_column : 1;
    ROLLED for (int i = 0; i < m; i += ROWS, left += ROWS * a_row) {
      if (plan->packs_a && i % STRIP == 0) {
        // The extra vector keeps rows from sharing cache sets.
        left = packed_a, a_row = (padded + LANES) * PARTS, a_column = 1;
        pack(a + i * plan->a_row + done * plan->a_column, plan->a_row, plan->a_column,
             MIN(STRIP, m - i), depth, packed_a, padded + LANES, PANEL);
      }
      int rows = MIN(ROWS, m - i), width = n * PARTS;
      global SUM *sums = (partial ? partial : (global SUM *)c) + i * c_row;
      long sums_row = c_row;
      bool narrows = NARROWS && !partial;
      if (narrows) {  // with only one pass over k, the same few rows serve again and again
        sums_row = plan->sums_row, width = WHOLE_LANES(n);
        sums = scratch + plan->sums_scratch + (k > plan->depth ? i * sums_row : 0);
      }
      int next = i + (plan->packs_a ? STRIP : ROWS);
      long entry = next < m ? 0 : plan->a_batch[2];
      if (next >= m) next = MIN(next - m, m - 1);
      Ahead ahead = {a + entry + next * plan->a_row + done * plan->a_column, plan->a_row,
                     plan->a_column / PARTS, MIN(ROWS, m - next)};
      multiply_rows(left, a_row, a_column, right, b_row, b_panel, rows, width, depth * PARTS, sums,
                    sums_row, done > 0, edge, ahead);
      if (narrows && done + depth == k)
        ROLLED for (int r = 0; r < rows; r++)
          write_results(sums + r * sums_row, n, c + (i + r) * c_row);
    }
  }
}
