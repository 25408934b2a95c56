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
#include "fft/lanes.h"
#include "fft/stages.h"

#define PITCH(n) ((n) + 1)
#define LONG_RUN 64
#define SHORT_RUN 16  // when several vectors of rows take turns

// The target is asked for while the source is read, and the next tile while the target is written.
#if PREFETCHES
#define PREFETCH(p, to_write) __builtin_prefetch((const void *)(size_t)(p), to_write, 2)
#else
#define PREFETCH(p, to_write)
#endif

// These two handle `count` points from `first` on. They are few enough to stay in the first cache.
LARGE void fetch_run(const Pass *restrict pass, const Rows *restrict rows, int first, int count,
                     global Z *restrict row, global Z *restrict spare) {
  const int step = pass->job.in.step, last = first + count - 1;
  const long ahead = pass->job.out.step * pass->job.out.stride;
  read_run(pass, rows, first * step, 1, count, row + first);
  if (HAS(UNTANGLE_IN)) read_run(pass, rows, pass->job.period / 2 - last * step, -1, count, spare);
  PLAIN_LOOP for (int j = first; j <= last; j++) {
    row[j] = prepared(pass, rows, j, row[j], spare[last - j]);
    PREFETCH(pass->target + rows->to[(uint)j % LANES] + j * ahead, 1);
  }
}

LARGE void put_run(const Pass *restrict pass, const Rows *restrict rows, int first, int count,
                   global const Z *restrict row, global Z *restrict spare) {
  const long ahead = pass->job.in.step * pass->job.in.stride;
  global const T *next = pass->source + pass->job.tile * LANES * pass->job.axes[0].from;
#define AT(i) row[i]
  PLAIN_LOOP for (int k = first; k < first + count; k++) {
    spare[k - first] = finished(pass, rows, k, RESULT(AT, k, pass->job.length));
    PREFETCH(next + rows->from[(uint)k % LANES] + k * ahead, 0);
  }
  write_run(pass, rows, first * pass->job.out.step, count, spare);
}

LARGE void transform_tile(const Pass *restrict pass, global Z *work, uint first, uint end) {
  const uint n = pass->job.length, pitch = PITCH(n), outputs = n + !!HAS(UNTANGLE_OUT);
  const uint count = min(pass->job.tile, (end - first + LANES - 1) / LANES);
  const uint run = count > 1 ? SHORT_RUN : LONG_RUN;
  Rows rows[WIDEST_TILE];
  global Z *held[WIDEST_TILE], *spare = work + count * pitch;
#define EACH_VECTOR PLAIN_LOOP for (uint t = 0; t < count; t++)
  EACH_VECTOR {
    locate_lanes(pass, rows + t, first + t * LANES);
    held[t] = work + t * pitch;
  }
  for (uint j = 0; j < n; j += run)
    EACH_VECTOR fetch_run(pass, rows + t, j, min(run, n - j), held[t], spare);
  EACH_VECTOR {
    global Z *result = transformed(pass, rows + t, held[t], spare, 0, 1);
    if (result == spare) spare = held[t];
    held[t] = result;
  }
  for (uint k = 0; k < outputs; k += run)
    EACH_VECTOR put_run(pass, rows + t, k, min(run, outputs - k), held[t], spare);
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Z))) void run(PARAMETERS,
                                                                                 global Z *work) {
  const Pass pass = THIS_PASS;
  const uint per_tile = job.tile * LANES;
  const uint begin = job.first_row + get_global_id(0) * job.run * per_tile;
  const uint end = min(job.end_row, begin + job.run * per_tile);
  work += get_global_id(0) * (job.tile + 1) * PITCH(job.length);
  for (uint first = begin; first < end; first += per_tile) transform_tile(&pass, work, first, end);
}
