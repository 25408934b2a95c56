// Moving points between memory and the lanes of a CPU's vectors.
//
// Points move in blocks of LANES. Where rows are contiguous a block is a square, which is
// transposed in registers. Points at the edge of the data go lane by lane.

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

#define EACH(i) UNROLL for (int i = 0; i < LANES; i++)

INLINE void transpose(Z *v) {
  UNROLL for (int round = 1; round < LANES; round *= 2) {
    Z w[LANES];
    EACH(i) {
      const Z a = v[i / 2], b = v[(i + LANES) / 2];
      w[i] = i % 2 ? ZIP(a.hi, b.hi) : ZIP(a.lo, b.lo);
    }
    EACH(i) v[i] = w[i];
  }
}

// Returns the position below which an end has plain points, whose parts are all in memory.
INLINE int plain_limit(const Pass *pass, End end, bool is_real, bool is_hermitian) {
  return min(is_real ? end.reals : end.imags, is_hermitian ? (pass->job.period + 1) / 2 : INT_MAX);
}

// Reads `count` points, of which the first has the positions `start + direction * column`.
LARGE void read_run(const Pass *restrict pass, const Rows *restrict rows, int start, int direction,
                    int count, global Z *restrict into) {
  const End in = pass->job.in;
  const int period = pass->job.period, first = !!HAS(HERMITIAN_IN);
  const int limit = plain_limit(pass, in, HAS(REAL_IN), HAS(HERMITIAN_IN));
  const int nearest = direction > 0 ? rows->lowest : -rows->highest;
  const int spread = rows->highest - rows->lowest;
  const int zeros = HAS(HERMITIAN_IN | CYCLIC_IN) ? period : in.reals;
  const long apart = in.step * in.stride;
  long from[LANES];
  EACH(lane) from[lane] = rows->from[lane] + (direction - 1) * rows->column[lane] * in.stride;
#define PAIR(lane) LOAD_PAIR(at + from[lane])
#define PARTS(lane) (C)(at[from[lane]], at[from[lane] + in.gap])
#define REAL(lane) (C)(at[from[lane]], 0)
  for (int done; count > 0; count -= done, into += done, start += done * in.step) {
    const int low = start + nearest, high = low + spread;
    global const T *at = pass->source + start * in.stride;
    done = 1;
    if (low >= first && high < limit) {
      done = count >= LANES && high + (LANES - 1) * in.step < limit ? LANES : 1;
      if (HAS(REAL_IN)) {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart) into[i] = EACH_LANE(REAL);
      } else if (in.gap != 1) {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart) into[i] = EACH_LANE(PARTS);
      } else if (apart == 2 && done > 1) {
        Z v[LANES];
        EACH(lane) v[lane] = LOAD_LANES(0, at + from[lane]);
        transpose(v);
        EACH(i) into[i] = v[i];
      } else if (rows->dense_in && (direction > 0 || !spread)) {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart) into[i] = LOAD_LANES(0, at + *from);
      } else {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart) into[i] = EACH_LANE(PAIR);
      }
    } else if (low >= zeros) {
      *into = 0;
    } else if (!HAS(SPLIT) && is_mirrored(pass, start) && period - start < in.imags) {
      at = pass->source + (period - start) * in.stride;
      *into = conjugate(EACH_LANE(PAIR));
    } else {
      Lanes z;
      PLAIN_LOOP for (int lane = 0; lane < LANES; lane++)
        z.lane[lane] = read_lane(pass, rows, lane, start + direction * rows->column[lane]);
      *into = z.all;
    }
  }
}

// Writes `count` points, of which the first has the positions `start + column`.
LARGE void write_run(const Pass *restrict pass, const Rows *restrict rows, int start, int count,
                     global const Z *restrict points) {
  const End out = pass->job.out;
  const int first = !!HAS(HERMITIAN_OUT);
  const int limit = plain_limit(pass, out, HAS(REAL_OUT), HAS(HERMITIAN_OUT));
  const long apart = out.step * out.stride;
  long to[LANES];
  EACH(lane) to[lane] = rows->to[lane];
  for (int done; count > 0; count -= done, points += done, start += done * out.step) {
    const int low = start + rows->lowest, high = start + rows->highest;
    if (low >= out.reals) return;
    global T *at = pass->target + start * out.stride;
    global const C *lanes = (global const C *)points;
    done = 1;
    if (low >= first && high < limit) {
      done = count >= LANES && high + (LANES - 1) * out.step < limit ? LANES : 1;
      if (!HAS(PAIRED_OUT)) {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart, lanes += LANES) {
          EACH(lane) at[to[lane]] = lanes[lane].x;
          if (!HAS(REAL_OUT)) EACH(lane) at[to[lane] + out.gap] = lanes[lane].y;
        }
      } else if (apart == 2 && done > 1) {
        Z v[LANES];
        EACH(i) v[i] = points[i];
        transpose(v);
        EACH(lane) STORE_LANES(v[lane], 0, at + to[lane]);
      } else if (rows->dense_out) {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart) STORE_LANES(points[i], 0, at + *to);
      } else {
        PLAIN_LOOP for (int i = 0; i < done; i++, at += apart, lanes += LANES)
          EACH(lane) STORE_PAIR(lanes[lane], at + to[lane]);
      }
    } else {
      PLAIN_LOOP for (int lane = 0; lane < LANES; lane++)
        write_lane(pass, rows, lane, start, lanes[lane]);
    }
  }
}
