// How a GPU's work-group shares a tile of rows, each of which has a team of work-items.

typedef struct {
  uint row, me;  // in the tile, and in the team
} Seat;

// Neighbouring work-items touch neighbouring memory, whether that runs along a row or across rows.
INLINE Seat seat(bool across, uint tile, uint team) {
  const uint item = get_local_id(0);
  const Seat found = {across ? item % tile : item / team, across ? item / tile : item % team};
  return found;
}
