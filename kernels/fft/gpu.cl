// Any pass, on a GPU: a tile of rows goes through its stages in local memory.

#define SPACE local
#define LARGE INLINE
#define WAIT MEET
#include "fft/pass.h"
#include "fft/teams.h"
#include "fft/stages.h"

kernel void run(PARAMETERS) {
  local Z work[2 * CAPACITY];
  const Pass whole = THIS_PASS, *pass = &whole;
  const uint n = job.length, pitch = n | 1, team = get_local_size(0) / job.tile;
  const uint first = job.first_row + get_group_id(0) * job.tile;
  Rows mine, *rows = &mine;

  const Seat in = seat(HAS(ACROSS_IN), job.tile, team);
  locate(pass, rows, 0, first + in.row);
  for (uint j = in.me; j < n; j += team) work[in.row * pitch + j] = fetch(pass, rows, j);

  const Seat out = seat(HAS(ACROSS_OUT), job.tile, team);
  local Z *row = work + out.row * pitch;
  locate(pass, rows, 0, first + out.row);
  row = transformed(pass, rows, row, row + job.tile * pitch, out.me, team);

  const uint count = first + out.row < job.end_row ? n + !!HAS(UNTANGLE_OUT) : 0;
#define AT(i) row[i]
  for (uint k = out.me; k < count; k += team) put(pass, rows, k, RESULT(AT, k, n));
}
