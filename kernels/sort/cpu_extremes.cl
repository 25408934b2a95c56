// Partitions rows at a rank near one end. Each work-item takes a run of rows.
//
// A heap holds the best `count` elements so far, and vectors of the others are compared with its
// worst. Those that are left go to the end of the row in a stable sort's order, and trade places
// with what was there. Places count from that end, and keys are inverted if it is the high one.
// An element has two PARTS if it is complex.

#include "fusion/lanes.h"
#include "sort/keys.h"

#define PIECES 64
#define PIECE_STEP 39  // pieces are taken out of order, or in sorted data every element would count

typedef struct {
  long offset, rows, n, count, largest, run;
} Args;

typedef struct {
#if PARTS == 2
  KEY nans, imaginary;
#endif
  KEY key;
  long place;
} Entry;

typedef struct {
  RAW parts[PARTS];
} Element;

#if INDICES
typedef long Result;
#define RESULT_AT(position) (position)
#else
typedef Element Result;
#define RESULT_AT(position) source[position]
#endif

#define TURNED(i) (args.largest ? args.n - 1 - (i) : (i))
#define KEYS_AT(i) ENCODE(CONVERT(KEY, VECTOR(vload)(i, elements->parts)))

INLINE Entry entry_of(Element element, long place, KEY inversion, Order order) {
  KEY key = key_of(element.parts[0], order);
#if PARTS == 2
  KEY imaginary = key_of(element.parts[1], order);
  KEY nans = 2 * (key == CONSTANT(first_nan)) + (imaginary == CONSTANT(first_nan));
  return (Entry){nans ^ inversion, imaginary ^ inversion, key ^ inversion, place};
#else
  return (Entry){key ^ inversion, place};
#endif
}

INLINE bool precedes(Entry a, Entry b) {
#if PARTS == 2
  if (a.nans != b.nans) return a.nans < b.nans;
  if (a.key == b.key && a.imaginary != b.imaginary) return a.imaginary < b.imaginary;
#endif
  return a.key < b.key || (a.key == b.key && a.place < b.place);
}

// Whether any of W elements, whose least place is given, may precede an entry.
INLINE bool may_precede(global const Element *elements, long place, Entry entry, KEY inversion,
                        Order order) {
  VECTOR(KEY) keys = KEYS_AT(0);
#if PARTS == 2
  VECTOR(KEY) more = KEYS_AT(1), reals = (VECTOR(KEY))(keys.even, more.even);
  reals = CANONICAL(reals) ^ inversion;
  return entry.nans != inversion ||
         any((reals <= entry.key) | (max(keys, more) >= CONSTANT(first_nan)));
#else
  keys = CANONICAL(keys) ^ inversion;
  return any(place < entry.place ? keys <= entry.key : keys < entry.key);
#endif
}

// Puts an entry at `i` or below it, in a heap that has its worst at the top.
INLINE void sink(Entry *heap, int size, int i, Entry entry) {
  PLAIN_LOOP for (int child; (child = 2 * i + 1) < size; i = child) {
    child += child + 1 < size && precedes(heap[child], heap[child + 1]);
    if (!precedes(entry, heap[child])) break;
    heap[i] = heap[child];
  }
  heap[i] = entry;
}

// Leaves the best entries of a row in `heap`, in order.
INLINE void choose(global const Element *source, Order order, Args args, Entry *heap) {
#define ENTRY(position) entry_of(source[position], TURNED(position), inversion, order)
  KEY inversion = -args.largest;
  int count = args.count;
  PLAIN_LOOP for (int i = count - 1; i >= 0; i--) sink(heap, count, i, ENTRY(TURNED(i)));

  long first = args.largest ? 0 : count, others = args.n - count;
  long length = (others + PIECES * W - 1) / (PIECES * W) * W;
  PLAIN_LOOP for (int piece = 0; piece < PIECES; piece++) {
    long i = first + piece * PIECE_STEP % PIECES * length, end = min(i + length, first + others);
    PLAIN_LOOP for (; i < end; i += W) {
      long place = min(TURNED(i), TURNED(i + W - 1));
      if (i + W <= end && !may_precede(source + i, place, heap[0], inversion, order)) continue;
      PLAIN_LOOP for (long j = i; j < min(i + W, end); j++) {
        Entry entry = ENTRY(j);
        if (precedes(entry, heap[0])) sink(heap, count, 0, entry);
      }
    }
  }
  PLAIN_LOOP for (int size = count - 1; size > 0; size--) {
    Entry last = heap[size];
    heap[size] = heap[0];
    sink(heap, size, 0, last);
  }
}

CPU_KERNEL void run(global const Element *source, global Result *target, Order order, Args args) {
  long row = get_global_id(0) * args.run, end = min(row + args.run, args.rows);
  source += args.offset + row * args.n, target += row * args.n;
  PLAIN_LOOP for (; row < end; row++, source += args.n, target += args.n) {
    Entry heap[MOST];
    choose(source, order, args, heap);

    PLAIN_LOOP for (long i = 0; i < args.n; i += W) {
      long at = min(i, args.n - W);
#if INDICES
      VECTOR(vstore)(at + LANE_NUMBERS, 0, target + at);
#else
      UNROLL for (int p = 0; p < PARTS; p++)
        VECTOR(vstore)(VECTOR(vload)(p, source[at].parts), p, target[at].parts);
#endif
    }

    bool stays[MOST];
    PLAIN_LOOP for (int i = 0; i < args.count; i++) stays[i] = false;
    PLAIN_LOOP for (int i = 0; i < args.count; i++)
      if (heap[i].place < args.count) stays[heap[i].place] = true;
    PLAIN_LOOP for (int i = 0, leaving = 0; i < args.count; i++) {
      long position = TURNED(heap[i].place);
      target[TURNED(i)] = RESULT_AT(position);
      if (heap[i].place < args.count) continue;
      while (stays[leaving]) leaving++;
      target[position] = RESULT_AT(TURNED(leaving));
      leaving++;
    }
  }
}
