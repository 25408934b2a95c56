// Finish a panel whose pivots are chosen. Of each matrix's groups, the first `row_groups` take rows
// of the panel, and compute L. The rest take the columns on either side of it and move their rows,
// and up to `solved_until` also compute U. A panel narrower than WIDTH has no rows below its top.

#include "linalg/lu_panel.h"

typedef struct {
  Panel panel;
  long row_groups, groups_each, solved_until;
} Job;

KERNEL run(global Number *matrix, global const int *chosen, global const Number *square,
           const Job job) {
  local Number factors[WIDTH * WIDTH] ALIGNED;
  local int moves[2 * WIDTH];
  uint each = job.groups_each, group = get_group_id(0) % each;
  long entry = get_group_id(0) / each;
  int item = get_local_id(0), width = job.panel.width, i = group * GROUP + item;
  bool takes_rows = group < job.row_groups;
  matrix += AT(job.panel.place, entry, 0, 0);
  square += entry * WIDTH * WIDTH;

  Number row[WIDTH];
  if (item < 2 * WIDTH) moves[item] = chosen[entry * 2 * WIDTH + item];
  UNROLL for (int k = 0; k < WIDTH * WIDTH; k += GROUP)
    factors[k + item] = k + item < width * WIDTH ? square[k + item] : ZERO;
  SYNC;

  if (takes_rows) {
    int target = i < width ? moves[WIDTH + i] : i;
    IN_REGISTERS for (int j = 0; j < WIDTH; j++)
      if (i >= width && moves[j] == i) target = 0;
    if (i < job.panel.rows && target >= width) {
      load_row(row, matrix + i * job.panel.place.row, true);
      IN_REGISTERS for (int j = 0; j < WIDTH; j++) {
        Number pivot = factors[j * WIDTH + j];
        row[j] = is_zero(pivot) ? ZERO : over(row[j], pivot);
        IN_REGISTERS for (int k = j + 1; k < WIDTH; k++)
          row[k] = minus_product(row[k], row[j], factors[j * WIDTH + k]);
      }
      store_row(matrix + target * job.panel.place.row, row);
    }
    if (i < width) {
      IN_REGISTERS for (int k = 0; k < WIDTH; k++) row[k] = factors[i * WIDTH + k];
      store_row(matrix + i * job.panel.place.row, row);
    }
    return;
  }

  long column = i - job.row_groups * GROUP;
  bool is_in_panel = column >= job.panel.left && column < job.panel.left + WIDTH;
  if (column >= job.panel.columns || is_in_panel) return;
  matrix += column - job.panel.left;
  long pitch = job.panel.place.row;
  Number top[WIDTH];
  IN_REGISTERS for (int j = 0; j < WIDTH; j++) {
    top[j] = j < width ? matrix[j * pitch] : ZERO;
    row[j] = j < width ? matrix[moves[j] * pitch] : ZERO;
  }
  IN_REGISTERS for (int j = 0; j < WIDTH; j++)
    if (j < width && moves[WIDTH + j] >= width) matrix[moves[WIDTH + j] * pitch] = top[j];
  if (column > job.panel.left && column < job.solved_until)
    IN_REGISTERS for (int j = 1; j < WIDTH; j++)
      IN_REGISTERS for (int k = 0; k < j; k++)
        row[j] = minus_product(row[j], factors[j * WIDTH + k], row[k]);
  IN_REGISTERS for (int j = 0; j < WIDTH; j++)
    if (j < width) matrix[j * pitch] = row[j];
}
