// Interpolate linearly between `args.points` values, each of `args.parts` doubles, as NumPy does.
// `places` says how many points lie at or below each x. A work-group takes `args.run` of those.

typedef struct {
  long x, knots, values, left, right;  // offsets
  long count, points, parts, run;
} Args;

INLINE double between(double x, double x0, double x1, double f0, double f1) {
  double slope = (f1 - f0) / (x1 - x0), value = slope * (x - x0) + f0;
  if (isnan(value)) value = slope * (x - x1) + f1;  // an infinite end spoils one direction
  return x == x0 || (isnan(value) && f0 == f1) ? f0 : value;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void run(global const double *xs, global const double *knots, global const double *values,
         global const double *left, global const double *right, global const long *places,
         global double *results, Args args) {
  knots += args.knots;
  long begin = get_group_id(0) * args.run, end = min(begin + args.run, args.count);
  long last = args.points - 1, parts = args.parts;
  for (long at = begin + get_local_id(0); at < end; at += GROUP) {
    double x = xs[args.x + at];
    long below = max(places[at] - 1, 0L);
    for (long p = 0; p < parts; p++) {
      global const double *f = values + (args.values + below) * parts + p;
      double value = *f;
      if (x < knots[0]) value = left[args.left * parts + p];
      else if (x > knots[last]) value = right[args.right * parts + p];
      else if (isnan(x) && last) value = p ? 0 : x;
      else if (below < last) value = between(x, knots[below], knots[below + 1], *f, f[parts]);
      results[at * parts + p] = value;
    }
  }
}
