// Update `args.rows` x `args.columns` places of a target from as many values. Row i and column j is
//
//   target[keys[i] * args.scale + offset of column j]
//
// A negative key counts back from `args.wrap`. Rows with one key take effect in their order.
// The caller defines TARGET, KEYS, VALUE and State, and how to LOAD, UPDATE and STORE a state.

typedef struct {
  long target, keys, wrap, scale, rows, columns;
  long column_stride;  // unless there is a table of `offsets`
  long values, value_row, value_column;
  long by_column;  // whether neighbouring rows are closer in memory than neighbouring columns
} Args;

#define OPERANDS \
  global TARGET *target, global const KEYS *keys, global const long *offsets, \
  global const VALUE *values, Args args
#define KEY(i) (keys[args.keys + (i)] + (keys[args.keys + (i)] < 0 ? args.wrap : 0))
#define COLUMN(j) (target + args.target + (offsets ? offsets[j] : (j) * args.column_stride))
#define VALUE_AT(i, j) (values + args.values + (i) * args.value_row + (j) * args.value_column)
