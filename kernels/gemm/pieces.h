// Splitting float32 into bfloat16 pieces, for hopper_32.cl.
//
// Three pieces hold a float32 exactly: x = x0 + x1 + x2, each at most 2^-8 of the one before. That
// fails for infinities and NaN, and products of pieces fail for very large or small numbers. All of
// those are called unusual here.

// Producers work in TEAMS, which take turns, so that one's reads overlap the other's arithmetic.
#define PRODUCERS 256
#define TEAM_SIZE (PRODUCERS / TEAMS)
#define MEMBER ((int)get_local_id(0) & (TEAM_SIZE - 1))

// Within these bounds, neither a product of two numbers nor its last bit leaves the normal range.
#define LARGEST 0x1p56f
#define SMALLEST 0x1p-56f

// Of each block, a member takes QUADS times four neighbours, from lines that are LINES_APART.
#define QUADS (1024 / TEAM_SIZE)
#define LINES_APART (TEAM_SIZE / 16)
#define LINE (MEMBER / 16)
#define PLACE (MEMBER % 16 * 4)

// Reads an item's share of a block. Unless `whole`, zeros stand in beyond the `outers` x `depth`
// elements that are left.
INLINE void fetch(float4 *quads, global const float *from, Strides s, int outers, int depth,
                  bool along_k, bool vector, bool whole) {
  long step = vector ? 1 : along_k ? s.depth : s.outer, pitch = along_k ? s.outer : s.depth;
  int lines = (along_k ? outers : depth) - LINE, places = (along_k ? depth : outers) - PLACE;
  from += LINE * pitch + PLACE * step;
  UNROLL for (int i = 0; i < QUADS; i++, from += LINES_APART * pitch) {
    bool has_line = LINES_APART * i < lines;
    if (vector) {
      quads[i] = whole || (has_line && places > 0) ? *(global const float4 *)from : (float4)0;
    } else {
      float x[4];
      UNROLL for (int j = 0; j < 4; j++)
        x[j] = whole || (has_line && j < places) ? from[j * step] : 0;
      quads[i] = (float4)(x[0], x[1], x[2], x[3]);
    }
  }
}

// The magnitudes seen so far. `smallest` is twice the bits less one, which puts zero last.
typedef struct {
  float largest;
  uint smallest;
} Range;
#define EMPTY_RANGE {0, UINT_MAX}

// Work on quads is written as runs of PTX, which compile in a fraction of the time that C takes.
#define QUAD(x) "f"((x).s0), "f"((x).s1), "f"((x).s2), "f"((x).s3)

#define INCLUDE(x)                                                                       \
  "abs.f32 t, " x "; max.NaN.f32 %0, %0, t; mov.b32 t, " x "; mad.lo.s32 t, t, 2, -1;"   \
  "min.u32 %1, %1, t;"

INLINE void include(Range *range, float4 quad) {
  asm("{.reg .b32 t;" INCLUDE("%2") INCLUDE("%3") INCLUDE("%4") INCLUDE("%5") "}"
      : "+f"(range->largest), "+r"(range->smallest) : QUAD(quad));
}

// Returns whether any member of the team has seen an unusual number.
INLINE bool any_unusual(Range range, int team) {
  uint mine = !(range.largest <= LARGEST) || range.smallest < 2 * as_uint(SMALLEST) - 1, anyone;
  PTX("{.reg .pred p; setp.ne.u32 p, %1, 0; bar.red.or.pred p, %3, %2, p; selp.u32 %0, 1, 0, p;}"
      : "=r"(anyone) : "r"(mine), "n"(TEAM_SIZE), "r"(1 + team) : "memory");
  return anyone;
}

// Rounds two numbers to a pair of pieces, and takes those off.
#define TAKE(pair, x, y)                                                                 \
  "cvt.rn.bf16x2.f32 " pair ", " y ", " x "; shl.b32 t, " pair ", 16;"                   \
  "sub.rn.f32 " x ", " x ", t; and.b32 t, " pair ", 0xffff0000; sub.rn.f32 " y ", " y ", t;"
#define STORE_PIECE(space, at) \
  TAKE("u", "x", "y") TAKE("v", "z", "w") "st." space ".v2.b32 [%0 + " at "], {u, v};"

// Stores a quad's three pieces, `apart` bytes from each other. `to` is an operand of `asm`.
#define STORE_PIECES(space, to, apart, quad)                                             \
  PTX("{.reg .b32 t, u, v, x, y, z, w; mov.b32 x, %1; mov.b32 y, %2; mov.b32 z, %3;"     \
      "mov.b32 w, %4;" STORE_PIECE(space, "0") STORE_PIECE(space, "%5")                  \
      STORE_PIECE(space, "%6") "}"                                                       \
      ::to, QUAD(quad), "n"(apart), "n"(2 * (apart)) : "memory")

// Returns where the pieces of the item's i-th quad go, in bytes from the start of the first block.
INLINE int piece_place(int i) {
  return (LINE + LINES_APART * i) * 128 + (2 * PLACE ^ LINE % 8 * 16);
}

// An operand that is split ahead of the product has one record for each block: first those of A,
// each in the order [batch][k][outer], without the axes along which it is broadcast.
typedef struct {
  uint2 pieces[3][BLOCK / 8];
  uint is_unusual, padding[31];
} Record;

INLINE int blocks_in(long length) { return ((int)length + 63) >> 6; }
INLINE int stored(long stride, long length) { return stride ? length : 1; }

INLINE int record_count(Job job, Strides s, long outers) {
  return stored(s.batch0, job.batch0) * stored(s.batch1, job.batch1) *
         stored(s.batch2, job.batch2) * blocks_in(job.k) * blocks_in(outers);
}

INLINE int first_record_of_b(Job job) { return A_AHEAD ? record_count(job, job.a, job.m) : 0; }

// Returns the number of the record where a tile starts.
INLINE int first_record(Job job, Strides s, long outers, Tile t, int outer) {
  int matrix = s.batch0 ? t.batch0 : 0;
  if (s.batch1) matrix = matrix * job.batch1 + t.batch1;
  if (s.batch2) matrix = matrix * job.batch2 + t.batch2;
  return (matrix * blocks_in(job.k) + (t.k_first >> 6)) * blocks_in(outers) + (outer >> 6);
}

INLINE int take_remainder(int *number, int divisor) {
  int remainder = *number % divisor;
  *number /= divisor;
  return remainder;
}

// Each group writes one record.
kernel __attribute__((reqd_work_group_size(TEAM_SIZE, 1, 1)))
void prepare(global const float *restrict a, global const float *restrict b, Job job,
             global Record *restrict records) {
#if A_AHEAD || B_AHEAD
  global Record *record = records + get_group_id(0);
  const bool is_a = A_AHEAD && (!B_AHEAD || (int)get_group_id(0) < first_record_of_b(job));
  const Strides s = is_a ? job.a : job.b;
  const long outers = is_a ? job.m : job.n;
  int number = get_group_id(0) - (is_a ? 0 : first_record_of_b(job));
  Tile t;
  int outer = 64 * take_remainder(&number, blocks_in(outers));
  t.k_first = 64 * take_remainder(&number, blocks_in(job.k));
  t.batch2 = take_remainder(&number, stored(s.batch2, job.batch2));
  t.batch1 = take_remainder(&number, stored(s.batch1, job.batch1));
  t.batch0 = number;
  float4 quads[QUADS];
  fetch(quads, (is_a ? a + job.a_offset : b + job.b_offset) + tile_offset(s, t, outer), s,
        outers - outer, job.k - t.k_first, is_a ? A_ALONG_K : B_ALONG_K, is_a ? A_VECTOR : B_VECTOR,
        false);
  Range range = EMPTY_RANGE;
  UNROLL for (int i = 0; i < QUADS; i++) include(&range, quads[i]);
  bool is_unusual = any_unusual(range, 0);
  if (get_local_id(0) == 0) record->is_unusual = is_unusual;
  UNROLL for (int i = 0; i < QUADS; i++)
    STORE_PIECES("global", "l"((global char *)record + piece_place(i)), BLOCK, quads[i]);
#endif
}
