// What every GPU product kernel is told, and how a tile number becomes a place in the result.
// Needs TILE_M, TILE_N and Index, a signed type that holds every size and tile number.

#define READS_PADDING 0

// The strides of an operand, in elements. `outer` runs along m in A and along n in B.
typedef struct {
  long outer, depth, batch0, batch1, batch2;
} Strides;

// A divisor, with a reciprocal that divides numbers below 2^30 by multiplying and shifting.
typedef struct {
  long value;
  uint reciprocal, shift;
} Base;

// Mirrors `_job` in grid.py.
typedef struct {
  Strides a, b;
  long m, n, k;
  long batch0, batch1, batch2;
  long split_depth;  // K is cut into parts this long, each with a result of its own
  // The bases of a tile number's digits. Tiles are numbered down the columns of bands of rows, so
  // that those in flight together share operands in the cache.
  Base in_matrix, in_band, in_column, in_last_column, splits, in_batch2, in_batch1;
  long full_bands;
  long tile_m, tile_n, a_along_k, b_along_k;  // for kernels that are not compiled for these
  long first, end;  // the tiles of this launch
  long a_offset, b_offset, c_offset;
} Job;

typedef struct {
  Index row, col, k_first, depth;
  Index batch0, batch1, batch2;
  long a, b, c;  // offsets of the tile's first elements
} Tile;

// Returns the lowest digit of `*number`, and removes it.
INLINE Index take_digit(Index *number, Base base) {
  Index all = *number;
  if (sizeof(Index) == 4) *number = (ulong)(uint)all * base.reciprocal >> base.shift;
  else *number = all / base.value;
  return all - *number * (Index)base.value;
}

INLINE long tile_offset(Strides s, Tile t, Index outer) {
  return outer * s.outer + t.k_first * s.depth + t.batch0 * s.batch0 + t.batch1 * s.batch1 +
         t.batch2 * s.batch2;
}

INLINE Tile locate(Job job, Index number) {
  Tile t;
  Index band = take_digit(&number, job.in_matrix), col = take_digit(&band, job.in_band);
  Index row = band < (Index)job.full_bands ? take_digit(&col, job.in_column)
                                           : take_digit(&col, job.in_last_column);
  t.row = (band * (Index)job.in_column.value + row) * TILE_M;
  t.col = col * TILE_N;

  Index split = take_digit(&number, job.splits);
  t.k_first = split * (Index)job.split_depth;
  t.depth = min((Index)job.split_depth, (Index)job.k - t.k_first);
  long matrix = split * (job.batch0 * job.batch1 * job.batch2) + number;
  t.batch2 = take_digit(&number, job.in_batch2);
  t.batch1 = take_digit(&number, job.in_batch1);
  t.batch0 = number;

  t.a = job.a_offset + tile_offset(job.a, t, t.row);
  t.b = job.b_offset + tile_offset(job.b, t, t.col);
  t.c = job.c_offset + (matrix * job.m + t.row) * job.n + t.col;
  return t;
}
