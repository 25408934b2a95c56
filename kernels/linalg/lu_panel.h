// The LU factors of a panel of at most WIDTH columns, by tournament pivoting.
//
// Rounds of `lu_choose.cl` narrow a tall panel down to one group, whose choice of pivots is final.
// `lu_eliminate.cl` then moves the rows and computes the rest of L. No group waits for another.
//
// Rows are counted from the panel's top. They are aligned, and padded to a multiple of WIDTH.

#include "linalg/number.h"

typedef JOIN(REAL, 4) Quad;

typedef struct {
  Place place;
  long rows, width, left, columns;  // `left` of the matrix's `columns` lie before the panel
} Panel;

INLINE void load_row(Number *row, global const Number *from, bool exists) {
  IN_REGISTERS for (int q = 0; q < WIDTH * PARTS / 4; q++) {
    Quad x = exists ? ((global const Quad *)from)[q] : (Quad)0;
#if PARTS == 2
    row[2 * q] = x.lo, row[2 * q + 1] = x.hi;
#else
    row[4 * q] = x.x, row[4 * q + 1] = x.y, row[4 * q + 2] = x.z, row[4 * q + 3] = x.w;
#endif
  }
}

INLINE void store_row(global Number *to, const Number *row) {
  IN_REGISTERS for (int q = 0; q < WIDTH * PARTS / 4; q++)
#if PARTS == 2
    ((global Quad *)to)[q] = (Quad)(row[2 * q], row[2 * q + 1]);
#else
    ((global Quad *)to)[q] = (Quad)(row[4 * q], row[4 * q + 1], row[4 * q + 2], row[4 * q + 3]);
#endif
}
