// float16 and bfloat16 products on Hopper. One item feeds the ring through the bulk copy engine,
// which also clips ragged edges. See hopper.h for the layout.

#include "gemm/hopper.h"

#define SLOT_BYTES ((A_BLOCKS + B_BLOCKS) * BLOCK)
#define PATCH_BYTES 2048  // 16 x 64 results on their way out; each warp has PATCHES of these
#define MAP_BYTES 128
#define CLEAR_SUM(i) "mov.f32 sum" #i ", 0f00000000;"

#define SET_FIELD(field, rest, ...)                                        \
  SM90A("tensormap.replace.tile." field ".shared::cta.b1024." rest ";",    \
        ::"r"(draft), ##__VA_ARGS__ : "memory")
#define SET_AXIS(axis, length, box)                                        \
  SET_FIELD("global_dim", "b32 [%0], " #axis ", %1", "r"((uint)(length))); \
  SET_FIELD("box_dim", "b32 [%0], " #axis ", %1", "r"(box));               \
  SET_FIELD("element_stride", "b32 [%0], " #axis ", %1", "r"(1))
#define SET_STRIDE(index, stride) \
  SET_FIELD("global_stride", "b64 [%0], " #index ", %1", "l"(2 * (stride)))

// One warp writes the copy engine's description of a batch of matrices. Every group does this for
// itself on every launch, so no description can outlive the address it holds.
INLINE void describe(global uchar *map, uint draft, global const void *data, Job job, Strides s,
                     long outers, long depth, bool along_k, int box_lines) {
  PTX("st.shared.u32 [%0], 0;" ::"r"(draft + 4 * LANE) : "memory");
  sync_warp();
  if (LANE == 0) {
    SET_FIELD("global_address", "b64 [%0], %1", "l"(data));
    SET_FIELD("rank", "b32 [%0], 4");  // axes minus one
    SET_AXIS(0, along_k ? depth : outers, 64);
    SET_AXIS(1, along_k ? outers : depth, box_lines);
    SET_AXIS(2, s.batch2 ? job.batch2 : 1, 1);
    SET_AXIS(3, s.batch1 ? job.batch1 : 1, 1);
    SET_AXIS(4, s.batch0 ? job.batch0 : 1, 1);
    SET_STRIDE(0, along_k ? s.outer : s.depth);
    SET_STRIDE(1, s.batch2);
    SET_STRIDE(2, s.batch1);
    SET_STRIDE(3, s.batch0);
    SET_FIELD("elemtype", "b32 [%0], 6");      // 16 bits
    SET_FIELD("swizzle_mode", "b32 [%0], 3");  // 128 bytes
  }
  sync_warp();
  SM90A("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
        " [%0], [%1], 128;", ::"l"(map), "r"(draft) : "memory");
}

// Drops what the copy engine remembers of the description that was here before.
INLINE void acquire(global uchar *map) {
  SM90A("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", ::"l"(map) : "memory");
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// Starts copying the block at (outer, k) of a tile's matrix, and counts its bytes on a barrier.
INLINE void fetch(uint block, global uchar *map, Strides s, Tile t, int outer, int k, bool along_k,
                  uint arrival) {
  PTX("cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4, %5, %6}], [%7];"
      ::"r"(block), "l"(map), "r"(along_k ? k : outer), "r"(along_k ? outer : k),
        "r"(s.batch2 ? t.batch2 : 0), "r"(s.batch1 ? t.batch1 : 0), "r"(s.batch0 ? t.batch0 : 0),
        "r"(arrival) : "memory");
}

// Rounds a warp's sums for 64 columns into a patch, swizzled like a block.
INLINE void fill_patch(uint patch, const float *sums) {
  UNROLL for (int i = 0; i < 4; i++, sums += 8)
    PTX("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
        ::"r"(patch + LANE % 16 * 128 + ((2 * i + LANE / 16) ^ LANE % 8) * 16),
          "r"(round_pair(sums[0], sums[1])), "r"(round_pair(sums[2], sums[3])),
          "r"(round_pair(sums[4], sums[5])), "r"(round_pair(sums[6], sums[7])) : "memory");
}

// Stores a patch whose rows are too badly aligned for the copy engine.
INLINE void store_patch(global Result *to, local const ushort *patch, long n, int rows, int cols) {
  _Pragma("unroll 4") for (int y = 0; y < min(rows, 16); y++, to += n)
    UNROLL for (int x = 0; x < 64; x += 32)
      if (x + LANE < cols) to[x + LANE] = patch[y * 64 + ((x + LANE) ^ (y & 7) * 8)];
}

kernel __attribute__((reqd_work_group_size(CONSUMERS + 32, 1, 1)))
void run(global const Stored *a, global const Stored *b, global Result *c, Job job,
         global uchar *maps) {
  DECLARE_STORAGE(STAGES * SLOT_BYTES + CONSUMERS / 32 * PATCHES * PATCH_BYTES);
  const int warp = warp_number(), group = get_group_id(0);
  global uchar *map_a = maps + group * 3 * MAP_BYTES, *map_b = map_a + MAP_BYTES;
  global uchar *map_c = map_b + MAP_BYTES;

  if (warp == 0) {
    describe(map_a, ring, a + job.a_offset, job, job.a, job.m, job.k, A_ALONG_K, 64);
  } else if (warp == 1) {
    describe(map_b, ring + MAP_BYTES, b + job.b_offset, job, job.b, job.n, job.k, B_ALONG_K, 64);
  } else if (warp == 2 && C_ALIGNED) {
    long size = job.m * job.n;
    Strides s = {job.n, 1, size * job.batch2 * job.batch1, size * job.batch2, size};
    describe(map_c, ring + 2 * MAP_BYTES, c + job.c_offset, job, s, job.m, job.n, true, 16);
  } else if (warp == 3 && LANE == 0) {
    init_barriers(full, 1);
    init_barriers(empty, CONSUMERS / 32);
  }
  publish_stores();
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const int first = job.first + group, stride = get_num_groups(0);
  if (warp == CONSUMERS / 32) {
    if (LANE == 0) {
      acquire(map_a);
      acquire(map_b);
      Turn turn = {0, 1};  // the first lap finds every slot free
      for (int number = first; number < (int)job.end; number += stride) {
        Tile t = locate(job, number);
        for (int k = t.k_first; k < t.k_first + t.depth; k += 64, turn = next_turn(turn)) {
          uint slot = ring + turn.slot * SLOT_BYTES, arrival = full + 8 * turn.slot;
          await(empty, turn);
          PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
              ::"r"(arrival), "r"(SLOT_BYTES) : "memory");
          UNROLL for (int i = 0; i < A_BLOCKS; i++, slot += BLOCK)
            fetch(slot, map_a, job.a, t, t.row + 64 * i, k, A_ALONG_K, arrival);
          UNROLL for (int i = 0; i < B_BLOCKS; i++, slot += BLOCK)
            fetch(slot, map_b, job.b, t, t.col + 64 * i, k, B_ALONG_K, arrival);
        }
      }
    }
  } else {
    if (C_ALIGNED && LANE == 0) acquire(map_c);
    sync_warp();
    const int row = 16 * warp;
    Turn turn = {0, 0};
    const uint patches = ring + STAGES * SLOT_BYTES + warp * PATCHES * PATCH_BYTES;
    uint patches_sent = 0;
    PTX(EACH_SUM(CLEAR_SUM));

    for (int number = first; number < (int)job.end; number += stride) {
      Tile t = locate(job, number);
      uint previous = 0;
      for (int k = 0; k < t.depth; k += 64, turn = next_turn(turn)) {
        uint slot = ring + turn.slot * SLOT_BYTES;
        await(full, turn);
        BEGIN_MULTIPLIES();
        UNROLL for (int j = 0; j < 4; j++)
          MULTIPLY(descriptor(slot + warp / 4 * BLOCK), descriptor(slot + A_BLOCKS * BLOCK), j,
                   j ? 1 : k, A_ALONG_K, B_ALONG_K);
        COMMIT_MULTIPLIES();
        SM90A("wgmma.wait_group.sync.aligned 1;", ::: "memory");
        if (k) arrive(empty, previous);
        previous = turn.slot;
      }
      AWAIT_MULTIPLIES();
      arrive(empty, previous);
      float sums[SUM_COUNT];
      EACH_SUM(READ_SUM)

#if WIDE_RESULT
      store_strip(c, job, t, row, 0, sums);
#else
      UNROLL for (int col = 0; col < TILE_N; col += 64, patches_sent++) {
        uint patch = patches + patches_sent % PATCHES * PATCH_BYTES;
        if (C_ALIGNED) PTX("cp.async.bulk.wait_group.read %0;" ::"n"(PATCHES - 1) : "memory");
        sync_warp();
        fill_patch(patch, sums + col / 2);
#if C_ALIGNED
        publish_stores();
        if (LANE == 0)
          PTX("cp.async.bulk.tensor.5d.global.shared::cta.bulk_group"
              " [%0, {%1, %2, %3, %4, %5}], [%6]; cp.async.bulk.commit_group;"
              ::"l"(map_c), "r"(t.col + col), "r"(t.row + row), "r"(t.batch2), "r"(t.batch1),
                "r"(t.batch0), "r"(patch) : "memory");
#else
        sync_warp();
        store_patch(c + t.c + row * job.n + col, LOCAL_POINTER(ushort, patch), job.n,
                    job.m - t.row - row, job.n - t.col - col);
#endif
      }
#endif
    }
    if (C_ALIGNED) PTX("cp.async.bulk.wait_group.read 0;" ::: "memory");
  }
}
