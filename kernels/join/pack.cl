// Copies up to 32 small, contiguous arrays into their places in one large array.
// Each work-group takes one piece. T is a type of the elements' size.

#if CPU_STYLE
#include "select/bytes_cpu.h"
#endif

#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EACH_PIECE(f) EIGHT(f, 00) EIGHT(f, 01) EIGHT(f, 02) EIGHT(f, 03)  // octal numbers
#define PARAMETER(n) , global const T *source##n
#define CHOOSE(n) which == n ? source##n:

typedef struct {
  int from, to;  // offsets in the piece's own buffer, and in the target
  int size, run;  // `size` elements go to the target in runs of `run`
} Piece;

typedef struct {
  Piece piece[32];
} Pieces;

// Successive runs start `pitch` elements apart.
kernel void run(global T *target, int pitch, Pieces pieces EACH_PIECE(PARAMETER)) {
  const int which = get_group_id(0);
  const Piece piece = pieces.piece[which];
  global const T *source = (EACH_PIECE(CHOOSE) source000) + piece.from;
#if CPU_STYLE
  if (piece.run * sizeof(T) >= 64) {
    for (long i = 0, to = piece.to; i < piece.size; i += piece.run, to += pitch)
      copy_lines((global uchar *)(target + to), (global const uchar *)(source + i),
                 piece.run * sizeof(T));
    return;
  }
#endif
  for (int i = get_local_id(0); i < piece.size; i += get_local_size(0))
    target[piece.to + i / piece.run * pitch + i % piece.run] = source[i];
}
