// What every GPU product kernel is told, and how a tile number becomes a place in the result.
// Needs TILE_M, TILE_N and Index, a signed type that holds every size and tile number.

// The strides of an operand, in elements. `outer` runs along m in A and along n in B.
typedef struct {
  long outer, depth, batch0, batch1, batch2;
} Strides;

// Mirrors `Plan` in grid.py.
typedef struct {
  Strides a, b;
  long m, n, k;
  long batch0, batch1, batch2;
  long tiles_m, tiles_n;
  long splits, split_depth;  // K is cut into this many parts, each with a result of its own
  long first, end;           // the tiles of this launch
  long a_offset, b_offset, c_offset;
} Job;

typedef struct {
  Index row, col, k_first, depth;
  Index batch0, batch1, batch2;
  long a, b, c;  // offsets of the tile's first elements
} Tile;

// Tiles are numbered down the columns of bands this many tiles high, so that those in flight
// together share operands in the cache.
#ifndef BAND
#define BAND 8
#endif

// Returns the lowest digit of `*number` in this base, and removes it.
INLINE Index take_digit(Index *number, Index base) {
  if (base == 1) return 0;
  Index rest = *number / base, digit = *number - rest * base;
  *number = rest;
  return digit;
}

INLINE long tile_offset(Strides s, Tile t, Index outer) {
  return outer * s.outer + t.k_first * s.depth + t.batch0 * s.batch0 + t.batch1 * s.batch1 +
         t.batch2 * s.batch2;
}

INLINE Tile locate(Job job, Index number) {
  Tile t;
  Index tiles_m = job.tiles_m, tiles_n = job.tiles_n;
  Index in_band = take_digit(&number, tiles_m * tiles_n), band = in_band / tiles_n / BAND * BAND;
  in_band -= band * tiles_n;
  t.row = (band + take_digit(&in_band, min((Index)BAND, tiles_m - band))) * TILE_M;
  t.col = in_band * TILE_N;

  Index split = take_digit(&number, job.splits);
  t.k_first = split * (Index)job.split_depth;
  t.depth = min((Index)job.split_depth, (Index)job.k - t.k_first);
  long matrix = split * (job.batch0 * job.batch1 * job.batch2) + number;
  t.batch2 = take_digit(&number, job.batch2);
  t.batch1 = take_digit(&number, job.batch1);
  t.batch0 = number;

  t.a = job.a_offset + tile_offset(job.a, t, t.row);
  t.b = job.b_offset + tile_offset(job.b, t, t.col);
  t.c = job.c_offset + (matrix * job.m + t.row) * job.n + t.col;
  return t;
}
