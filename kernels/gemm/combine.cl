// Adds the partial results of a product that was split along K, in an order fixed by the sizes.
// The `lanes` items that share a result each add every lanes-th part.

#include "gemm/element.h"

typedef struct {
  long size, splits, lanes, c_offset;
} Parts;

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void run(global const Sum *restrict partial, global Result *restrict c, Parts parts) {
  local Sum shares[ITEMS];
  int item = get_local_id(0), lanes = parts.lanes, width = ITEMS / lanes;
  long at = (long)get_group_id(0) * width + item % width;
  Sum sum = 0;
  if (at < parts.size)
    for (int split = item / width; split < (int)parts.splits; split += lanes)
      sum += partial[split * parts.size + at];
  shares[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < width && at < parts.size) {
    for (int lane = 1; lane < lanes; lane++) sum += shares[lane * width + item];
    c[parts.c_offset + at] = narrow(sum);
  }
}
