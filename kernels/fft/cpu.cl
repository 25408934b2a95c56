// Any pass, on a CPU. Each lane of a vector belongs to another row, so no butterfly mixes lanes.
// A work-item takes a tile of such vectors of rows into its own part of `work`, which stays in the
// cache. A tile is wide when its rows are neighbours in memory, so that reads come in long runs.

#define SPACE global
#define WAIT
#include "fft/pass.h"
#include "fft/stages.h"

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Z))) void run(PARAMETERS,
                                                                                 global Z *work) {
  const Pass whole = THIS_PASS, *pass = &whole;
  const uint n = job.length, pitch = n | 1, per_tile = job.tile * LANES;
  work += get_global_id(0) * (job.tile + 1) * pitch;
  const uint begin = job.first_row + get_global_id(0) * job.run * per_tile;
  const uint end = min(job.end_row, begin + job.run * per_tile);
  for (uint first = begin; first < end; first += per_tile) {
    const uint count = min(job.tile, (end - first + LANES - 1) / LANES);
    Rows tile[WIDEST_TILE];
    global Z *held[WIDEST_TILE], *spare = work + job.tile * pitch;
    PLAIN_LOOP for (uint t = 0; t < count; t++) {
      locate_lanes(pass, tile + t, first + t * LANES);
      held[t] = work + t * pitch;
    }
    PLAIN_LOOP for (uint j = 0; j < n; j++)
      PLAIN_LOOP for (uint t = 0; t < count; t++) held[t][j] = fetch(pass, tile + t, j);
    PLAIN_LOOP for (uint t = 0; t < count; t++) {
      global Z *result = transformed(pass, held[t], spare, roots, filter, 0, 1);
      if (result == spare) spare = held[t];
      held[t] = result;
    }
#define AT(i) held[t][i]
    PLAIN_LOOP for (uint k = 0; k < n + !!HAS(UNTANGLE_OUT); k++) {
      PLAIN_LOOP for (uint t = 0; t < count; t++) {
        const Rows *rows = tile + t;
        put(pass, rows, k, RESULT(AT, k, n));
      }
    }
  }
}
