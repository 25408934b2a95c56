// Elements of every dtype are ordered as unsigned keys. RAW is an element's bits, and KEY a type at
// least as wide, in whose top bits the key lies. These macros serve scalars and vectors alike.
//
//   ascending floats    -inf ... -0 | +0 ... +inf | NaN of either sign
//
// ENCODE loses nothing. CANONICAL then makes the two zeros one key, and all NaNs another.

typedef struct {
  ulong flip;       // the bits that make the order unsigned, or reverse it
  ulong magnitude;  // the bits that count downwards in a negative float
  ulong turn;       // the number of negative NaNs, which wrap around to the end
  ulong low_zero, high_zero, first_nan;
} Order;

#define KEY_BITS (8 * (int)sizeof(KEY))
#define SPARE_BITS (KEY_BITS - 8 * (int)sizeof(RAW))
#define TOP_BIT ((KEY)1 << (KEY_BITS - 1))
#define CONSTANT(name) ((KEY)(order.name >> (64 - KEY_BITS)))

#define MIRROR(k) ((k) < TOP_BIT ? (k) ^ CONSTANT(magnitude) : (k))
#define ENCODE(bits) (MIRROR((bits) << SPARE_BITS ^ CONSTANT(flip)) - CONSTANT(turn))
#define DECODE(k) ((MIRROR((k) + CONSTANT(turn)) ^ CONSTANT(flip)) >> SPARE_BITS)
#define CANONICAL(k) \
  ((k) == CONSTANT(low_zero) ? CONSTANT(high_zero) \
   : (k) < CONSTANT(first_nan) ? (k) : CONSTANT(first_nan))

INLINE KEY key_of(RAW element, Order order) {
  KEY key = ENCODE((KEY)element);
  return CANONICAL(key);
}
