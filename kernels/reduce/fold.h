// From a total in each lane to one total. Follows accumulator.h.

#define TURN(type, x, first, second) ((type)(x.first, x.second))

// Merge all lanes into lane 0: each round merges even lanes with odd ones.
INLINE Total OWN(fold)(Total total) {
  UNROLL for (int lanes = W; lanes > 1; lanes /= 2) {
    Total even, odd;
#if IS_COMPLEX
    T z = total.value;
    even.value = F(make)(TURN(R, z.re, even, odd), TURN(R, z.im, even, odd));
    odd.value = F(make)(TURN(R, z.re, odd, even), TURN(R, z.im, odd, even));
#else
    even.value = TURN(T, total.value, even, odd);
    odd.value = TURN(T, total.value, odd, even);
#endif
#if FINDS_POSITION
    even.position = TURN(indices_t, total.position, even, odd);
    odd.position = TURN(indices_t, total.position, odd, even);
#endif
    total = merge(even, odd);
  }
  return total;
}
