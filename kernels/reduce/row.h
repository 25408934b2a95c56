// One work-item's share of one segment of a row. On a GPU a team of `1 << shift` work-items takes
// the steps in turns; on a CPU the team has one member.

typedef struct {
  index_t output, segment;
  index_t begin, end;  // the steps
  int member, shift;
  bool stores;  // whether this work-item stores the row's results
} Row;

// SLOT_BYTES of local memory for each work-item, through which a team adds up its totals.
#if GPU_STYLE
typedef local char *Slots;
#else
typedef int Slots;
#endif

INLINE Row find_row(Args args, index_t task, int member, int shift) {
  Row row;
  row.output = DIVIDE(task, args.segments);
  row.segment = task - row.output * args.segments.size;
  row.begin = row.segment * args.span + member;
  row.end = min((row.segment + 1) * args.span, args.steps);
  row.member = member, row.shift = shift, row.stores = member == 0;
  return row;
}

#define EACH_BLOCK for (index_t block = row.begin; block < row.end; block += BLOCK << row.shift)
#define IN_BLOCK ((int)min(((row.end - block - 1) >> row.shift) + 1, (index_t)BLOCK))
#define EACH_STEP for (int step = 0, count = IN_BLOCK; step < count; step++)
#define STEP_NUMBER (block + (step << row.shift))
#define TURN_NUMBER (block - row.begin + step)  // in a team of one

// The same steps for a team of one, if they fill a block and all their chunks. An `else` follows.
#define EACH_WHOLE_STEP                                                           \
  Chunk chunk = locate(args, block);                                              \
  chunk.count = W;                                                                \
  if (row.end - block >= BLOCK && args.length - chunk.first >= BLOCK * W)         \
    _Pragma("unroll 4") for (int step = 0; step < BLOCK; step++, chunk.first += W)
