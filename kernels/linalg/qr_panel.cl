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

// A row's elements of the reflection's vector, and of the next column's conjugate.
typedef struct {
  Number v, next;
} __attribute__((aligned(8))) Row;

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
  __local Number parts[DEPTH][WIDTH], total[WIDTH], head[WIDTH], square[WIDTH][WIDTH];
  __local Row rows[CHUNK];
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
    // Until the last step, T holds the products of the reflections' vectors with each other.
    if (s && !group && !depth) EACH_LANE {
      Number element = c < j ? conjugate(V_TIMES(c)) : c == j ? r.tau : ZERO;
      if (c < job.reflections) t[c * job.t.row + j] = element;
    }

    for (long base = top; base < bottom; base += CHUNK) {
      // Rows count from the chunk's first, and row `diagonal` is row j of the panel.
      int count = min(bottom - base, (long)CHUNK), diagonal = max(j - base, -2L);
      __global Number *chunk = panel + base * pitch, *own = chunk + depth * pitch;
      Number x[RUN][LANES];
      UNROLL for (int u = 0, k = depth; u < RUN; u++, k += DEPTH)
        EACH_LANE x[u][l] = k < count ? own[u * DEPTH * pitch + c] : ZERO;
      for (int k = item; k < CHUNK; k += GROUP) {
        Row row = {ZERO, ZERO};
        bool is_below = k < count && k > diagonal;
        Number next = is_below && !is_last ? chunk[k * pitch + s] : ZERO;
        row.v = s && is_below ? times(chunk[k * pitch + j], r.scale) : number(k == diagonal);
        if (is_below && k > diagonal + 1)
          row.next = conjugate(minus_product(next, row.v, effect_on_next));
        rows[k] = row;
      }
      SYNC_GLOBAL;
      UNROLL for (int u = 0, k = depth; u < RUN; u++, k += DEPTH) {
        Row row = rows[k];
        Number stored = k == diagonal ? r.beta : row.v;
        EACH_LANE {
          Number reflected = minus_product(x[u][l], row.v, effect[l]);
          x[u][l] = c > j ? reflected : c == j && k >= diagonal ? stored : x[u][l];
          sum[l] = plus_product(sum[l], row.next, x[u][l]);
        }
        if (k < count) EACH_LANE own[u * DEPTH * pitch + c] = x[u][l];
        if (k == diagonal + 1) EACH_LANE made[each * WIDTH + c] = x[u][l];
      }
      if (is_last) UNROLL for (int u = 0, k = depth; u < RUN; u++, k += DEPTH) {
        long i = base + k;
        if (k < count) EACH_LANE v[i * pitch + c] = i > c ? x[u][l] : number(i == c);
      }
      SYNC;
    }

    EACH_LANE parts[depth][c] = sum[l];
    SYNC;
    if (!depth) {
      IN_REGISTERS for (int d = 1; d < DEPTH; d++) EACH_LANE sum[l] += parts[d][c];
      EACH_LANE made[group * WIDTH + c] = sum[l];
    }
    SYNC_GLOBAL;
  }

  // T is built below the diagonal of `square`, as its transpose, from the products above it.
  int size = !group && job.last_step == job.reflections ? job.reflections : 0;
  for (int i = depth; i < size; i += DEPTH)
    EACH_LANE if (c >= i && c < size) square[i][c] = t[i * job.t.row + c];
  SYNC_GLOBAL;
  for (int i = item; i < size; i += GROUP)
    for (int j = i + 1; j < size; j++) {
      Number product = ZERO;
      for (int c = i; c < j; c++) product = minus_product(product, square[c][i], square[c][j]);
      t[i * job.t.row + j] = square[j][i] = times(square[j][j], product);
    }
}
