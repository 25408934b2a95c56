// Householder reflections for a panel of at most WIDTH columns, as LAPACK makes and stores them.
//
// Step s applies reflection s - 1, and in the same pass multiplies what is below the diagonal of
// column s with every column. Those products give the next reflection, its effect on the columns to
// the right, and a column of T, for which the reflections together are I - V T V^H.
//
// The groups of a tall panel each take a share of its rows, and hand their products to the next
// step in `sums`. A step is a launch, unless there are TICKETS: then a launch has groups for all the
// steps, and each waits for the step before its own. It waits only for groups that have started,
// however few can run at once. A lone group takes all the steps. An item has LANES columns, and
// every DEPTH-th row. Rows are padded to a multiple of WIDTH, and columns scaled to about 1.
// Between the first step and the last, the panel lies in `compact`, where it fills whole pages.

#include "linalg/number.h"

#define ACROSS (WIDTH / LANES)
#define CHUNK (DEPTH * RUN)
#define EACH_LANE UNROLL for (int l = 0, c = first_column; l < LANES; l++, c++)

#if HAS_PTX
#define DEVICE_FENCE asm volatile("membar.gl;" ::: "memory")
#else
#define DEVICE_FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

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

#if LANES > 1
// A CPU's way through the compact rows below the diagonal's next: the same step, in vectors.
#define VECTORS (WIDTH * PARTS / 8)
#define EACH_VECTOR UNROLL for (int q = 0; q < VECTORS; q++)
typedef JOIN(REAL, 8) Lanes;

INLINE Lanes plus_multiple(Lanes sum, Number a, Lanes x) {
  sum = fma((Lanes)real(a), x, sum);
  Lanes turned = (Lanes)(-x.s1, x.s0, -x.s3, x.s2, -x.s5, x.s4, -x.s7, x.s6);
  return PARTS == 2 ? fma((Lanes)imag(a), turned, sum) : sum;
}

INLINE void sweep(global Number *row, long count, int j, Number scale, const Number *effect,
                  Number effect_on_next, Number *sum) {
  Number kept[WIDTH], added[WIDTH];
  for (int c = 0; c < WIDTH; c++) {
    kept[c] = (Number)(c != j);
    added[c] = c > j ? -effect[c] : number(c == j);
  }
  Lanes keeps[VECTORS], adds[VECTORS], sums[VECTORS];
  EACH_VECTOR {
    keeps[q] = vload8(q, (REAL *)kept), adds[q] = vload8(q, (REAL *)added);
    sums[q] = vload8(q, (REAL *)sum);
  }
  for (; count; count--, row += WIDTH) {
    Number v = times(row[j], scale), next = conjugate(minus_product(row[j + 1], v, effect_on_next));
    EACH_VECTOR {
      Lanes x = plus_multiple(vload8(q, (global REAL *)row) * keeps[q], v, adds[q]);
      vstore8(x, q, (global REAL *)row);
      sums[q] = plus_multiple(sums[q], next, x);
    }
  }
  EACH_VECTOR vstore8(sums[q], q, (REAL *)sum);
}
#endif

KERNEL run(global Number *panel, global Number *v, global Number *t, global Number *sums,
           global Number *compact, volatile global uint *tickets, const Job job) {
  local Number parts[DEPTH][WIDTH], total[WIDTH], head[WIDTH], square[WIDTH][WIDTH];
  local Row rows[CHUNK];
  uint each = job.groups_each, task = get_group_id(0);
  int first_step = job.first_step, last_step = job.last_step;
#if TICKETS
  // `tickets` counts the groups that have started, and those that have finished.
  local uint ticket;
  const uint per_step = get_num_groups(0) / (job.reflections + 1);
  if (each > 1 && get_local_id(0) == 0) {
    ticket = atomic_inc(tickets);
    while (tickets[1] < ticket - ticket % per_step) {}
    DEVICE_FENCE;
  }
  SYNC_GLOBAL;
  if (each > 1) task = ticket % per_step, first_step = last_step = ticket / per_step;
#endif
  uint group = task % each;
  long entry = task / each;
  int item = get_local_id(0), first_column = item % ACROSS * LANES, depth = item / ACROSS;
  long top = group * job.share, bottom = min(top + job.share, job.rows);
  panel += AT(job.panel, entry, 0, 0);
  v += AT(job.panel, entry, 0, 0);
  t += AT(job.t, entry, 0, 0);
  compact += entry * job.rows * WIDTH;
  // For even steps and for odd ones: each group's products, and then the row of the diagonal.
  sums += entry * 2 * (each + 1) * WIDTH;

  for (int s = first_step; s <= last_step; s++) {
    global Number *given = sums + (~s & 1) * (each + 1) * WIDTH;
    global Number *made = sums + (s & 1) * (each + 1) * WIDTH;
    int j = s - 1;
    bool is_last = s == job.reflections;
    Number sum[LANES], effect[LANES];
    global Number *from = s ? compact : panel, *to = is_last ? panel : compact;
    long pitch = s ? WIDTH : job.panel.row, to_pitch = is_last ? job.panel.row : WIDTH;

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

    long end = LANES > 1 && s && !is_last ? clamp(s + 1L, top, bottom) : bottom;
    for (long base = top; base < end; base += CHUNK) {
      // Rows count from the chunk's first, and row `diagonal` is row j of the panel.
      int count = min(bottom - base, (long)CHUNK), diagonal = max(j - base, -2L);
      global Number *chunk = from + base * pitch, *own = chunk + depth * pitch;
      global Number *back = to + (base + depth) * to_pitch;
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
        bool is_summed = k > diagonal + 1 && k < count;
        Number stored = k == diagonal ? r.beta : row.v;
        EACH_LANE {
          Number reflected = minus_product(x[u][l], row.v, effect[l]);
          x[u][l] = c > j ? reflected : c == j && k >= diagonal ? stored : x[u][l];
          if (is_summed) sum[l] = plus_product(sum[l], row.next, x[u][l]);
        }
        if (k < count) EACH_LANE back[u * DEPTH * to_pitch + c] = x[u][l];
        if (k == diagonal + 1) EACH_LANE made[each * WIDTH + c] = x[u][l];
      }
      if (is_last) UNROLL for (int u = 0, k = depth; u < RUN; u++, k += DEPTH) {
        long i = base + k;
        if (k < count) EACH_LANE v[i * job.panel.row + c] = i > c ? x[u][l] : number(i == c);
      }
      SYNC;
    }
#if LANES > 1
    if (end < bottom)
      sweep(compact + end * WIDTH, bottom - end, j, r.scale, effect, effect_on_next, sum);
#endif

    EACH_LANE parts[depth][c] = sum[l];
    SYNC;
    if (!depth) {
      IN_REGISTERS for (int d = 1; d < DEPTH; d++) EACH_LANE sum[l] += parts[d][c];
      EACH_LANE made[group * WIDTH + c] = sum[l];
    }
    SYNC_GLOBAL;
  }

#if TICKETS
  if (each > 1 && item == 0) {
    DEVICE_FENCE;
    if (atomic_inc(tickets + 1) == get_num_groups(0) - 1) tickets[0] = tickets[1] = 0;
  }
#endif

  // T is built below the diagonal of `square`, as its transpose, from the products above it.
  int size = !group && last_step == job.reflections ? job.reflections : 0;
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
