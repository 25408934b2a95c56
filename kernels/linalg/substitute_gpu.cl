// Forward substitution with a lower triangle of at most GROUP rows. A group solves for COLUMNS
// columns of X in place, and an item keeps one row of them. The triangle passes through local
// memory in slabs of STEP columns: one item for each column of X solves with the slab's top, and
// then every row below subtracts its share.

#include "linalg/number.h"

typedef struct {
  Place a, x;
  long rows, columns, groups_each, unit_diagonal;
} Job;

// A diagonal element, prepared so that dividing by it takes no branch.
typedef struct {
  Number value, inverse;
  REAL scale;  // by which `value` was made large enough to invert
} Divisor;

INLINE Divisor divisor(Number x) {
  REAL scale = weight(x) < SMALLEST ? 1 / EPSILON / EPSILON : 1;
  Divisor result = {x * scale, over(ONE, x * scale), scale};
  return result;
}

INLINE Number divided(Number x, Divisor by) {
  x *= by.scale;
  Number rough = times(x, by.inverse);
  Number refined = plus_product(rough, minus_product(x, rough, by.value), by.inverse);
  return isfinite(weight(refined)) ? refined : rough;
}

KERNEL run(global const Number *a, global Number *x, const Job job) {
  local Number slab[GROUP][STEP + 1], solved[STEP][COLUMNS] ALIGNED;
  local Divisor divisors[STEP];
  uint group = get_group_id(0), each = job.groups_each;
  long entry = group / each, first = (long)(group % each) * COLUMNS;
  int item = get_local_id(0), rows = job.rows, columns = min(job.columns - first, (long)COLUMNS);

  // Neighbouring items read neighbouring elements of the triangle.
  bool along_rows = abs(job.a.column) == 1;
  int i0 = along_rows ? item / STEP : item, di = along_rows ? GROUP / STEP : 0;
  int j0 = along_rows ? item % STEP : 0, dj = !along_rows;
  long stride = di * job.a.row + dj * job.a.column;
  bool divides = item < rows && !job.unit_diagonal;
  Number diagonal = divides ? a[AT(job.a, entry, item, item)] : ONE;
  a += AT(job.a, entry, i0, j0);
  x += AT(job.x, entry, item, first);

  Number own[COLUMNS], next[STEP];
  IN_REGISTERS for (int c = 0; c < COLUMNS; c++) own[c] = item < rows && c < columns ? x[c] : ZERO;
#define FETCH(left)                                             \
  from = a + (left) * job.a.column;                             \
  IN_REGISTERS for (int l = 0; l < STEP; l++, from += stride) { \
    int i = i0 + l * di, j = (left) + j0 + l * dj;              \
    next[l] = ZERO;                                             \
    if (i < rows && j < i) next[l] = *from;                     \
  }
  global const Number *from;
  FETCH(0)
  Divisor own_divisor = divisor(diagonal);
  for (int left = 0; left < rows; left += STEP) {
    bool is_solved_now = item >= left && item < left + STEP;
    IN_REGISTERS for (int l = 0; l < STEP; l++) slab[i0 + l * di][j0 + l * dj] = next[l];
    if (is_solved_now) {
      divisors[item - left] = own_divisor;
      IN_REGISTERS for (int c = 0; c < COLUMNS; c++) solved[item - left][c] = own[c];
    }
    SYNC;
    FETCH(left + STEP)
    if (item < columns) {
      Number column[STEP];
      IN_REGISTERS for (int i = 0; i < STEP; i++) column[i] = solved[i][item];
      IN_REGISTERS for (int j = 0; j < STEP; j++) {
        column[j] = divided(column[j], divisors[j]);
        IN_REGISTERS for (int i = j + 1; i < STEP; i++)
          column[i] = minus_product(column[i], slab[left + i][j], column[j]);
      }
      IN_REGISTERS for (int i = 0; i < STEP; i++) solved[i][item] = column[i];
    }
    SYNC;
    if (is_solved_now) {
      IN_REGISTERS for (int c = 0; c < COLUMNS; c++) own[c] = solved[item - left][c];
    } else if (item > left && item < rows) {
      IN_REGISTERS for (int j = 0; j < STEP; j++)
        IN_REGISTERS for (int c = 0; c < COLUMNS; c++)
          own[c] = minus_product(own[c], slab[item][j], solved[j][c]);
    }
    SYNC;
  }
  IN_REGISTERS for (int c = 0; c < COLUMNS; c++)
    if (item < rows && c < columns) x[c] = own[c];
}
