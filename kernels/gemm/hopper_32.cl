// True float32 products on Hopper's bfloat16 tensor cores. See hopper.h for the layout.
//
// Each float is split into three pieces (see pieces.h), and consumers add the six products of
// pieces that reach the precision of float32. Producers read floats with any strides and split them
// on their way to local memory. An operand that many tiles share is split AHEAD instead, by
// `prepare`, and its pieces arrive by bulk copies.
//
// If a slot has an unusual number, the producers store plain floats in it, and the consumers
// multiply them with ordinary arithmetic.

#include "gemm/hopper.h"
#include "gemm/pieces.h"

#define BLOCKS (A_BLOCKS + B_BLOCKS)
#define PIECE_BYTES (BLOCKS * BLOCK)
#define SLOT_BYTES (3 * PIECE_BYTES)
#define PLAIN_PITCH (64 * BLOCKS + 2)  // plain floats are laid out as [k][rows of A, columns of B]

// The producers' quads that are split here and now.
#define FIRST_QUAD (A_AHEAD ? QUADS * A_BLOCKS : 0)
#define END_QUAD (B_AHEAD ? QUADS * A_BLOCKS : QUADS * BLOCKS)

INLINE void copy_record(uint block, global const Record *record, uint arrival) {
  PTX("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(arrival), "n"(3 * BLOCK) : "memory");
  UNROLL for (int piece = 0; piece < 3; piece++)
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        ::"r"(block + piece * PIECE_BYTES), "l"(record->pieces[piece]), "n"(BLOCK), "r"(arrival)
        : "memory");
}

INLINE bool any_lane(bool mine) {
  uint anyone;
  PTX("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, 0xffffffff;"
      " selp.u32 %0, 1, 0, p;}"
      : "=r"(anyone) : "r"((uint)mine));
  return anyone;
}

// Reads an operand's share of a slot again, and stores it as it is.
INLINE void deposit_plain(local float *to, global const float *from, Strides s, int width,
                          int outers, int depth, bool along_k) {
  _Pragma("unroll 4") for (uint i = MEMBER; i < 64 * width; i += TEAM_SIZE) {
    int outer = along_k ? i / 64 : i % width, k = along_k ? i % 64 : i / width;
    bool inside = outer < outers && k < depth;
    to[k * PLAIN_PITCH + outer] = inside ? from[outer * s.outer + k * s.depth] : 0;
  }
}

INLINE void multiply_plain(float *totals, local const float *slot, int row) {
  _Pragma("unroll 1") for (int k = 0; k < 64; k++, slot += PLAIN_PITCH) {
    float upper = slot[row + LANE / 4], lower = slot[row + LANE / 4 + 8];
    UNROLL for (int i = 0; i < SUM_COUNT; i += 4) {
      float2 b = *(local const float2 *)(slot + TILE_M + 2 * i + LANE % 4 * 2);
      totals[i] = fma(upper, b.x, totals[i]);
      totals[i + 1] = fma(upper, b.y, totals[i + 1]);
      totals[i + 2] = fma(lower, b.x, totals[i + 2]);
      totals[i + 3] = fma(lower, b.y, totals[i + 3]);
    }
  }
  sync_warp();
}

// Reads the floats of the operands that were not split ahead.
#define FETCH(whole)                                                                               \
  UNROLL for (int i = 0; i < A_BLOCKS * !A_AHEAD; i++)                                             \
    fetch(quads + QUADS * i, a + 64 * i * job.a.outer, job.a, rows - 64 * i, left, A_ALONG_K,      \
          A_VECTOR, whole);                                                                        \
  UNROLL for (int i = 0; i < B_BLOCKS * !B_AHEAD; i++)                                             \
    fetch(quads + QUADS * (A_BLOCKS + i), b + 64 * i * job.b.outer, job.b, cols - 64 * i, left,    \
          B_ALONG_K, B_VECTOR, whole)

// Fills a slot from operands that have `rows`, `cols` and `left` of K to go. In each warp, lane i
// is given the record of block i, if there is one. Returns whether the slot holds plain floats.
INLINE bool fill_slot(uint slot, local float *floats, uint full, uint empty, Turn turn, int team,
                      global const float *a, global const float *b, global const Record *record,
                      Job job, int rows, int cols, int left) {
  bool has_record = LANE < BLOCKS && (LANE < A_BLOCKS ? A_AHEAD : B_AHEAD);
  bool plain = has_record && record->is_unusual;
  float4 quads[QUADS * BLOCKS];
  if (rows >= TILE_M && cols >= TILE_N && left >= 64) {
    FETCH(true);
  } else {
    FETCH(false);
  }
  if (A_AHEAD || B_AHEAD) plain = any_lane(plain);
  Range range = EMPTY_RANGE;
  UNROLL for (int i = FIRST_QUAD; i < END_QUAD; i++) include(&range, quads[i]);
  if (FIRST_QUAD < END_QUAD) plain |= any_unusual(range, team);

  await(empty, turn);
  if (plain) {
    deposit_plain(floats, a, job.a, TILE_M, rows, left, A_ALONG_K);
    deposit_plain(floats + TILE_M, b, job.b, TILE_N, cols, left, B_ALONG_K);
  } else {
    if (has_record && MEMBER / 32 == LANE)
      copy_record(slot + LANE * BLOCK, record, full + 8 * turn.slot);
    UNROLL for (int i = FIRST_QUAD; i < END_QUAD; i++)
      STORE_PIECES("shared", "r"(slot + piece_place(i)), PIECE_BYTES, quads[i]);
  }
  return plain;
}

// Returns the first record of the lane's block of a tile. One beyond the edge repeats the last.
INLINE int lane_record(Job job, Tile t) {
  if (LANE < A_BLOCKS)
    return first_record(job, job.a, job.m, t, min(t.row + 64 * LANE, (int)job.m - 1));
  int col = min(t.col + 64 * (LANE - A_BLOCKS), (int)job.n - 1);
  return first_record_of_b(job) + first_record(job, job.b, job.n, t, col);
}

// The six products of pieces, smallest first: a hexadecimal digit for each, from the right.
#define PIECES_OF_A 0x001102
#define PIECES_OF_B 0x010120

// Multiplies RUN of a slot's K, from `k` on.
#define MULTIPLY_RUN(a_along_k, b_along_k)                                                         \
  {                                                                                                \
    BEGIN_MULTIPLIES();                                                                            \
    RUN_LOOP for (int digit = 0; digit < 24; digit += 4) {                                         \
      ulong of_a = a_pieces + (PIECES_OF_A >> digit & 3) * (PIECE_BYTES >> 4);                     \
      ulong of_b = b_pieces + (PIECES_OF_B >> digit & 3) * (PIECE_BYTES >> 4);                     \
      MULTIPLY(of_a, of_b, k / 16, digit, a_along_k, b_along_k);                                   \
      if (RUN == 16) continue;                                                                     \
      MULTIPLY(of_a, of_b, k / 16 + 1, 1, a_along_k, b_along_k);                                   \
      if (RUN == 32) continue;                                                                     \
      MULTIPLY(of_a, of_b, 2, 1, a_along_k, b_along_k);                                            \
      MULTIPLY(of_a, of_b, 3, 1, a_along_k, b_along_k);                                            \
    }                                                                                              \
    COMMIT_MULTIPLIES();                                                                           \
    AWAIT_MULTIPLIES();                                                                            \
  }

// Where producers split both operands, RUN and the orders are not constants. Rolled loops are a
// tenth slower, but keep up with those producers.
#if A_AHEAD || B_AHEAD
#define RUN_LOOP UNROLL
#else
#define RUN_LOOP PLAIN_LOOP
#endif

#define ADD_SUM(i) PTX("add.rn.f32 %0, %0, sum" #i ";" : "+f"(totals[i]));

// Four warpgroups start with 128 registers an item, and then trade them.
#if TILE_N == 128
#define PRODUCER_REGISTERS "dec.sync.aligned.u32 104;"
#define CONSUMER_REGISTERS "inc.sync.aligned.u32 152;"
#else
#define PRODUCER_REGISTERS "inc.sync.aligned.u32 152;"
#define CONSUMER_REGISTERS "dec.sync.aligned.u32 104;"
#endif

kernel __attribute__((reqd_work_group_size(PRODUCERS + CONSUMERS, 1, 1)))
void run(global const float *restrict a, global const float *restrict b, global float *restrict c,
         Job job, global const Record *restrict records) {
  DECLARE_STORAGE(STAGES * SLOT_BYTES);
  local volatile uint *is_plain = LOCAL_POINTER(uint, empty + 8 * STAGES);
  const int warp = warp_number() - PRODUCERS / 32;
  if (get_local_id(0) == 0) {
    init_barriers(full, TEAM_SIZE / 32);
    init_barriers(empty, CONSUMERS / 32);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const int first = job.first + get_group_id(0), stride = get_num_groups(0);
  if (warp < 0) {
    if (TILE_M == 128) SM90A("setmaxnreg." PRODUCER_REGISTERS);
    Turn turn = {0, 1};  // the first lap finds every slot free
    const int team = TEAMS > 1 ? warp_number() / (TEAM_SIZE / 32) : 0;
    int others_turn = team;
    for (int number = first; number < (int)job.end; number += stride) {
      Tile t = locate(job, number);
      global const float *from_a = a + t.a, *from_b = b + t.b;
      int record = lane_record(job, t);
      for (int left = t.depth; left > 0; left -= 64, turn = next_turn(turn)) {
        if (!others_turn) {
          uint slot = ring + turn.slot * SLOT_BYTES;
          bool plain = fill_slot(slot, LOCAL_POINTER(float, slot), full, empty, turn, team, from_a,
                                 from_b, records + record, job, job.m - t.row, job.n - t.col, left);
          if (MEMBER == 0) is_plain[turn.slot] = plain;
          publish_stores();
          arrive(full, turn.slot);
        }
        others_turn ^= TEAMS - 1;
        from_a += 64 * job.a.depth;
        from_b += 64 * job.b.depth;
        record += blocks_in(LANE < A_BLOCKS ? job.m : job.n);
      }
    }
  } else {
    if (TILE_M == 128) SM90A("setmaxnreg." CONSUMER_REGISTERS);
    Turn turn = {0, 0};
    for (int number = first; number < (int)job.end; number += stride) {
      float totals[SUM_COUNT];
      UNROLL for (int i = 0; i < SUM_COUNT; i++) totals[i] = 0;
      for (int left = locate(job, number).depth; left > 0; left -= 64, turn = next_turn(turn)) {
        uint slot = ring + turn.slot * SLOT_BYTES;
        await(full, turn);
        if (is_plain[turn.slot]) {
          multiply_plain(totals, LOCAL_POINTER(float, slot), 16 * warp);
          arrive(empty, turn.slot);
          continue;
        }
        // Tensor cores truncate as they add. So go smallest first, and move the sums to totals
        // outside them after every run of K.
        ulong a_pieces = descriptor(slot + warp / 4 * BLOCK);
        ulong b_pieces = descriptor(slot + A_BLOCKS * BLOCK);
        RUN_LOOP for (uint k = 0; k < 64; k += RUN) {
          if (A_ALONG_K && B_ALONG_K) MULTIPLY_RUN(1, 1)
          else if (A_ALONG_K) MULTIPLY_RUN(1, 0)
          else if (B_ALONG_K) MULTIPLY_RUN(0, 1)
          else MULTIPLY_RUN(0, 0)
          bool is_last = (int)k + RUN >= min(left, 64);
          if (is_last) arrive(empty, turn.slot);
          EACH_SUM(ADD_SUM)
          if (is_last) break;
        }
      }
      store_strip(c, job, locate(job, number), 16 * warp, 0, totals);
    }
  }
}
