// Householder reflections for a panel of at most WIDTH columns, as LAPACK makes and stores them.
//
// Step s applies reflection s - 1, and in the same pass multiplies what is below the diagonal of
// column s with every column. Those products give the next reflection, its effect on the columns to
// the right, and a column of T, for which the reflections together are I - V T V^H.
//
// The groups of a tall panel each take a share of its rows, and hand their products to the next
// launch in `sums`. A lone group takes all the steps in one launch. An item has LANES columns, and
// every DEPTH-th row. Rows are padded to a multiple of WIDTH, and columns scaled to about 1.

#include "linalg/number.h"

#define ACROSS (WIDTH / LANES)
#define CHUNK (DEPTH * RUN)
#define EACH_LANE UNROLL for (int l = 0, c = first_column; l < LANES; l++, c++)

typedef struct {
  Place panel, t;  // V lies in its buffer as the panel does
  long rows, reflections, groups_each, share, first_step, last_step;
} Job;

typedef struct {
  Number beta, tau, scale;  // the new diagonal, and what makes v of the column below it
} Reflection;

INLINE Reflection reflection(Number alpha, REAL below) {
  Reflection r = {alpha, ZERO, ZERO};
  REAL size = squared(alpha) + below;
  // What is too small to square is far below the rounding error of its column.
  if (size < SMALLEST / EPSILON || (below == 0 && imag(alpha) == 0)) return r;
  REAL beta = -copysign(sqrt(size), real(alpha));
  r.beta = number(beta);
  r.tau = (r.beta - alpha) / beta;
  r.scale = over(ONE, alpha - r.beta);
  return r;
}

KERNEL run(__global Number *panel, __global Number *v, __global Number *t, __global Number *sums,
           const Job job) {
  __local Number parts[DEPTH][WIDTH], total[WIDTH], head[WIDTH], of_v[CHUNK], of_next[CHUNK];
  uint each = job.groups_each, group = get_group_id(0) % each;
  long entry = get_group_id(0) / each, pitch = job.panel.row;
  int item = get_local_id(0), first_column = item % ACROSS * LANES, depth = item / ACROSS;
  long top = group * job.share, bottom = min(top + job.share, job.rows);
  panel += AT(job.panel, entry, 0, 0);
  v += AT(job.panel, entry, 0, 0);
  t += AT(job.t, entry, 0, 0);
  // For even steps and for odd ones: each group's products, and then the row of the diagonal.
  sums += entry * 2 * (each + 1) * WIDTH;

  for (int s = job.first_step; s <= job.last_step; s++) {
    __global Number *given = sums + (~s & 1) * (each + 1) * WIDTH;
    __global Number *made = sums + (s & 1) * (each + 1) * WIDTH;
    int j = s - 1;
    bool is_last = s == job.reflections;
    Number sum[LANES], effect[LANES];

    EACH_LANE sum[l] = ZERO;
    for (int g = depth; g < (s ? each : 0); g += DEPTH) EACH_LANE sum[l] += given[g * WIDTH + c];
    EACH_LANE parts[depth][c] = sum[l];
    if (!depth) EACH_LANE head[c] = s ? given[each * WIDTH + c] : ZERO;
    SYNC;
    if (!depth) {
      IN_REGISTERS for (int d = 1; d < DEPTH; d++) EACH_LANE sum[l] += parts[d][c];
      EACH_LANE total[c] = sum[l];
    }
    SYNC;

    Reflection r = reflection(head[max(j, 0)], real(total[max(j, 0)]));
#define V_TIMES(c) plus_product(head[c], conjugate(r.scale), total[c])
#define EFFECT(c) (is_zero(r.tau) ? ZERO : times(conjugate(r.tau), V_TIMES(c)))
    EACH_LANE effect[l] = EFFECT(c), sum[l] = ZERO;
    Number effect_on_next = EFFECT(s % WIDTH);

    for (long base = top; base < bottom; base += CHUNK) {
      Number x[RUN][LANES];
      int count = min(bottom - base, (long)CHUNK);
      __global Number *chunk = panel + base * pitch;
      UNROLL for (int u = 0, k = depth; u < RUN; u++, k += DEPTH)
        if (k < count) EACH_LANE x[u][l] = chunk[k * pitch + c];
      for (int k = item; k < count; k += GROUP) {
        long i = base + k;
        Number element = i == j ? ONE : s && i > j ? times(chunk[k * pitch + j], r.scale) : ZERO;
        Number next = is_last || i <= s ? ZERO : chunk[k * pitch + s];
        of_v[k] = element;
        of_next[k] = conjugate(minus_product(next, element, effect_on_next));
      }
      SYNC_GLOBAL;
      UNROLL for (int u = 0, k = depth; u < RUN; u++, k += DEPTH) {
        long i = base + k;
        if (k < count && i >= j) {
          Number element = of_v[k], stored = i == j ? r.beta : element, next = of_next[k];
          EACH_LANE {
            Number reflected = minus_product(x[u][l], element, effect[l]);
            x[u][l] = c > j ? reflected : c == j ? stored : x[u][l];
          }
          if (s) EACH_LANE chunk[k * pitch + c] = x[u][l];
          if (i > s) EACH_LANE sum[l] = plus_product(sum[l], next, x[u][l]);
          if (i == s) EACH_LANE made[each * WIDTH + c] = x[u][l];
        }
        if (k < count && is_last) EACH_LANE v[i * pitch + c] = i > c ? x[u][l] : number(i == c);
      }
      SYNC;
    }

    // An item keeps to its own rows of T.
    for (int i = item; s && !group && i < job.reflections; i += GROUP) {
      Number product = ZERO;
      for (int c = i; c < j; c++)
        product = minus_product(product, t[i * job.t.row + c], conjugate(V_TIMES(c)));
      t[i * job.t.row + j] = i > j ? ZERO : i == j ? r.tau : times(r.tau, product);
    }
    EACH_LANE parts[depth][c] = sum[l];
    SYNC;
    if (!depth) {
      IN_REGISTERS for (int d = 1; d < DEPTH; d++) EACH_LANE sum[l] += parts[d][c];
      EACH_LANE made[group * WIDTH + c] = sum[l];
    }
    SYNC_GLOBAL;
  }
}
