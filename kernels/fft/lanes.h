// Moving points between memory and the lanes of a CPU's vectors. Part of `pass.h`.

typedef union {
  Z all;
  C lane[LANES];
} Lanes;

// Finds LANES rows from `first` on. Past the end, the last row is repeated.
INLINE void locate_lanes(const Pass *pass, Rows *rows, uint first) {
  const Axis inner = pass->job.axes[0];
  const bool even =
      locate(pass, rows, 0, first) + LANES <= inner.count && first + LANES <= pass->job.end_row;
  rows->lowest = rows->highest = rows->column[0];
  PLAIN_LOOP for (int lane = 1; lane < LANES; lane++) {
    if (even) {
      rows->from[lane] = rows->from[0] + lane * inner.from;
      rows->to[lane] = rows->to[0] + lane * inner.to;
      rows->column[lane] = rows->column[0] + lane * inner.columns;
    } else {
      locate(pass, rows, lane, first + lane);
    }
    rows->lowest = min(rows->lowest, rows->column[lane]);
    rows->highest = max(rows->highest, rows->column[lane]);
  }
  rows->consecutive = even && inner.columns == 1;
  rows->dense_in = even && inner.from == 2, rows->dense_out = even && inner.to == 2;
}

// Says whether a range of positions lies strictly between the two real frequencies.
INLINE bool is_inside_spectrum(const Pass *pass, int low, int high) {
  return low > 0 && high < (pass->job.period + 1) / 2;
}

INLINE Z read(const Pass *pass, const Rows *rows, int start, int direction) {
  const End in = pass->job.in;
  const int low = direction > 0 ? start + rows->lowest : start - rows->highest;
  const int high = low + rows->highest - rows->lowest;
  global const T *at = pass->source + start * in.stride;
#define AT_LANE(lane) \
  (at + rows->from[lane] - (direction > 0 ? 0 : 2 * rows->column[lane] * in.stride))
  if (low >= 0 && (!HAS(HERMITIAN_IN) || is_inside_spectrum(pass, low, high))) {
#define PAIR(lane) LOAD_PAIR(AT_LANE(lane))
#define REAL(lane) (C)(*AT_LANE(lane), 0)
    if (HAS(PAIRED_IN) && high < in.imags)
      return rows->dense_in && direction > 0 ? LOAD_LANES(0, AT_LANE(0)) : EACH_LANE(PAIR);
    if (!in.imags && high < in.reals) return EACH_LANE(REAL);
    if (!HAS(CYCLIC_IN) && low >= in.reals) return 0;
  }
  Lanes z;
  PLAIN_LOOP for (int lane = 0; lane < LANES; lane++)
    z.lane[lane] = read_lane(pass, rows, lane, start + direction * rows->column[lane]);
  return z.all;
}

INLINE void write(const Pass *pass, const Rows *rows, int start, Z value) {
  const End out = pass->job.out;
  const int low = start + rows->lowest, high = start + rows->highest;
  global T *at = pass->target + start * out.stride;
  if (low >= out.reals) return;
  Lanes z;
  z.all = value;
  if (HAS(PAIRED_OUT) && high < out.imags &&
      (!HAS(HERMITIAN_OUT) || is_inside_spectrum(pass, low, high))) {
    if (rows->dense_out) {
      STORE_LANES(value, 0, at + rows->to[0]);
    } else {
      UNROLL for (int lane = 0; lane < LANES; lane++) STORE_PAIR(z.lane[lane], at + rows->to[lane]);
    }
    return;
  }
  PLAIN_LOOP for (int lane = 0; lane < LANES; lane++)
    write_lane(pass, rows, lane, start, z.lane[lane]);
}
