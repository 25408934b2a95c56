// The Cholesky factor of a panel of at most WIDTH columns, from its lower trapezoid.
//
// A work-item keeps one row, and shifts it left as columns are finished. The first WIDTH items of
// a TEAM take the square at the top, which every team of a tall panel factors for itself; the
// others take rows below. With TEAM = WIDTH, a group factors several small matrices.

#include "linalg/number.h"

typedef struct {
  Place source, target;
  long rows, width, count, teams_each, stamp;
} Job;

KERNEL run(global const Number *source, global Number *target, global long *alarm,
           const Job job) {
  local Number columns[GROUP / TEAM][2][WIDTH] ALIGNED;
  int lane = get_local_id(0) % TEAM, width = job.width;
  long team = get_global_id(0) / TEAM, entry = team / job.teams_each;
  long part = team - entry * job.teams_each, i = lane < WIDTH ? lane : part * (TEAM - WIDTH) + lane;
  bool exists = entry < job.count && i < job.rows, writes = exists && (lane >= WIDTH || !part);
  source += AT(job.source, entry, i, 0);
  target += AT(job.target, entry, i, 0);

  Number row[WIDTH];
  int length = exists ? min(i + 1, job.width) : 0;
  IN_REGISTERS for (int k = 0; k < WIDTH; k++)
    row[k] = k < length ? source[k * job.source.column] : ZERO;

  bool fails = false;
  PLAIN_LOOP for (int j = 0; j < width; j++) {
    local Number *column = columns[get_local_id(0) / TEAM][j & 1];
    Number head = row[0];
    if (lane < WIDTH) column[(lane - j) & (WIDTH - 1)] = lane < j ? ZERO : conjugate(head);
    SYNC;
    // Items with nothing to do divide by no zero, for which GPUs take a slow path.
    REAL pivot = real(column[0]), root = sqrt(pivot);
    if (j >= length) head = ONE;
    Number factor = head / pivot;
    IN_REGISTERS for (int k = 1; k < WIDTH; k++)
      row[k - 1] = minus_product(row[k], factor, column[k]);
    fails |= pivot <= 0;
    if (writes) target[j * job.target.column] = i > j ? head / root : number(i == j ? root : 0);
  }
  if (fails && exists && !i && !part) *alarm = job.stamp;
}
