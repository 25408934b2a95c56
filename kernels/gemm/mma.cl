// float16, bfloat16 and float64 products with `mma.sync`, on NVIDIA cards from sm_80 on.
//
// A group computes TILE_M x TILE_N results and each of its warps WARP_M x WARP_N. Asynchronous
// copies keep a ring of STAGES slots full, each TILE_K deep. A slot holds the two operands' panels
// as they lie in memory: in lines along k if the operand is ALONG_K, otherwise along m or n. Lines
// are copied in aligned chunks of A_CHUNK or B_CHUNK elements, and swizzled over the banks.

#define STRIP_WIDTH WARP_N
#include "gemm/ptx.h"

#define WARPS_N (TILE_N / WARP_N)
#define ITEMS (32 * (TILE_M / WARP_M) * WARPS_N)

#if IS_HALF || IS_BFLOAT
typedef uint Register;
#define SIZE 2
#define MMA_K 16
#else
typedef double Register;
#define SIZE 8
#define MMA_K 8
#endif

#define LINES(width, along_k) ((along_k) ? (width) : TILE_K)
#define LENGTH(width, along_k) ((along_k) ? TILE_K : (width))
#define PITCH(width, along_k) (LENGTH(width, along_k) * SIZE)
#define A_BYTES (TILE_M * TILE_K * SIZE)
#define SLOT_BYTES (A_BYTES + TILE_N * TILE_K * SIZE)

// Returns the offset of a byte of a line. Lines that are read together get different banks.
INLINE uint swizzled(uint line, uint byte, uint pitch) {
  uint mask = SIZE == 8 ? line % 4 * 32 : pitch == 64 ? line / 2 % 4 * 16 : line % 8 * 16;
  return line * pitch + (byte ^ mask);
}

// Moves a swizzled offset on by lines that leave its mask alone, and by bytes that cause no carry.
INLINE uint moved(uint offset, uint lines, uint bytes, uint pitch) {
  return (offset ^ (bytes & 127)) + (bytes & ~127) + lines * pitch;
}

#define COPY(caching, sizes) \
  PTX("cp.async." caching ".shared.global.L2::128B [%0], [%1], " sizes ";" \
      ::"r"(to), "l"(from), "r"(wanted) : "memory")

// Starts copying a panel. Unless `whole`, zeros stand in beyond the `outers` x `depth` elements
// that are left.
INLINE void fetch(uint panel, global const Stored *from, Strides s, int outers, int depth,
                  int width, bool along_k, int chunk, bool whole) {
  uint item = get_local_id(0), chunks = LENGTH(width, along_k) / chunk;
  uint lines_at_once = ITEMS / chunks;
  int line = item / chunks, place = item % chunks * chunk;
  int lines = (along_k ? outers : depth) - line;
  int bytes = SIZE * min(max((along_k ? depth : outers) - place, 0), chunk);
  long pitch = along_k ? s.outer : s.depth;
  from += line * pitch + place * (chunk > 1 ? 1 : along_k ? s.depth : s.outer);
  UNROLL for (int i = 0; i < LINES(width, along_k); i += lines_at_once) {
    uint to = panel + swizzled(line + i % 8, place * SIZE, PITCH(width, along_k)) +
              i / 8 * 8 * PITCH(width, along_k);
    uint wanted = i < lines ? bytes : 0;
    if (chunk == 1) COPY("ca", "8, %2");
    else if (whole) COPY("cg", "16");
    else COPY("cg", "16, %2");
    from += lines_at_once * pitch;
  }
}

#define READ_QUARTERS(transposed, offset)                                                  \
  PTX("ldmatrix.sync.aligned.m8n8.x4" transposed ".shared.b16 {%0, %1, %2, %3}, [%4];"     \
      : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(panel + (offset)) : "memory")

// Reads 16 x MMA_K elements from (corner + outer, k) as four quarters, in the order that `mma.sync`
// takes them: for A the half of `outer` changes faster, and for B the half of k.
INLINE void read_fragment(Register *r, uint panel, int corner, int outer, int k, int width,
                          bool along_k, bool is_a) {
  int pitch = PITCH(width, along_k);
#if SIZE == 2
  int x = corner + (is_a ? LANE & 8 : LANE / 16 * 8), y = is_a ? LANE / 16 * 8 : LANE & 8;
  if (along_k)
    READ_QUARTERS("", moved(swizzled(x + LANE % 8, y * SIZE, pitch), outer, k * SIZE, pitch));
  else
    READ_QUARTERS(".trans", moved(swizzled(y + LANE % 8, x * SIZE, pitch), k, outer * SIZE, pitch));
#else
  int x = corner + LANE / 4, y = LANE % 4;
  UNROLL for (int i = 0; i < 4; i++) {
    int dx = outer + (is_a ? i % 2 : i / 2) * 8, dy = k + (is_a ? i / 2 : i % 2) * 4;
    uint offset = along_k ? moved(swizzled(x, y * SIZE, pitch), dx, dy * SIZE, pitch)
                          : moved(swizzled(y, x * SIZE, pitch), dy, dx * SIZE, pitch);
    PTX("ld.shared.f64 %0, [%1];" : "=d"(r[i]) : "r"(panel + offset) : "memory");
  }
#endif
}

// Adds the product of a fragment of A and one half of a fragment of B to 16 x 8 sums.
INLINE void multiply(Sum *s, const Register *a, Register b0, Register b1) {
#if SIZE == 2
  PTX("mma.sync.aligned.m16n8k16.row.col.f32." PTX_TYPE "." PTX_TYPE ".f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#elif SM >= 90
  PTX("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(s[0]), "+d"(s[1]), "+d"(s[2]), "+d"(s[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b0), "d"(b1));
#else
  UNROLL for (int i = 0; i < 4; i++)
    PTX("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(s[i % 2 * 2]), "+d"(s[i % 2 * 2 + 1]) : "d"(a[i]), "d"(i < 2 ? b0 : b1));
#endif
}

#define FETCH_PANELS(slot, whole)                                                               \
  fetch(ring + (slot), a, job.a, rows, unfetched, TILE_M, A_ALONG_K, A_CHUNK, whole);           \
  fetch(ring + (slot) + A_BYTES, b, job.b, cols, unfetched, TILE_N, B_ALONG_K, B_CHUNK, whole)

// Starts filling a slot with the next panels, if any of K is left.
#define FETCH_NEXT(slot)                                                                        \
  if (rows >= TILE_M && cols >= TILE_N && unfetched >= TILE_K) {                                \
    FETCH_PANELS(slot, true);                                                                   \
  } else if (unfetched > 0) {                                                                   \
    FETCH_PANELS(slot, false);                                                                  \
  }                                                                                             \
  a += TILE_K * job.a.depth, b += TILE_K * job.b.depth, unfetched -= TILE_K;                    \
  PTX("cp.async.commit_group;" ::: "memory")

#define AWAIT_SLOT()                                             \
  PTX("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");   \
  barrier(CLK_LOCAL_MEM_FENCE)

#define READ_FRAGMENTS(side, k)                                                                  \
  UNROLL for (int i = 0; i < WARP_M / 16; i++)                                                   \
    read_fragment(a_parts[side][i], ring + reading, row, 16 * i, k, TILE_M, A_ALONG_K, true);   \
  UNROLL for (int j = 0; j < WARP_N / 16; j++)                                                   \
    read_fragment(b_parts[side][j], ring + reading + A_BYTES, col, 16 * j, k, TILE_N, B_ALONG_K, \
                  false)

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void run(global const Stored *a, global const Stored *b, global Result *c, Job job) {
  local uint4 storage[STAGES * SLOT_BYTES / 16] __attribute__((aligned(128)));
  const uint ring = LOCAL_ADDRESS(storage), warp = (uint)get_local_id(0) / 32;
  const int row = warp / WARPS_N * WARP_M, col = warp % WARPS_N * WARP_N;
  Tile tile = locate(job, job.first + get_group_id(0));
  int rows = job.m - tile.row, cols = job.n - tile.col, unfetched = tile.depth;
  a += tile.a;
  b += tile.b;
  UNROLL for (int slot = 0; slot < STAGES - 1; slot++) { FETCH_NEXT(slot * SLOT_BYTES); }

  Register a_parts[2][WARP_M / 16][4], b_parts[2][WARP_N / 16][4];
  Sum sums[WARP_M / 16][WARP_N / 2];
  UNROLL for (int i = 0; i < WARP_M / 16; i++)
    UNROLL for (int j = 0; j < WARP_N / 2; j++) sums[i][j] = 0;

  uint reading = 0, writing = (STAGES - 1) * SLOT_BYTES;
  AWAIT_SLOT();
  READ_FRAGMENTS(0, 0);
  for (int left = tile.depth; left > 0; left -= TILE_K) {
    // The fragments for one step are read while those of the step before are multiplied.
    UNROLL for (int step = 0; step < TILE_K / MMA_K; step++) {
      if (step == TILE_K / MMA_K - 1) {
        AWAIT_SLOT();
        writing = reading;
        reading = reading == (STAGES - 1) * SLOT_BYTES ? 0 : reading + SLOT_BYTES;
      }
      READ_FRAGMENTS(~step & 1, (step + 1) * MMA_K % TILE_K);
      UNROLL for (int i = 0; i < WARP_M / 16; i++)
        UNROLL for (int j = 0; j < WARP_N / 8; j++) {
          const Register *halves = b_parts[step & 1][j / 2] + j % 2 * 2;
          multiply(sums[i] + 4 * j, a_parts[step & 1][i], halves[0], halves[1]);
        }
      if (step == 0) { FETCH_NEXT(writing); }
    }
  }
  UNROLL for (int i = 0; i < WARP_M / 16; i++)
    store_strip(c, job, tile, row + 16 * i, col, sums[i]);
}
