// How a GPU's work-group shares a tile of rows, each of which has a team of work-items, and how
// a work-item moves one point.

// The fence is global too, because a pass may write where it has read.
#define MEET barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

typedef struct {
  uint row, me;  // in the tile, and in the team
} Seat;

// Neighbouring work-items touch neighbouring memory, whether that runs along a row or across rows.
INLINE Seat seat(bool across, uint tile, uint team) {
  const uint item = get_local_id(0);
  const Seat found = {across ? item % tile : item / team, across ? item / tile : item % team};
  return found;
}

INLINE Z fetch(const Pass *pass, const Rows *rows, int j) {
  const int position = j * pass->job.in.step + rows->column[0];
  Z z = read_lane(pass, rows, 0, position), other = 0;
  if (HAS(UNTANGLE_IN)) other = read_lane(pass, rows, 0, pass->job.period / 2 - position);
  return prepared(pass, rows, j, z, other);
}

INLINE void put(const Pass *pass, const Rows *rows, int k, Z z) {
  write_lane(pass, rows, 0, k * pass->job.out.step, finished(pass, rows, k, z));
}
