// What the kernels for Hopper's `wgmma` share.
//
// Groups are persistent: each takes every n-th tile. Producers fill a ring of STAGES slots in local
// memory, 64 deep in K each; consumer warpgroups of 128 items multiply, 64 rows of the tile each.
//
//   producers --full[slot]--> consumers --empty[slot]--> producers
//
// A slot is made of blocks of 64 lines of 64 16-bit elements. A line runs along k if the operand is
// ALONG_K, else along m or n. Its eight 16-byte chunks are permuted by XOR with the line's number.
//
// No build option selects the target sm_90a, so instructions that need it are written as comments
// that start "//@ ", and the host edits the PTX (see hopper.py).
//
// The tensor cores' sums are PTX registers, sum0, sum1 and so on, because the compiler is slow to
// pass so many operands to each instruction. The host writes out SUM_REGISTERS, which lists them,
// and EACH_SUM(f), which is `f(0) f(1) ...`.

#define STRIP_WIDTH TILE_N
#include "gemm/ptx.h"

#define SM90A(text, ...) PTX("//@ " text __VA_ARGS__)
#define TEXT_(x) #x
#define TEXT(x) TEXT_(x)

#define BLOCK 8192
#define A_BLOCKS (TILE_M / 64)
#define B_BLOCKS (TILE_N / 64)
#define CONSUMERS (128 * A_BLOCKS)
#define SUM_COUNT (TILE_N / 2)

// Declared in the kernel, since as an argument more than 48 KB is refused. Swizzled data must start
// at a multiple of 1024 bytes, and the two rows of barriers follow it.
// The host also removes the `exit`, which saves assembling the unedited kernel.
#define DECLARE_STORAGE(bytes)                                      \
  PTX("exit; //@unedited" ::: "memory");                            \
  PTX(".reg .f32 sum<%0>;" ::"n"(SUM_COUNT));                       \
  local uint4 storage[((bytes) + 1024 + 256) / 16];                 \
  const uint ring = (LOCAL_ADDRESS(storage) + 1023) & ~1023u;       \
  const uint full = ring + (bytes), empty = full + 8 * STAGES
#define LOCAL_POINTER(type, address) \
  ((local type *)((local char *)storage + ((address) - LOCAL_ADDRESS(storage))))

// A place in the ring. A barrier's phase flips on each lap.
typedef struct {
  uint slot, phase;
} Turn;

INLINE Turn next_turn(Turn t) {
  if (++t.slot == STAGES) t.slot = 0, t.phase ^= 1;
  return t;
}

INLINE void init_barriers(uint first, int arrivals) {
  for (int slot = 0; slot < STAGES; slot++)
    PTX("mbarrier.init.shared::cta.b64 [%0], %1;"
        ::"r"(first + 8 * slot), "r"(arrivals) : "memory");
}

INLINE void await(uint barriers, Turn t) {
  uint done;
  do {
    PTX("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
        " selp.u32 %0, 1, 0, p;}"
        : "=r"(done) : "r"(barriers + 8 * t.slot), "r"(t.phase) : "memory");
  } while (!done);
}

INLINE void sync_warp(void) { PTX("bar.warp.sync 0xffffffff;" ::: "memory"); }

// One arrival for the whole warp.
INLINE void arrive(uint barriers, uint slot) {
  if (LANE == 0)
    PTX("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barriers + 8 * slot) : "memory");
}

// Makes ordinary stores to local memory visible to the tensor cores and the copy engine.
INLINE void publish_stores(void) {
  PTX("fence.proxy.async.shared::cta;" ::: "memory");
  sync_warp();
}

// The warp's number, in a form that the compiler knows to be the same in all its lanes.
INLINE int warp_number(void) {
  int warp;
  PTX("shfl.sync.idx.b32 %0, %1, 0, 31, 0xffffffff;" : "=r"(warp) : "r"((int)get_local_id(0) >> 5));
  return warp;
}

// Describes blocks to `wgmma`: the address, the distances between blocks and between runs of eight
// lines, and the 128-byte swizzle. Adding n moves it on by 16 n bytes.
INLINE ulong descriptor(uint address) {
  return (address & 0x3ffff) >> 4 | (ulong)(BLOCK >> 4) << 16 | 64UL << 32 | 1UL << 62;
}

// Starts `sums = a b + (keep ? sums : 0)` for the j-th 16 of a slot's K. The last two are literals.
#define MULTIPLY(a, b, j, keep, a_along_k, b_along_k)                                            \
  SM90A("{.reg .pred p; setp.ne.b32 p, %2, 0; wgmma.mma_async.sync.aligned.m64n" TEXT(TILE_N)    \
        "k16.f32." PTX_TYPE "." PTX_TYPE " {" SUM_REGISTERS "}, %0, %1, p, 1, 1, %3, %4;}",      \
        ::"l"((a) + (j) * (a_along_k ? 2 : 128)), "l"((b) + (j) * (b_along_k ? 2 : 128)),        \
          "r"(keep), "n"(1 - a_along_k), "n"(1 - b_along_k) : "memory")

#define BEGIN_MULTIPLIES() SM90A("wgmma.fence.sync.aligned;", ::: "memory")
#define COMMIT_MULTIPLIES() SM90A("wgmma.commit_group.sync.aligned;", ::: "memory")
#define AWAIT_MULTIPLIES() SM90A("wgmma.wait_group.sync.aligned 0;", ::: "memory")

// EACH_SUM(READ_SUM) copies finished sums to the array `sums`.
#define READ_SUM(i) PTX("mov.f32 %0, sum" #i ";" : "=f"(sums[i]));
