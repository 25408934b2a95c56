// Finishes ordering rows of random words. An item is a word whose `args.low` bits hold its position,
// and the items are sorted by their bits from `args.shift` up. Few share those, so each finds its
// place among its equal neighbours by itself. A work-group takes one tile of a row.

typedef struct {
  long offset, n, tiles, low, shift;
} Args;

INLINE bool precedes(ulong a, ulong b, global const ulong *words, ulong positions) {
  if ((a ^ b) > positions) return a < b;
  ulong first = words[a & positions], second = words[b & positions];
  return first < second || (first == second && a < b);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(
    global const ulong *words, global const ulong *items, global long *target, Args args) {
  long row = get_group_id(0) / (uint)args.tiles, tile = get_group_id(0) % (uint)args.tiles;
  long end = min((tile + 1) * TILE, args.n);
  ulong positions = (1UL << args.low) - 1, unsorted = (1UL << args.shift) - 1;
  words += args.offset + row * args.n, items += row * args.n, target += row * args.n;
  for (long i = tile * TILE + get_local_id(0); i < end; i += GROUP) {
    ulong item = items[i];
    long place = i;
    for (long j = i - 1; j >= 0 && (items[j] ^ item) <= unsorted; j--)
      place -= precedes(item, items[j], words, positions);
    for (long j = i + 1; j < args.n && (items[j] ^ item) <= unsorted; j++)
      place += precedes(items[j], item, words, positions);
    target[place] = item & positions;
  }
}
