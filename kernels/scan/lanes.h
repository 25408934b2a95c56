// What scan kernels share. T and F() describe the accumulator's dtype. The generated `compute`
// gives a chunk of input, COMBINE is a row of the op table, and STORE writes a chunk of the result.
//
// The result is dense, with axes [outer][steps][inner]. A long axis is cut into `args.segments`:
// one launch finds their totals, those are scanned, and a second launch starts each segment from
// the total of all before it. Nothing is ever combined with a neutral value, which would lose the
// sign of a zero or spoil a complex infinity.

#define RESULTS global RESULT *values, global F(stored) *totals, int totals_only

#if IS_COMPLEX
#define SWIZZLE(x, lanes) F(make)((x).re.lanes, (x).im.lanes)
#else
#define SWIZZLE(x, lanes) (x).lanes
#endif

// Lanes in the upper half of each block take in the last lane of its lower half.
#define JOIN_HALVES(x, size, lanes) \
  x = F(choose)(BOOL((LANE_NUMBERS & size) != 0), COMBINE(SWIZZLE(x, lanes), x), x)

INLINE T scan_lanes(T x) {
#if W == 4
  JOIN_HALVES(x, 1, s0022);
  JOIN_HALVES(x, 2, s1111);
#else
  JOIN_HALVES(x, 1, s0022446688aaccee);
  JOIN_HALVES(x, 2, s111155559999dddd);
  JOIN_HALVES(x, 4, s33333333bbbbbbbb);
  JOIN_HALVES(x, 8, s7777777777777777);
#endif
  return x;
}

INLINE T last_lane(T x) {
#if W == 4
  return SWIZZLE(x, s3333);
#else
  return SWIZZLE(x, sffffffffffffffff);
#endif
}
