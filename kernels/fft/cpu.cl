// Any pass, on a CPU. Each lane of a vector belongs to another row, so no butterfly mixes lanes.
// A work-item takes a tile of such vectors of rows into its own part of `work`, which stays in the
// cache. A tile is wide when its rows are neighbours in memory, so that reads come in long runs.

#if IS_POCL && IS_CPU  // which otherwise splits 512-bit vectors
#define LARGE __attribute__((noinline, min_vector_width(512)))
#else
#define LARGE __attribute__((noinline))  // compile time grows faster than a function's size
#endif
#define SPACE global
#define WAIT
#include "fft/pass.h"
#include "fft/stages.h"

// The target is asked for while the source is read, and the next tile while the target is written.
#if PREFETCHES
#define PREFETCH(p, to_write) __builtin_prefetch((const void *)(size_t)(p), to_write, 2)
#else
#define PREFETCH(p, to_write)
#endif

typedef struct {
  Rows rows[WIDEST_TILE];
  global Z *held[WIDEST_TILE];
  uint count;
} Tile;

LARGE void fetch_tile(const Pass *restrict pass, const Tile *restrict tile) {
  const long ahead = pass->job.out.step * pass->job.out.stride;
  PLAIN_LOOP for (uint j = 0; j < pass->job.length; j++) {
    PLAIN_LOOP for (uint t = 0; t < tile->count; t++) {
      tile->held[t][j] = fetch(pass, tile->rows + t, j);
      PREFETCH(pass->target + tile->rows[t].to[j % LANES] + j * ahead, 1);
    }
  }
}

LARGE void put_tile(const Pass *restrict pass, const Tile *restrict tile) {
  const uint n = pass->job.length;
  const long ahead = pass->job.in.step * pass->job.in.stride;
  global const T *next = pass->source + pass->job.tile * LANES * pass->job.axes[0].from;
  PLAIN_LOOP for (uint k = 0; k < n + !!HAS(UNTANGLE_OUT); k++) {
    PLAIN_LOOP for (uint t = 0; t < tile->count; t++) {
      const Rows *rows = tile->rows + t;
#define AT(i) tile->held[t][i]
      put(pass, rows, k, RESULT(AT, k, n));
      PREFETCH(next + rows->from[k % LANES] + k * ahead, 0);
    }
  }
}

LARGE void transform_tile(const Pass *restrict pass, global Z *work, uint first, uint end) {
  const uint pitch = pass->job.length | 1;
  Tile tile;
  tile.count = min(pass->job.tile, (end - first + LANES - 1) / LANES);
  global Z *spare = work + tile.count * pitch;
  PLAIN_LOOP for (uint t = 0; t < tile.count; t++) {
    locate_lanes(pass, tile.rows + t, first + t * LANES);
    tile.held[t] = work + t * pitch;
  }
  fetch_tile(pass, &tile);
  PLAIN_LOOP for (uint t = 0; t < tile.count; t++) {
    global Z *result = transformed(pass, tile.rows + t, tile.held[t], spare, 0, 1);
    if (result == spare) spare = tile.held[t];
    tile.held[t] = result;
  }
  put_tile(pass, &tile);
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Z))) void run(PARAMETERS,
                                                                                 global Z *work) {
  const Pass pass = THIS_PASS;
  const uint per_tile = job.tile * LANES;
  const uint begin = job.first_row + get_global_id(0) * job.run * per_tile;
  const uint end = min(job.end_row, begin + job.run * per_tile);
  work += get_global_id(0) * (job.tile + 1) * (job.length | 1);
  for (uint first = begin; first < end; first += per_tile) transform_tile(&pass, work, first, end);
}
