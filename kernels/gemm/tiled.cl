// The portable GPU product: any dtype, strides and sizes.
//
// A group computes TILE_M x TILE_N results, TILE_K deep at a time. While it multiplies one pair of
// panels in local memory, the next pair travels through registers into a second one.
//
//                      B panel   [k][TILE_N]
//                     +----+----+----+----+
//    A panel          | 0  | 1  | 0  | 1  |    A work-item owns WORK_M x WORK_N results, as 4 x 4
//    [k][TILE_M]      | 2  | 3  | 2  | 3  |    squares spread over the tile (here four items, 8 x 8
//                     | 0  | 1  | 0  | 1  |    each), so that neighbours read neighbouring vectors.
//                     | 2  | 3  | 2  | 3  |
//                     +----+----+----+----+
//
// Operands are read in quads: four elements along k if A_ALONG_K, otherwise along m. With A_VECTOR
// a quad is contiguous, aligned, and either wholly inside the matrix or wholly outside. B likewise.

#include "gemm/element.h"
#include "gemm/job.h"

#define ITEMS_M (TILE_M / WORK_M)
#define ITEMS_N (TILE_N / WORK_N)
#define ITEMS (ITEMS_M * ITEMS_N)
#define LANES_N (ITEMS_N < 8 ? ITEMS_N : 8)  // a warp covers a patch this many items wide

#define QUADS(width) ((width) * TILE_K / 4)
#define QUADS_EACH(width) ((QUADS(width) + ITEMS - 1) / ITEMS)
// In quads. The spare one spreads transposing stores over the banks.
#define PITCH(width, along_k) ((width) / 4 + (along_k))
#define A_PITCH PITCH(TILE_M, A_ALONG_K)
#define B_PITCH PITCH(TILE_N, B_ALONG_K)

// Returns where the item's i-th quad starts in a panel: x along m or n, y along k.
INLINE int2 quad_place(int i, int width, bool along_k) {
  uint quad = (uint)get_local_id(0) + i * ITEMS;
  return along_k ? (int2)(quad / (TILE_K / 4), quad % (TILE_K / 4) * 4)
                 : (int2)(quad % (width / 4) * 4, quad / (width / 4));
}

INLINE bool has_quad(int i, int width) {
  return QUADS(width) % ITEMS == 0 || (int)get_local_id(0) + i * ITEMS < QUADS(width);
}

// A quad on its way. 16-bit ones stay packed, or compilers give each element a register.
typedef struct {
  Stored4 loose;
  uint2 packed;
} Quad;
#define IS_PACKED (IS_HALF | IS_BFLOAT)

// Reads a quad, with zeros beyond the `outers` x `depth` elements that are left.
INLINE Quad fetch(global const Stored *from, Strides s, Index outers, Index depth, int i, int width,
                  bool along_k, bool vector) {
  int2 at = quad_place(i, width, along_k);
  bool inside = has_quad(i, width) && at.x < outers && at.y < depth;
  Quad quad = {(Stored4)0, (uint2)0};
  if (vector) {
    from += along_k ? at.x * s.outer + at.y : at.x + at.y * s.depth;
    if (inside & IS_PACKED) quad.packed = *(global const uint2 *)from;
    else if (inside) quad.loose = *(global const Stored4 *)from;
    return quad;
  }
  from += at.x * s.outer + at.y * s.depth;
  long step = along_k ? s.depth : s.outer;
  Index left = along_k ? depth - at.y : outers - at.x;
  Stored x[4];
  UNROLL for (int j = 0; j < 4; j++) x[j] = inside && j < left ? from[j * step] : (Stored)0;
  quad.loose = (Stored4)(x[0], x[1], x[2], x[3]);
  return quad;
}

INLINE void deposit(local Sum4 *panel, Quad quad, int i, int width, bool along_k, bool vector) {
  if (!has_quad(i, width)) return;
  int2 at = quad_place(i, width, along_k);
  int pitch = PITCH(width, along_k);
#if IS_PACKED
  if (vector) quad.loose = as_ushort4(quad.packed);
#endif
  Stored x[4];
  UNPACK(x, quad.loose);
  if (along_k) {
    local Sum *to = (local Sum *)panel + (at.y * pitch * 4 + at.x);
    UNROLL for (int j = 0; j < 4; j++) to[j * pitch * 4] = widen(x[j]);
  } else {
    panel[at.y * pitch + at.x / 4] = (Sum4)(widen(x[0]), widen(x[1]), widen(x[2]), widen(x[3]));
  }
}

#define FETCH_PANELS(left)                                                          \
  UNROLL for (int i = 0; i < QUADS_EACH(TILE_M); i++)                               \
    a_next[i] = fetch(a, job.a, rows, left, i, TILE_M, A_ALONG_K, A_VECTOR);        \
  UNROLL for (int i = 0; i < QUADS_EACH(TILE_N); i++)                               \
    b_next[i] = fetch(b, job.b, cols, left, i, TILE_N, B_ALONG_K, B_VECTOR);        \
  a += TILE_K * job.a.depth;                                                        \
  b += TILE_K * job.b.depth

// Fills one side of the local memory, and turns to reading it.
#define DEPOSIT_PANELS(side)                                                        \
  UNROLL for (int i = 0; i < QUADS_EACH(TILE_M); i++)                               \
    deposit(a_panels[side], a_next[i], i, TILE_M, A_ALONG_K, A_VECTOR);             \
  UNROLL for (int i = 0; i < QUADS_EACH(TILE_N); i++)                               \
    deposit(b_panels[side], b_next[i], i, TILE_N, B_ALONG_K, B_VECTOR);             \
  a_share = a_panels[side] + y;                                                     \
  b_share = b_panels[side] + x;                                                     \
  barrier(CLK_LOCAL_MEM_FENCE)

// Copies the item's share of line k of both panels to registers.
#define READ_LINE(k)                                                                \
  UNROLL for (int i = 0; i < WORK_M / 4; i++) {                                     \
    Sum4 four = a_share[(k) * A_PITCH + i * ITEMS_M];                               \
    UNPACK(a_line[(k) % 2] + 4 * i, four);                                          \
  }                                                                                 \
  UNROLL for (int j = 0; j < WORK_N / 4; j++) {                                     \
    Sum4 four = b_share[(k) * B_PITCH + j * ITEMS_N];                               \
    UNPACK(b_line[(k) % 2] + 4 * j, four);                                          \
  }

// Going back and forth lets each multiplication reuse an operand of the one before.
#define MULTIPLY_LINE(k)                                                            \
  UNROLL for (int i = 0; i < WORK_M; i++)                                           \
    UNROLL for (int turn = 0; turn < WORK_N; turn++) {                              \
      int j = i % 2 ? WORK_N - 1 - turn : turn;                                     \
      sums[i][j] = multiply_add(a_line[(k) % 2][i], b_line[(k) % 2][j], sums[i][j]); \
    }

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void run(global const Stored *restrict a, global const Stored *restrict b,
         global Result *restrict c, Job job) {
  local Sum4 a_panels[2][TILE_K * A_PITCH], b_panels[2][TILE_K * B_PITCH];
  Tile tile = locate(job, job.first + get_group_id(0));
  Index rows = job.m - tile.row, cols = job.n - tile.col;
  uint item = get_local_id(0);
  int x = item % LANES_N + item / (LANES_N * ITEMS_M) * LANES_N, y = item / LANES_N % ITEMS_M;
  a += tile.a;
  b += tile.b;

  local const Sum4 *a_share, *b_share;
  Quad a_next[QUADS_EACH(TILE_M)], b_next[QUADS_EACH(TILE_N)];
  Sum a_line[2][WORK_M], b_line[2][WORK_N], sums[WORK_M][WORK_N];
  UNROLL for (int i = 0; i < WORK_M; i++)
    UNROLL for (int j = 0; j < WORK_N; j++) sums[i][j] = 0;

  FETCH_PANELS(tile.depth);
  DEPOSIT_PANELS(0);
  READ_LINE(0);
  int side = 0;
  for (Index depth = tile.depth; depth > 0; depth -= TILE_K) {
    FETCH_PANELS(depth - TILE_K);
    UNROLL for (int k = 0; k < TILE_K - 1; k++) {
      READ_LINE(k + 1);
      MULTIPLY_LINE(k);
    }
    side ^= 1;
    DEPOSIT_PANELS(side);
    READ_LINE(0);
    MULTIPLY_LINE(TILE_K - 1);
  }

  bool aligned = (job.n | job.c_offset) % 4 == 0;
  UNROLL for (int i = 0; i < WORK_M; i++) {
    UNROLL for (int j = 0; j < WORK_N; j += 4) {
      int row = i / 4 * 4 * ITEMS_M + 4 * y + i % 4, col = j * ITEMS_N + 4 * x;
      global Result *to = c + tile.c + row * job.n + col;
      Result r[4];
      UNROLL for (int e = 0; e < 4; e++) r[e] = narrow(sums[i][j + e]);
      if (row < rows && col < cols) {
        if (aligned) {
          *(global Result4 *)to = (Result4)(r[0], r[1], r[2], r[3]);
        } else {
          UNROLL for (int e = 0; e < 4; e++) if (col + e < cols) to[e] = r[e];
        }
      }
    }
  }
}
