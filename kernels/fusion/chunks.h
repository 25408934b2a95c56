// Where a chunk lies. The elements form `args.rows` rows of `args.length`, and no chunk spans two.
//
//   STEP = 1    | 0 0 0 0 1 1 1 1 2 2 . . |   chunk numbers along a row, for W = 4
//   STEP = 2    | 0 1 0 1 0 1 0 1 2 3 . . |   neighbouring work-items touch neighbouring elements
//
// With TILE_ROWS, chunks are numbered tile by tile, so that an operand that is contiguous down the
// columns is read in whole cache lines too.

#define READS_PADDING IS_PADDED

typedef struct {
  index_t row, first;  // `first` is the position of lane 0 in the row
  int count;           // lanes that hold elements; none in the padding of a tile or step
#if !GPU_STYLE
  long spare;  // a smaller struct travels packed in registers, and is unpacked again for every chunk
#endif
} Chunk;

INLINE Chunk locate(Args args, index_t number) {
  Chunk chunk;
#if TILE_ROWS
  index_t tile = number / (TILE_ROWS * TILE_CHUNKS), band = DIVIDE(tile, args.per_row);
  chunk.row = band * TILE_ROWS + number / TILE_CHUNKS % TILE_ROWS;
  number = (tile - band * args.per_row.size) * TILE_CHUNKS + number % TILE_CHUNKS;
#elif HAS_ROWS
  chunk.row = DIVIDE(number, args.per_row);
  number -= chunk.row * args.per_row.size;
#else
  chunk.row = 0;
#endif
  chunk.first = number / STEP * (STEP * W) + number % STEP;
  chunk.count = (int)min((args.length - chunk.first + (STEP - 1)) / STEP, (index_t)W);
#if TILE_ROWS
  if (chunk.row >= args.rows) chunk.count = 0;
#endif
  return chunk;
}

// Each lane's position in the row. Lanes past the end repeat the last element.
INLINE indices_t positions(Args args, Chunk chunk) {
  return min(chunk.first + LANE_NUMBERS * STEP, (indices_t)(args.length - 1));
}
