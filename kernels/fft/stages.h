// Stockham stages for a row of any length, which moves to and fro between two arrays in SPACE.
// A stage of radix R joins R transforms of `span` points into one.
//
// Macros: SPACE, WAIT (for the others who share the row), LARGE (which declares a large function),
// and BUTTERFLIES, the text of `dftR`.

BUTTERFLIES

// Returns i % n, for i below 2 n.
INLINE uint wrapped(uint i, uint n) { return min(i, i - n); }

#define STAGE(R)                                                                     \
  for (uint b = me, k = me % span, count = n / R; b < count; b += team) {            \
    Z v[R];                                                                          \
    UNROLL for (int r = 0; r < R; r++) v[r] = from[b + r * count];                   \
    if (k) {                                                                         \
      UNROLL for (int r = 1; r < R; r++) v[r] = rotated(v[r], roots[r * k * apart]); \
    }                                                                                \
    dft##R(v);                                                                       \
    UNROLL for (int r = 0; r < R; r++) to[(b - k) * R + k + r * span] = v[r];        \
    k = wrapped(k + advance, span);                                                  \
  }

// A radix with no butterfly is an odd prime, and takes two steps. This one twiddles the points of
// each butterfly, and replaces points r and R - r by their sum and difference.
INLINE void fold(SPACE const Z *from, SPACE Z *to, global const C *roots, uint n, uint radix,
                 uint span, uint me, uint team) {
  const uint count = n / radix, apart = count / span;
  for (uint i = me; i < (radix + 1) / 2 * count; i += team) {
    const uint r = i / count, step = i % span * apart, mirror = i + (radix - 2 * r) * count;
    if (r) {
      const Z a = rotated(from[i], roots[r * step]);
      const Z b = rotated(from[mirror], roots[(radix - r) * step]);
      to[i] = a + b, to[mirror] = a - b;
    } else {
      to[i] = from[i];
    }
  }
}

// The second step: the sums meet cosines and the differences sines, for outputs q and R - q.
INLINE void sum_folded(SPACE const Z *from, SPACE Z *to, global const C *roots, uint n, uint radix,
                       uint span, uint me, uint team) {
  const uint count = n / radix, pairs = (radix + 1) / 2;
  for (uint i = me; i < pairs * count; i += team) {
    const uint b = i / pairs, q = i - b * pairs, k = b % span;
    Z even = from[b], odd = 0;
    PLAIN_LOOP for (uint r = 1, power = 0; r < pairs; r++) {
      power = wrapped(power + q * count, n);
      even = fma(from[b + r * count], (Z)roots[power].x, even);
      odd = fma(from[b + n - r * count], (Z)roots[power].y, odd);
    }
    SPACE Z *results = to + (b - k) * radix + k;
    results[q * span] = q ? even + times_i(odd) : even;
    if (q) results[(radix - q) * span] = even - times_i(odd);
  }
}

// `team` work-items share the row, and this one is `me`. `roots` has the n roots of unity.
LARGE void stage(SPACE const Z *from, SPACE Z *to, global const C *roots, uint n, uint radix,
                 uint next_radix, uint span, uint me, uint team) {
  const uint apart = n / (span * radix), advance = team % span;
  switch (radix) {
    case 1: fold(from, to, roots, n, next_radix, span, me, team); break;
    case 2: STAGE(2) break;
    case 3: STAGE(3) break;
    case 4: STAGE(4) break;
    case 5: STAGE(5) break;
    case 7: STAGE(7) break;
    case 8: STAGE(8) break;
    default: sum_folded(from, to, roots, n, radix, span, me, team);
  }
}

// Returns 0 after the last stage.
INLINE uint radix_of(const Pass *pass, uint stage) {
  return (stage < 8 ? pass->job.radices[0] : pass->job.radices[1]) >> stage % 8 * 8 & 255;
}

// Transforms `row`, or convolves it, and returns which of the two arrays holds the result.
INLINE SPACE Z *transformed(const Pass *pass, const Rows *rows, SPACE Z *row, SPACE Z *spare,
                            uint me, uint team) {
  const uint n = pass->job.length;
  PLAIN_LOOP for (int round = 0; round < (HAS(CONVOLVE) ? 2 : 1); round++) {
    for (uint k = me; round && k < n; k += team) row[k] = filtered(pass, rows, k, n, row[k]);
    WAIT;
    uint span = 1;
    PLAIN_LOOP for (uint s = 0; radix_of(pass, s); s++) {
      stage(row, spare, pass->roots, n, radix_of(pass, s), radix_of(pass, s + 1), span, me, team);
      WAIT;
      SPACE Z *result = spare;
      spare = row, row = result, span *= radix_of(pass, s);
    }
  }
  return row;
}
