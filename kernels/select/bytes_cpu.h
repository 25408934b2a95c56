// Moving bytes on a CPU, 64 at a time, at any alignment.

typedef struct __attribute__((packed)) {
  ulong8 words;
} Line;

#define LINE_AT(p) ((global Line *)(p))->words

// `size` is 64 or more.
INLINE void copy_lines(global uchar *to, global const uchar *from, long size) {
  PLAIN_LOOP for (long j = 0; j < size - 64; j += 64) LINE_AT(to + j) = LINE_AT(from + j);
  LINE_AT(to + size - 64) = LINE_AT(from + size - 64);
}
