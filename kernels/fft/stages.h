// Stockham stages for a row of any length, which moves to and fro between two arrays in SPACE.
// A stage of radix R joins R transforms of `span` points into one.
//
// Macros: SPACE, WAIT (for the others who share the row), and BUTTERFLIES, the text of `dftR`.

BUTTERFLIES

#define STAGE(R)                                                                     \
  for (uint b = me, k = me % span, count = n / R; b < count; b += team) {            \
    Z v[R];                                                                          \
    UNROLL for (int r = 0; r < R; r++) v[r] = from[b + r * count];                   \
    if (k) {                                                                         \
      UNROLL for (int r = 1; r < R; r++) v[r] = rotated(v[r], roots[r * k * apart]); \
    }                                                                                \
    dft##R(v);                                                                       \
    UNROLL for (int r = 0; r < R; r++) to[(b - k) * R + k + r * span] = v[r];        \
    k += advance;                                                                    \
    k -= k < span ? 0 : span;                                                        \
  }

// `team` work-items share the row, and this one is `me`. `roots` has the n roots of unity.
INLINE void stage(SPACE const Z *from, SPACE Z *to, global const C *roots, uint n, uint radix,
                  uint span, uint me, uint team) {
  const uint apart = n / (span * radix), advance = team % span;
  switch (radix) {
    case 2: STAGE(2) break;
    case 3: STAGE(3) break;
    case 4: STAGE(4) break;
    case 5: STAGE(5) break;
    case 7: STAGE(7) break;
    case 8: STAGE(8) break;
    default:  // a larger prime: each output is a plain sum, in two halves
      for (uint i = me, count = n / radix; i < n; i += team) {
        const uint block = i / (span * radix), place = i - block * span * radix;
        const uint step = place * apart;
        SPACE const Z *term = from + block * span + place % span;
        Z even = *term, odd = 0;
        PLAIN_LOOP for (uint r = 1, power = 0; r < radix; r += 2) {
          power += step, power -= power < n ? 0 : n;
          odd = plus_rotated(odd, term[r * count], roots[power]);
          power += step, power -= power < n ? 0 : n;
          even = plus_rotated(even, term[(r + 1) * count], roots[power]);
        }
        to[i] = even + odd;
      }
  }
}

// Transforms `row`, or convolves it, and returns which of the two arrays holds the result.
INLINE SPACE Z *transformed(const Pass *pass, SPACE Z *row, SPACE Z *spare, global const C *roots,
                            global const C *filter, uint me, uint team) {
  const uint n = pass->job.length;
  PLAIN_LOOP for (int round = 0; round < (HAS(CONVOLVE) ? 2 : 1); round++) {
    for (uint k = me; round && k < n; k += team) row[k] = rotated(conjugate(row[k]), filter[k]);
    WAIT;
    uint span = 1;
    PLAIN_LOOP for (ulong left = pass->job.radices; left; left >>= RADIX_BITS) {
      const uint radix = left % (1 << RADIX_BITS);
      stage(row, spare, roots, n, radix, span, me, team);
      WAIT;
      SPACE Z *result = spare;
      spare = row, row = result, span *= radix;
    }
  }
  return row;
}
