// What every transform kernel shares: where the rows of a pass lie, and what happens to a point on
// its way in and out. `clarray/_engine/fft/passes.py` describes the job.
//
// A row is a whole transform, or one of the interleaved pieces of a long one. Point j of a row has
// position `j * step + column` in the whole. All transforms are forward ones; an inverse conjugates
// its input and its output.

#define READS_PADDING 0
#include "fft/numbers.h"

typedef struct {
  long from, to;  // scalars from one row to the next
  uint count, columns;
} Axis;

typedef struct {
  long stride, gap;   // scalars to the next position, and from a real part to its imaginary part
  int step;           // positions from one point of a row to the next
  uint reals, imags;  // how many positions have each part. The rest are zero, or are not stored
  uint unused;
} End;

typedef struct {
  Axis axes[RANK];  // innermost first
  End in, out;
  ulong radices[2];  // a byte for each stage, the first one lowest
  uint flags, rank, length;
  uint period;  // the length of the real signal
  uint last;    // the highest position that the tables `before` and `after` cover
  uint pitch;   // of a two-level table of twiddles
  uint tile;    // rows that a work-group holds at once, counting those in one `Z` as one
  uint run;     // tiles for each work-item of a CPU
  uint first_row, end_row;
  long offset;
  T sign, unused, scale[2];  // for imaginary parts on the way in, and for both on the way out
} Job;

typedef struct {
  global const T *source;
  global T *target;
  global const C *roots, *before, *after, *filter;
  Job job;
} Pass;

// `restrict` lets the look-ups for one point go ahead of the store of another.
#define TABLE global const C *restrict
#define PARAMETERS                                                                                \
  global const T *source, global T *target, TABLE roots, TABLE before, TABLE after, TABLE filter, \
      const Job job
#define THIS_PASS {source + job.offset, target, roots, before, after, filter, job}

// A kernel that is built for one pass knows its flags.
#ifdef FLAGS
#define HAS(flag) (FLAGS & (flag))
#else
#define HAS(flag) (pass->job.flags & (flag))
#endif

typedef struct {
  long from[LANES], to[LANES];
  int column[LANES];
#if LANES > 1
  int lowest, highest;       // of the columns
  bool consecutive;          // whether each column is one more than the last
  bool dense_in, dense_out;  // whether the lanes are neighbours in memory
#endif
} Rows;

// Fills in one lane, and returns the row's index along the innermost axis.
INLINE uint locate(const Pass *pass, Rows *rows, int lane, uint row) {
  long from = 0, to = 0;
  uint column = 0, innermost = 0;
  row = min(row, pass->job.end_row - 1);
  UNROLL for (int a = 0; a < RANK; a++) {
    if (a < pass->job.rank) {
      const Axis axis = pass->job.axes[a];
      uint outer = a + 1 < pass->job.rank ? row / axis.count : 0, index = row - outer * axis.count;
      from += index * axis.from, to += index * axis.to, column += index * axis.columns;
      innermost = a ? innermost : index;
      row = outer;
    }
  }
  rows->from[lane] = from, rows->to[lane] = to, rows->column[lane] = HAS(SPLIT) ? column : 0;
  return innermost;
}

#if LANES == 1
#define LOAD_PAIR(at) (*(global const C *)(at))
#define STORE_PAIR(z, at) (*(global C *)(at) = (z))
#else
#define LOAD_PAIR(at) vload2(0, at)
#define STORE_PAIR(z, at) vstore2(z, 0, at)
#endif

INLINE bool is_real_frequency(const Pass *pass, uint position) {
  return position == 0 || 2 * position == pass->job.period;
}

// Says whether a position is in the half of a spectrum that memory leaves out.
INLINE bool is_mirrored(const Pass *pass, int position) {
  const int period = pass->job.period;
  return HAS(HERMITIAN_IN) && !HAS(UNTANGLE_IN) && position > period / 2 && position < period;
}

INLINE C read_lane(const Pass *pass, const Rows *rows, int lane, int position) {
  const End in = pass->job.in;
  const int period = pass->job.period;
  const bool mirrored = is_mirrored(pass, position);
  if (mirrored) position = period - position;
  if (HAS(CYCLIC_IN) && position == period / 2) position = 0;
  const long along = (position - rows->column[lane]) * in.stride;
  global const T *at = pass->source + rows->from[lane] + along;
  C z = 0;
  if (HAS(PAIRED_IN)) {
    if (HAS(WHOLE_IN) || (uint)position < in.imags) z = LOAD_PAIR(at);
  } else {
    if ((uint)position < in.reals) z.x = at[0];
    if (!HAS(REAL_IN) && (uint)position < in.imags) z.y = at[in.gap];
  }
  if (HAS(HERMITIAN_IN)) z.y = is_real_frequency(pass, position) ? 0 : mirrored ? -z.y : z.y;
  return z;
}

INLINE void write_lane(const Pass *pass, const Rows *rows, int lane, int start, C z) {
  const End out = pass->job.out;
  const uint position = start + rows->column[lane];
  global T *at = pass->target + rows->to[lane] + start * out.stride;
  if (HAS(HERMITIAN_OUT) && is_real_frequency(pass, position)) z.y = 0;
  if (HAS(PAIRED_OUT)) {
    if (HAS(WHOLE_OUT) || position < out.imags) STORE_PAIR(z, at);
  } else {
    if (position < out.reals) at[0] = z.x;
    if (!HAS(REAL_OUT) && position < out.imags) at[out.gap] = z.y;
  }
}

// Returns a table's entries for the positions `start + column`.
INLINE Z factors(const Pass *pass, const Rows *rows, global const C *table, uint start) {
  if (!HAS(SPLIT)) return repeated(table[min(start, pass->job.last)]);
#if LANES > 1
  if (rows->consecutive && start + rows->highest <= pass->job.last)
    return LOAD_LANES(0, (global const T *)(table + start + rows->lowest));
#endif
#define FACTOR(lane) table[min(start + rows->column[lane], pass->job.last)]
  return EACH_LANE(FACTOR);
}

// Multiplies by the power `start + column` of a root of unity. The table has its first FINE powers,
// less one, and then every FINE-th power.
INLINE Z twiddled(const Pass *pass, const Rows *rows, global const C *table, uint start, Z z) {
#define POWER(lane) min(start + rows->column[lane], pass->job.last)
#define FINE_PART(lane) table[POWER(lane) % FINE]
#define COARSE_PART(lane) table[FINE + POWER(lane) / FINE]
#if LANES > 1
  const uint first = start + rows->lowest;
  if (rows->consecutive && first % FINE <= FINE - LANES && first <= pass->job.last) {
    Z fine = LOAD_LANES(0, (global const T *)(table + first % FINE));
    return nudged(rotated(z, table[FINE + first / FINE]), fine);
  }
#endif
  return nudged(times(z, EACH_LANE(COARSE_PART)), EACH_LANE(FINE_PART));
}

// A real transform of 2 N points is a complex one of N, and this step, which gives position k from
// the values at k and N - k. Up to conjugation it is its own inverse.
INLINE Z untangled(const Pass *pass, const Rows *rows, global const C *table, int start, Z z,
                   Z other) {
  other = conjugate(other);
  Z odd = HAS(SPLIT) ? twiddled(pass, rows, table, start, z - other)
                     : rotated(z - other, table[start]);
  return z + other - times_i(odd);
}

// Returns point j as the first stage takes it. `other` is read from the mirrored position, and
// matters only to UNTANGLE_IN.
INLINE Z prepared(const Pass *pass, const Rows *rows, int j, Z z, Z other) {
  const int start = j * pass->job.in.step;
  const Z signs = repeated((C)(1, pass->job.sign));
  z *= signs;
  if (HAS(UNTANGLE_IN)) return untangled(pass, rows, pass->before, start, z, other * signs);
  if (HAS(TWIDDLE_IN)) return twiddled(pass, rows, pass->before + j * pass->job.pitch, 0, z);
  return HAS(WEIGH_IN) ? times(z, factors(pass, rows, pass->before, start)) : z;
}

// The middle of a convolution. The filter has the n points of each column together.
INLINE Z filtered(const Pass *pass, const Rows *rows, uint k, uint n, Z z) {
  if (!HAS(SPLIT)) return rotated(conjugate(z), pass->filter[k]);
#define RESPONSE(lane) pass->filter[rows->column[lane] * n + k]
  return times(conjugate(z), EACH_LANE(RESPONSE));
}

// Returns point k as it is stored.
INLINE Z finished(const Pass *pass, const Rows *rows, int k, Z z) {
  if (HAS(TWIDDLE_OUT)) return twiddled(pass, rows, pass->after + k * pass->job.pitch, 0, z);
  if (HAS(WEIGH_OUT))
    z = times(conjugate(z), factors(pass, rows, pass->after, k * pass->job.out.step));
  return z * repeated((C)(pass->job.scale[0], pass->job.scale[1]));
}

// Returns point k of a row's result, given the transformed row in memory, with point i at `AT(i)`.
#define RESULT(AT, k, length)                                                              \
  (HAS(UNTANGLE_OUT) ? untangled(pass, rows, pass->after, k, AT((k) < (length) ? (k) : 0), \
                                 AT((k) ? (length) - (k) : 0))                             \
                     : AT(k))
