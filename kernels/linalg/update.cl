// C -= A B, or C = A B, in place and in one launch: for the products inside a factorisation that
// are too small to repay the matrix kernels. A group of SIDE x SIDE items takes a tile of C, and an
// item 4 x 4 of its elements: neighbouring rows, and columns that are SIDE apart.

#include "linalg/number.h"

#define TILE (4 * SIDE)
#define LOADS (TILE * STEP / GROUP)

typedef struct {
  Place c, a, b;  // the rows of `b` are the columns of B
  long m, n, k, down, across, conjugates_a, conjugates_b, subtracts;
} Job;

typedef struct {
  Number of[4];
} ALIGNED Four;

// An item's share of each STEP-deep slice of an operand: LOADS elements, evenly spaced.
typedef struct {
  int outer, depth, outer_step, depth_step;
  long offset, stride;
} Share;

INLINE Share share_of(Place place, long entry, long first) {
  int item = get_local_id(0);
  bool along_k = abs(place.column) == 1;
  Share s;
  s.outer = along_k ? item / STEP : item % TILE;
  s.depth = along_k ? item % STEP : item / TILE;
  s.outer_step = along_k ? GROUP / STEP : 0;
  s.depth_step = along_k ? 0 : GROUP / TILE;
  s.offset = AT(place, entry, first + s.outer, s.depth);
  s.stride = s.outer_step * place.row + s.depth_step * place.column;
  return s;
}

INLINE void fetch(Number *to, global const Number *from, Share s, int outers, int depths) {
  UNROLL for (int l = 0; l < LOADS; l++) {
    bool exists = s.outer + l * s.outer_step < outers && s.depth + l * s.depth_step < depths;
    to[l] = exists ? from[s.offset + l * s.stride] : ZERO;
  }
}

KERNEL run(global Number *c, global const Number *a, global const Number *b, const Job job) {
  local Four left[STEP][SIDE + 1], right[STEP][SIDE + 1];
  uint tile = get_group_id(0), across = job.across, down = job.down;
  long entry = tile / across / down;
  long top = (long)(tile / across % down) * TILE, first = (long)(tile % across) * TILE;
  int rows = min(job.m - top, (long)TILE), columns = min(job.n - first, (long)TILE);
  int x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE * 4, depth = job.k;

  Share of_a = share_of(job.a, entry, top), of_b = share_of(job.b, entry, first);
  Number next_a[LOADS], next_b[LOADS], sums[4][4], old[4][4];
  fetch(next_a, a, of_a, rows, depth);
  fetch(next_b, b, of_b, columns, depth);
  c += AT(job.c, entry, top + y, first + x);
  UNROLL for (int i = 0; i < 4; i++)
    UNROLL for (int j = 0; j < 4; j++) {
      bool is_read = job.subtracts && y + i < rows && x + j * SIDE < columns;
      old[i][j] = is_read ? c[i * job.c.row + j * SIDE] : ZERO;
      sums[i][j] = ZERO;
    }

  for (; depth > 0; depth -= STEP) {
    UNROLL for (int l = 0; l < LOADS; l++) {
      uint i = of_a.outer + l * of_a.outer_step, j = of_b.outer + l * of_b.outer_step;
      left[of_a.depth + l * of_a.depth_step][i / 4].of[i % 4] =
          job.conjugates_a ? conjugate(next_a[l]) : next_a[l];
      right[of_b.depth + l * of_b.depth_step][j % SIDE].of[j / SIDE] =
          job.conjugates_b ? conjugate(next_b[l]) : next_b[l];
    }
    SYNC;
    of_a.offset += STEP * job.a.column;
    of_b.offset += STEP * job.b.column;
    fetch(next_a, a, of_a, rows, depth - STEP);
    fetch(next_b, b, of_b, columns, depth - STEP);
    IN_REGISTERS for (int k = 0; k < STEP; k++) {
      Four column = left[k][y / 4], row = right[k][x];
      UNROLL for (int i = 0; i < 4; i++)
        UNROLL for (int j = 0; j < 4; j++)
          sums[i][j] = plus_product(sums[i][j], column.of[i], row.of[j]);
    }
    SYNC;
  }

  UNROLL for (int i = 0; i < 4; i++)
    UNROLL for (int j = 0; j < 4; j++)
      if (y + i < rows && x + j * SIDE < columns)
        c[i * job.c.row + j * SIDE] = job.subtracts ? old[i][j] - sums[i][j] : sums[i][j];
}
