// Gaussian elimination with partial pivoting on matrices of at most SIZE rows, in local memory.
//
// A TEAM of items takes one matrix and up to SIDES of its right-hand sides. With no sides it
// writes the pivots instead of a solution, negated where rows were exchanged.

#include "linalg/number.h"

typedef struct {
  Place a, b;
  long n, sides, count, teams_each, b_is_identity, stamp;
} Job;

#define EACH(i, from, to) for (int i = (from) + lane; i < (to); i += TEAM)

KERNEL run(global const Number *a, global const Number *b, global Number *result,
           global long *alarm, const Job job) {
  local Number tiles[GROUP / TEAM][SIZE][(SIZE + SIDES) | 1];
#define tile tiles[get_local_id(0) / TEAM]
  int lane = get_local_id(0) % TEAM, n = job.n;
  long team = get_global_id(0) / TEAM, entry = team / job.teams_each;
  long first = (team - entry * job.teams_each) * SIDES;
  bool exists = entry < job.count;
  entry = min(entry, job.count - 1);
  int sides = min(job.sides - first, (long)SIDES), end = n + sides;

  EACH(j, 0, n)
    for (int i = 0; i < n; i++) tile[i][j] = a[AT(job.a, entry, i, j)];
  EACH(i, 0, n)
    for (int j = 0; j < sides; j++)
      tile[i][n + j] =
          job.b_is_identity ? number(i == first + j) : b[AT(job.b, entry, i, first + j)];
  SYNC;

  bool is_singular = false;
  for (int j = 0; j < n; j++) {
    int best = j;
    REAL most = weight(tile[j][j]);
    for (int i = j + 1; i < n; i++) {
      REAL size = weight(tile[i][j]);
      if (size > most) most = size, best = i;
    }
    Number pivot = tile[best][j];
    is_singular |= most == 0;
    if (!job.sides && exists && !lane) result[entry * n + j] = best == j ? pivot : -pivot;
    SYNC;
    if (best != j) EACH(k, j, end) {
      Number moved = tile[j][k];
      tile[j][k] = tile[best][k];
      tile[best][k] = moved;
    }
    SYNC;
    if (most != 0) EACH(i, j + 1, n) {
      Number factor = over(tile[i][j], pivot);
      for (int k = j + 1; k < end; k++) tile[i][k] = minus_product(tile[i][k], factor, tile[j][k]);
    }
    SYNC;
  }

  for (int j = job.sides ? n - 1 : -1; j >= 0; j--) {
    EACH(k, n, end) tile[j][k] = over(tile[j][k], tile[j][j]);
    SYNC;
    EACH(i, 0, j) {
      Number factor = tile[i][j];
      for (int k = n; k < end; k++) tile[i][k] = minus_product(tile[i][k], factor, tile[j][k]);
    }
    SYNC;
  }
  if (!exists) return;
  result += entry * n * job.sides + first;
#if SIDES == 1
  if (sides) EACH(i, 0, n) result[i * job.sides] = tile[i][n];
#else
  EACH(j, 0, sides)
    for (int i = 0; i < n; i++) result[i * job.sides + j] = tile[i][n + j];
#endif
  if (is_singular && !lane) *alarm = job.stamp;
}
