// Jacobi's method for the eigenvalues of Hermitian matrices, or with IS_SVD for the singular values
// of square ones, of at most SIZE rows.
//
// A round pairs up all the indices, makes each pair's 2 x 2 block diagonal, and applies those
// rotations to both sides of the matrix. U and V are products of rotations, so they are unitary
// whatever the rank. A team of DOWN x ACROSS items takes a matrix, in local memory if it fits.

#include "linalg/number.h"

#define TEAM (DOWN * ACROSS)
#define TEAMS (GROUP / TEAM)
#define MOST_SWEEPS 60
#define EACH(i, to) for (int i = lane; i < (to); i += TEAM)
#define EACH_OF(i, rows, j, columns)                  \
  for (int j = lane % ACROSS; j < (columns); j += ACROSS) \
    for (int i = lane / ACROSS; i < (rows); i += DOWN)

// Intel's CPU compiler crashes as it packs these work-items into vectors. The hint stops it trying.
#if IS_CPU
#define UNPACKED __attribute__((vec_type_hint(float4)))
#else
#define UNPACKED
#endif

#if LOCAL_MATRICES
#define SPACE local
#define SYNC_MATRICES SYNC
#else
#define SPACE global
#define SYNC_MATRICES SYNC_GLOBAL
#endif

typedef struct {
  Place source;
  long n, first, count, matrices, stamp;  // `matrices` counts A, V and U, as far as they are wanted
} Job;

typedef struct {
  Number a, b, c, d;  // [[a, b], [c, d]]
} Square;

typedef struct {
  Square right;
#if IS_SVD
  Square left;
#define LEFT left
#else
#define LEFT right
#endif
  int p, q, turns;
} Pair;

INLINE Square adjoint(Square x) {
  Square result = {conjugate(x.a), conjugate(x.c), conjugate(x.b), conjugate(x.d)};
  return result;
}

INLINE Square product(Square x, Square y) {
  Square result = {
      plus_product(times(x.b, y.c), x.a, y.a), plus_product(times(x.a, y.b), x.b, y.d),
      plus_product(times(x.c, y.a), x.d, y.c), plus_product(times(x.c, y.b), x.d, y.d)};
  return result;
}

// Return the unitary factor of a block's polar decomposition: the rest of it is Hermitian.
INLINE Square polar(Square x) {
  REAL size = fmax(fmax(weight(x.a), weight(x.b)), fmax(weight(x.c), weight(x.d)));
  REAL scale = 1 / size;
  x.a *= scale, x.b *= scale, x.c *= scale, x.d *= scale;
  Number turn = phase(minus_product(times(x.a, x.d), x.b, x.c));
  Number a = plus_product(x.a, turn, conjugate(x.d)), c = minus_product(x.c, turn, conjugate(x.b));
  REAL length = sqrt(squared(a) + squared(c));
  a /= length, c /= length;
  Square result = {a, -times(turn, conjugate(c)), c, times(turn, conjugate(a))};
  return result;
}

// Make a Hermitian block's diagonal its eigenvalues, and return the smaller rotation that does so.
INLINE Square diagonalise(Square *x) {
  REAL a = real(x->a), d = real(x->d), off = magnitude(x->b), gap = (d - a) / 2;
  REAL tangent = off / (gap + copysign(sqrt(gap * gap + off * off), gap));
  if (off * off < 4 * SMALLEST) tangent = 0;
  // As 1 less a correction, the cosine of a small angle is rounded without bias.
  REAL secant = sqrt(1 + tangent * tangent);
  REAL cosine = 1 - tangent * tangent / fma(secant, secant, secant);
  Number sine = phase(x->b) * (tangent * cosine);
  x->a = number(fma(-tangent, off, a));
  x->d = number(fma(tangent, off, d));
  Square result = {number(cosine), sine, -conjugate(sine), number(cosine)};
  return result;
}

INLINE void rotate_row(SPACE Number *row, int p, int q, Square by) {
  Number x = row[p], y = row[q];
  row[p] = plus_product(times(y, by.c), x, by.a);
  row[q] = plus_product(times(x, by.b), y, by.d);
}

INLINE REAL column_length(SPACE const Number *column, int n, int pitch) {
  REAL sum = 0;
  for (int i = 0; i < n; i++) sum += squared(column[i * pitch]);
  return sqrt(sum);
}

// Eigenvalues come smallest first, with their vectors in the columns of `vectors`. Singular values
// come largest first, with U in `vectors` and the adjoint of V in `adjoints`. A matrix that is not
// finite, or does not converge, raises the alarm and gives NaN.
UNPACKED
KERNEL run(global const Number *source, global REAL *values, global Number *vectors,
           global Number *adjoints, global Number *scratch, global long *alarm,
           const Job job) {
  local Pair all_pairs[TEAMS][SIZE / 2];
  local REAL all_sizes[TEAMS][SIZE];
  local int last_busy[TEAMS];  // the last sweep that rotated anything
  int lane = get_local_id(0) % TEAM, team = get_local_id(0) / TEAM;
  int n = job.n, pairs_count = (n + 1) / 2, even = 2 * pairs_count, pitch = even + 1;
  local Pair *pairs = all_pairs[team];
  local REAL *sizes = all_sizes[team];
#if LOCAL_MATRICES
  local Number memory[TEAMS][LOCAL_MATRICES * SIZE * (SIZE + 1)];
  SPACE Number *a = memory[team];
#else
  SPACE Number *a = scratch + get_global_id(0) / TEAM * job.matrices * even * pitch;
#endif
  SPACE Number *v = a + even * pitch, *u = v + IS_SVD * even * pitch;
  long entry = job.first + get_global_id(0) / TEAM;
  bool exists = entry < job.count, has_vectors = job.matrices > 1;

  EACH_OF(i, even, j, even) {
    Number x = ZERO;
    if (exists && i < n && j < n) {
      bool is_mirrored = !IS_SVD && i < j;
      x = source[is_mirrored ? AT(job.source, entry, j, i) : AT(job.source, entry, i, j)];
      x = is_mirrored ? conjugate(x) : !IS_SVD && i == j ? number(real(x)) : x;
    }
    a[i * pitch + j] = x;
    if (has_vectors) u[i * pitch + j] = v[i * pitch + j] = number(i == j);
  }
  if (!lane) last_busy[team] = -1;
  SYNC_MATRICES;
  EACH(j, n) {
    REAL most = 0;
    for (int i = 0; i < n; i++) {
      REAL re = fabs(real(a[i * pitch + j])), im = fabs(imag(a[i * pitch + j]));
      most = isnan(re + im) ? INFINITY : fmax(most, fmax(re, im));
    }
    sizes[j] = most;
  }
  SYNC_MATRICES;
  REAL most = 0;
  for (int j = 0; j < n; j++) most = fmax(most, sizes[j]);
  int exponent = most > 0 && isfinite(most) ? ilogb(most) : 0;
  EACH_OF(i, n, j, n)
    a[i * pitch + j] = isfinite(most) ? scaled(a[i * pitch + j], -exponent) : ZERO;
  SYNC_MATRICES;

  bool is_busy = true;
  for (int sweep = 0; sweep < MOST_SWEEPS && is_busy; sweep++) {
    for (int round = 0; round < even - 1; round++) {
      EACH(k, pairs_count) {
        int p = round + k, q = k ? round - k : even - 1;
        p -= p >= even - 1 ? even - 1 : 0;
        q += q < 0 ? even - 1 : 0;
        Square x = {a[p * pitch + p], a[p * pitch + q], a[q * pitch + p], a[q * pitch + q]};
        REAL off = fmax(weight(x.b), weight(x.c));
        REAL diagonal = fmax(weight(x.a) * weight(x.d), EPSILON * EPSILON);
        REAL negligible = EPSILON * EPSILON / 4 * diagonal;
        Square same = {ONE, ZERO, ZERO, ONE};
        Pair pair;
        pair.p = p, pair.q = q, pair.turns = off * off > negligible;
        pair.LEFT = pair.right = same;
        if (pair.turns) {
#if IS_SVD
          Square unitary = polar(x);
          x = product(adjoint(unitary), x);
          pair.right = diagonalise(&x);
          pair.left = product(unitary, pair.right);
#else
          pair.right = diagonalise(&x);
#endif
          a[p * pitch + p] = x.a, a[q * pitch + q] = x.d;
          a[p * pitch + q] = a[q * pitch + p] = ZERO;
          last_busy[team] = sweep;
        }
        pairs[k] = pair;
      }
      SYNC_MATRICES;
      for (int l = lane % ACROSS; l < pairs_count; l += ACROSS) {
        Pair across = pairs[l];
        int r = across.p, s = across.q;
        for (int k = lane / ACROSS; k < (IS_SVD ? pairs_count : l); k += DOWN) {
          if (k == l || !(across.turns || pairs[k].turns)) continue;
          int p = pairs[k].p, q = pairs[k].q;
          Square x = {a[p * pitch + r], a[p * pitch + s], a[q * pitch + r], a[q * pitch + s]};
          x = product(adjoint(pairs[k].LEFT), product(x, across.right));
          a[p * pitch + r] = x.a, a[p * pitch + s] = x.b;
          a[q * pitch + r] = x.c, a[q * pitch + s] = x.d;
          if (IS_SVD) continue;
          a[r * pitch + p] = conjugate(x.a), a[s * pitch + p] = conjugate(x.b);
          a[r * pitch + q] = conjugate(x.c), a[s * pitch + q] = conjugate(x.d);
        }
        if (has_vectors && across.turns)
          for (int i = lane / ACROSS; i < n; i += DOWN) {
            rotate_row(v + i * pitch, r, s, across.right);
            if (IS_SVD) rotate_row(u + i * pitch, r, s, across.LEFT);
          }
      }
      SYNC_MATRICES;
    }
    is_busy = false;
    for (int other = 0; other < TEAMS; other++) is_busy |= last_busy[other] == sweep;
    SYNC;
  }

  bool fails = !isfinite(most) || last_busy[team] == MOST_SWEEPS - 1;
  EACH(j, n) sizes[j] = IS_SVD ? magnitude(a[j * pitch + j]) : real(a[j * pitch + j]);
  SYNC;
  if (!exists) return;
  if (fails && !lane) *alarm = job.stamp;
  EACH(j, n) {
    int rank = 0;
    for (int i = 0; i < n; i++)
      rank += sizes[i] == sizes[j] ? i < j : (sizes[i] > sizes[j]) == IS_SVD;
    values[entry * n + rank] = fails ? NAN : ldexp(sizes[j], exponent);
    if (!has_vectors) continue;
    REAL scale = fails ? NAN : 1 / column_length(u + j, n, pitch);
    Number turn = (IS_SVD ? phase(a[j * pitch + j]) : ONE) * scale;
    for (int i = 0; i < n; i++) vectors[(entry * n + i) * n + rank] = times(u[i * pitch + j], turn);
    if (!IS_SVD) continue;
    scale = fails ? NAN : 1 / column_length(v + j, n, pitch);
    for (int i = 0; i < n; i++)
      adjoints[(entry * n + rank) * n + i] = conjugate(v[i * pitch + j]) * scale;
  }
}
