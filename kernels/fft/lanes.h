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

// `read` and `write` treat all lanes alike if they can, and otherwise go lane by lane.
INLINE Z read(const Pass *pass, const Rows *rows, int start, int direction) {
  const End in = pass->job.in;
  if (HAS(HERMITIAN_IN) && start + rows->lowest >= pass->job.period) return 0;
  const bool mirrored = is_mirrored(pass, start + rows->lowest);
  const int origin = mirrored ? pass->job.period - start : start;
  const bool backwards = mirrored || direction < 0;
  const int low = backwards ? origin - rows->highest : origin + rows->lowest;
  const int high = low + rows->highest - rows->lowest;
  global const T *at = pass->source + origin * in.stride;
  const long turn = backwards && HAS(SPLIT) ? -2 * in.stride : 0;
#define AHEAD(lane) LOAD_PAIR(at + rows->from[lane])
#define AT_LANE(lane) (at + rows->from[lane] + rows->column[lane] * turn)
#define PAIR(lane) LOAD_PAIR(AT_LANE(lane))
#define APART(lane) (C)(AT_LANE(lane)[0], AT_LANE(lane)[in.gap])
#define REAL(lane) (C)(*AT_LANE(lane), 0)
  if (low >= 0 && (!HAS(HERMITIAN_IN) || is_inside_spectrum(pass, low, high))) {
    if (high < in.imags) {
      const Z z = in.gap != 1       ? EACH_LANE(APART)
                  : turn            ? EACH_LANE(PAIR)
                  : rows->dense_in ? LOAD_LANES(0, at + rows->from[0])
                                    : EACH_LANE(AHEAD);
      return mirrored ? conjugate(z) : z;
    }
    if (HAS(REAL_IN) && high < in.reals) return EACH_LANE(REAL);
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
  } else if (!HAS(PAIRED_OUT) && high < out.reals) {  // real values: one or two to a point
    UNROLL for (int lane = 0; lane < LANES; lane++) {
      at[rows->to[lane]] = z.lane[lane].x;
      if (!HAS(REAL_OUT)) at[rows->to[lane] + out.gap] = z.lane[lane].y;
    }
  } else {
    PLAIN_LOOP for (int lane = 0; lane < LANES; lane++)
      write_lane(pass, rows, lane, start, z.lane[lane]);
  }
}
