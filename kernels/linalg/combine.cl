// target -= source, or target = conj(source). A work-item takes RUN elements of one row.

#include "linalg/number.h"

typedef struct {
  Place target, source;
  long rows, columns, runs, items, subtracts;
} Job;

KERNEL run(global Number *restrict target, global const Number *restrict source,
           const Job job) {
  // A team of TEAM neighbours takes TEAM * RUN neighbouring elements.
  long team = get_global_id(0) / TEAM;
  if (team >= job.items) return;
  long line = team / job.runs, entry = line / job.rows, i = line - entry * job.rows;
  long first = (team - line * job.runs) * (TEAM * RUN) + get_local_id(0) % TEAM;
  target += AT(job.target, entry, i, first);
  source += AT(job.source, entry, i, first);
  int count = min(job.columns - first, (long)(TEAM * RUN));
#if TEAM == 1
  int j = 0;
  if (job.subtracts)
    for (; j + 16 / PARTS <= count; j += 16 / PARTS) {
      global REAL *to = (global REAL *)(target + j);
      vstore16(vload16(0, to) - vload16(0, (global const REAL *)(source + j)), 0, to);
    }
  for (; j < count; j++)
    target[j] = job.subtracts ? target[j] - source[j] : conjugate(source[j * job.source.column]);
#else
  Number values[RUN];
  UNROLL for (int r = 0, j = 0; r < RUN; r++, j += TEAM)
    if (j < count)
      values[r] = job.subtracts ? target[j] - source[j] : conjugate(source[j * job.source.column]);
  UNROLL for (int r = 0, j = 0; r < RUN; r++, j += TEAM)
    if (j < count) target[j] = values[r];
#endif
}
