// A matrix times one or a few vectors, on any GPU. Each element of the wide operand is read once,
// straight into registers.
//
// A work-item sums LINES lines of the wide operand's `outer` axis against all THIN vectors, RUN of K
// at a time. SHARERS items take turns along K, and add their sums through local memory at the end.
// Neighbouring items read neighbouring elements: quads with VECTOR, as in tiled.cl. LINES is 4,
// or may be less if the lines run along K.

#include "gemm/element.h"
#include "gemm/job.h"

// Chooses by which operand is the wide one.
#if WIDE_IS_A
#define FOR_WIDE(of_a, of_b) (of_a)
#else
#define FOR_WIDE(of_a, of_b) (of_b)
#endif
#define ALONG_K FOR_WIDE(A_ALONG_K, B_ALONG_K)
#define OWNERS (FOR_WIDE(TILE_M, TILE_N) / LINES)
#define THIN FOR_WIDE(TILE_N, TILE_M)

// The sizes of the group and of the tile's wide side are powers of two. Unless IS_FIXED, they are
// known only at the launch.
#if IS_FIXED
#define GROUP_SIZE __attribute__((reqd_work_group_size(MOST_ITEMS, 1, 1)))
#define SHARERS (MOST_ITEMS / OWNERS)
#else
#define GROUP_SIZE
#define SHARERS ((int)get_local_size(0) >> (31 - clz(OWNERS)))
#endif

// Where the item's i-th line and j-th element along K are.
#define OUTER(i) ((ALONG_K | VECTOR) ? LINES * owner + (i) : owner + OWNERS * (i))
#define DEPTH(j) \
  ((ALONG_K & VECTOR) ? 4 * (sharer + (j) / 4 * SHARERS) + (j) % 4 : sharer + SHARERS * (j))
#define READ(type, i) \
  (inside && OUTER(i) < outers ? *(global const type *)(from + OUTER(i) * wide_outer) : (type)0)

kernel GROUP_SIZE
void run(global const Stored *restrict a, global const Stored *restrict b,
         global Result *restrict c, Job job, int is_backwards) {
  local Sum shares[LINES][MOST_ITEMS];
  Tile tile = locate(job, is_backwards ? job.end - 1 - get_group_id(0) : job.first + get_group_id(0));
  const uint item = get_local_id(0);
  const int owner = ALONG_K ? item / SHARERS : item % OWNERS;
  const int sharer = ALONG_K ? item % SHARERS : item / OWNERS;
  const Index rows = job.m - tile.row, cols = job.n - tile.col;
  const Index outers = FOR_WIDE(rows, cols), vectors = FOR_WIDE(cols, rows);
  global const Stored *wide = FOR_WIDE(a + tile.a, b + tile.b);
  global const Stored *thin = FOR_WIDE(b + tile.b, a + tile.a);
  const Strides w = FOR_WIDE(job.a, job.b), t = FOR_WIDE(job.b, job.a);
  const long wide_depth = (CONTIGUOUS & ALONG_K) ? 1 : w.depth;
  const long wide_outer = (CONTIGUOUS & !ALONG_K) ? 1 : w.outer;
  const long thin_depth = THIN_CONTIGUOUS ? 1 : t.depth;

  Sum sums[THIN][LINES];
  UNROLL for (int v = 0; v < THIN; v++)
    UNROLL for (int i = 0; i < LINES; i++) sums[v][i] = 0;

  for (Index left = tile.depth; left > 0; left -= RUN * SHARERS) {
    Stored x[RUN][LINES], y[RUN][THIN];
    UNROLL for (int j = 0; j < RUN; j++) {
      bool inside = DEPTH(j) < left;
      global const Stored *from = wide + DEPTH(j) * wide_depth;
#if VECTOR && ALONG_K
      UNROLL for (int i = 0; i < LINES * (j % 4 == 0); i++) {
        Stored4 quad = READ(Stored4, i);
        Stored four[4];
        UNPACK(four, quad);
        UNROLL for (int e = 0; e < 4; e++) x[j / 4 * 4 + e][i] = four[e];
      }
#elif VECTOR
      Stored4 quad = READ(Stored4, 0);
      UNPACK(x[j], quad);
#else
      UNROLL for (int i = 0; i < LINES; i++) x[j][i] = READ(Stored, i);
#endif
      global const Stored *factors = thin + DEPTH(j) * thin_depth;
#if THIN_VECTOR
      Stored4 each = inside ? *(global const Stored4 *)factors : (Stored4)0;
      UNPACK(y[j], each);
#else
      UNROLL for (int v = 0; v < THIN; v++)
        y[j][v] = inside && v < vectors ? factors[v * t.outer] : (Stored)0;
#endif
    }
    UNROLL for (int j = 0; j < RUN; j++)
      UNROLL for (int v = 0; v < THIN; v++)
        UNROLL for (int i = 0; i < LINES; i++)
          sums[v][i] = multiply_add(widen(x[j][i]), widen(y[j][v]), sums[v][i]);
    wide += RUN * SHARERS * wide_depth;
    thin += RUN * SHARERS * thin_depth;
  }

  UNROLL for (int v = 0; v < THIN; v++) {
    // In each round the upper half of those still adding hands its sums to the lower half.
    for (int lower = SHARERS / 2; lower > 0; lower /= 2) {
      if (sharer >= lower && sharer < 2 * lower)
        UNROLL for (int i = 0; i < LINES; i++) shares[i][item] = sums[v][i];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (sharer < lower)
        UNROLL for (int i = 0; i < LINES; i++)
          sums[v][i] += shares[i][item + lower * (ALONG_K ? 1 : OWNERS)];
    }
    if (THIN > 1) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < LINES; i++)
      if (sharer == 0 && OUTER(i) < outers && v < vectors)
        c[tile.c + FOR_WIDE(OUTER(i) * job.n + v, v * job.n + OUTER(i))] = narrow(sums[v][i]);
  }
}
