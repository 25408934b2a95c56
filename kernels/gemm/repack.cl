// Copies A, B or both, line by line, into a form that the tensor cores' rungs can read. Each
// work-item moves one chunk of a line. Mirrors `Restated` in repack.py.

#define READS_PADDING 0

typedef struct {
  long step, pitch, batch0, batch1, batch2;  // the source's strides
  long length, chunks, lines, size1, size2;  // a line has `length` elements in `chunks` chunks
  long total, along_k;                       // chunks in all, and the direction of the lines
  long first_group, first_byte;              // where this copy starts in the launch, and in scratch
} Copy;

typedef struct {
  Copy a, b;
  long a_offset, b_offset;
} Copies;

#ifdef REAL
typedef JOIN(REAL, 2) Element;  // a chunk is one complex number
#else
typedef ushort Element;  // a chunk is eight of them
#endif

INLINE void copy_chunk(global const Element *from, global uchar *scratch, Copy copy, bool is_b) {
  uint chunk = get_global_id(0) - copy.first_group * get_local_size(0), chunks = copy.chunks;
  if (chunk >= copy.total) return;
  uint lines = copy.lines, size1 = copy.size1, size2 = copy.size2;
  uint line = chunk / chunks, place = chunk % chunks, matrix = line / lines;
  from += line % lines * copy.pitch;
  if (matrix)
    from += matrix % size2 * copy.batch2 + matrix / size2 % size1 * copy.batch1 +
            matrix / size2 / size1 * copy.batch0;
  scratch += copy.first_byte;

#ifdef REAL
  global Element *to = (global Element *)scratch + chunk;
  Element z = from[place * copy.step];
  if (is_b) {
    // x + iy becomes the real square [[x, y], [-y, x]], with k running down it.
    to += line * chunks;
    to[0] = copy.along_k ? (Element)(z.x, -z.y) : z;
    to[chunks] = copy.along_k ? z.yx : (Element)(-z.y, z.x);
  } else {
    *to = z;
  }
#else
  from += 8 * place * copy.step;
  int left = copy.length - 8 * place;
  uint x[8];
  UNROLL for (int i = 0; i < 8; i++) x[i] = i < left ? from[i * copy.step] : 0;
  ((global uint4 *)scratch)[chunk] =
      (uint4)(x[0] | x[1] << 16, x[2] | x[3] << 16, x[4] | x[5] << 16, x[6] | x[7] << 16);
#endif
}

kernel void run(global const Element *restrict a, global const Element *restrict b,
                global uchar *restrict scratch, Copies copies) {
  if ((long)get_group_id(0) < copies.b.first_group)
    copy_chunk(a + copies.a_offset, scratch, copies.a, false);
  else
    copy_chunk(b + copies.b_offset, scratch, copies.b, true);
}
