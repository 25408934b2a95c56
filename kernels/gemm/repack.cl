// Copies an operand, line by line, into a form that the tensor cores' rungs can read.

// Mirrors `_Copy` in repack.py.
typedef struct {
  long step, pitch, batch0, batch1, batch2;     // the source's strides
  long length, chunks, lines, size1, size2;     // a line has `length` elements in `chunks` chunks
  long total, offset;                           // chunks in all, and the source's first element
} Copy;

// Returns the offset of the source's line with this number.
INLINE long line_offset(Copy copy, uint line) {
  uint lines = copy.lines, size1 = copy.size1, size2 = copy.size2, matrix = line / lines;
  return copy.offset + line % lines * copy.pitch + matrix % size2 * copy.batch2 +
         matrix / size2 % size1 * copy.batch1 + matrix / size2 / size1 * copy.batch0;
}

#ifndef REAL

// Gives each line of 16-bit elements a whole number of aligned chunks of eight.
kernel void run(global const ushort *restrict from, global uint4 *restrict to, Copy copy) {
  uint chunk = get_global_id(0), line = chunk / (uint)copy.chunks;
  if (chunk >= copy.total) return;
  int place = 8 * (chunk - line * (uint)copy.chunks), left = copy.length - place;
  from += line_offset(copy, line) + place * copy.step;
  uint x[8];
  UNROLL for (int i = 0; i < 8; i++) x[i] = i < left ? from[i * copy.step] : 0;
  to[chunk] = (uint4)(x[0] | x[1] << 16, x[2] | x[3] << 16, x[4] | x[5] << 16, x[6] | x[7] << 16);
}

#else

// Copies complex numbers. With EXPAND, x + iy becomes the real square [[x, y], [-y, x]], with k
// running down it.
typedef JOIN(REAL, 2) Pair;
kernel void run(global const Pair *restrict from, global Pair *restrict to, Copy copy) {
  uint chunk = get_global_id(0), line = chunk / (uint)copy.chunks;
  if (chunk >= copy.total) return;
  int place = chunk - line * (uint)copy.chunks;
  Pair z = from[line_offset(copy, line) + place * copy.step];
#ifdef EXPAND
  to += 2 * copy.chunks * line + place;
  to[0] = ALONG_K ? (Pair)(z.x, -z.y) : z;
  to[copy.chunks] = ALONG_K ? z.yx : (Pair)(-z.y, z.x);
#else
  to[chunk] = z;
#endif
}

#endif
