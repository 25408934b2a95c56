// Keep the elements of a vector where a mask is true, or if POSITIONS, their positions. `count`
// finds how many each tile of the mask keeps, and `keep` is given those counts: their running sums,
// if they are `summed`.

typedef struct {
  long mask, n, summed, source, stride;
} Args;

#if POSITIONS
#define ELEMENT(at) (at)
#else
#define ELEMENT(at) source[args.source + (at) * args.stride]
#endif
