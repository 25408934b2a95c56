// Copies a block of a matrix with any strides into scratch memory, as rows of sums.
//
// Value j of row i goes to `to + i * to_row + j / PANEL * to_panel + j % PANEL`. Rows, and their
// number, are padded to whole vectors with values that mean nothing.
//
// A complex row becomes two real ones, itself and itself times i. The complex product is then the
// real product of an operand as it is stored and an operand that was packed in this way:
//
//   [ar ai] @ [ br bi] = [ar br - ai bi, ar bi + ai br]
//             [-bi br]

#define PANEL (VECTORS * LANES)
#define PLACE(j, to_panel) ((uint)(j) / PANEL * (to_panel) + (uint)(j) % PANEL)

#if PARTS == 2
INLINE Lanes swap_parts(Lanes x) {
  Lanes swapped;
  swapped.even = x.odd;
  swapped.odd = x.even;
  return swapped;
}

INLINE Lanes conjugate(Lanes x) {
  x.odd = -x.odd;
  return x;
}
#endif

// For a block whose rows are contiguous.
OUTLINED void pack_rows(global const ELEMENT *from, long row, int rows, int length,
                        global SUM *to, int to_row, int to_panel) {
  ROLLED for (int i = 0; i < rows; i++, from += row, to += PARTS * to_row)
    ROLLED for (int j = 0; j < length * PARTS; j += LANES) {
      PREFETCH(from + j + (i + 4 < rows ? 4 * row : 0));
      Lanes x = READ_SOME(from + j, length * PARTS - j);
      STORE(SUM, x, to + PLACE(j, to_panel));
#if PARTS == 2
      STORE(SUM, swap_parts(conjugate(x)), to + PLACE(j, to_panel) + to_row);
#endif
    }
}

// Each round moves one bit of the lane's index into the vector's.
INLINE void transpose(Lanes *square) {
  UNROLL for (int round = 1; round < LANES; round *= 2) {
    Lanes next[LANES];
    UNROLL for (int i = 0; i < LANES / 2; i++) {
      next[i] = (Lanes)(square[2 * i].even, square[2 * i + 1].even);
      next[i + LANES / 2] = (Lanes)(square[2 * i].odd, square[2 * i + 1].odd);
    }
    UNROLL for (int i = 0; i < LANES; i++) square[i] = next[i];
  }
}

// For a block whose columns are contiguous.
OUTLINED void pack_columns(global const ELEMENT *from, long column, int rows, int length,
                           global SUM *to, int to_row, int to_panel) {
  ROLLED for (int j = 0; j < length; j += LANES / PARTS)
    ROLLED for (int i = 0; i < rows * PARTS; i += LANES) {
      Lanes square[LANES];
      global const ELEMENT *p = from + j * column + i;
      UNROLL for (int l = 0; l < LANES / PARTS; l++) {
        PREFETCH(p + (j + 2 * LANES / PARTS <= length ? LANES / PARTS * column : 4 * LANES));
        Lanes x = READ_SOME(p, rows * PARTS - i);
#if PARTS == 2
        square[2 * l] = conjugate(x);
        square[2 * l + 1] = swap_parts(x);
#else
        square[l] = x;
#endif
        p += j + l + 1 < length ? column : 0;
      }
      transpose(square);
      global SUM *q = to + i * to_row + PLACE(j * PARTS, to_panel);
      UNROLL for (int l = 0; l < LANES; l++, q += to_row) STORE(SUM, square[l], q);
    }
}

// For any block.
OUTLINED void pack_elements(global const ELEMENT *from, long row, long column, int rows,
                            int length, global SUM *to, int to_row, int to_panel) {
  ROLLED for (int j0 = 0; j0 < length; j0 += LANES / PARTS)
    ROLLED for (int i = 0; i < rows; i++) {
      global const ELEMENT *p = from + i * row + j0 * column;
      global SUM *q = to + i * PARTS * to_row + PLACE(j0 * PARTS, to_panel);
      STORE(SUM, (Lanes)0, q);
#if PARTS == 2
      STORE(SUM, (Lanes)0, q + to_row);
#endif
      ROLLED for (int j = MIN(LANES / PARTS, length - j0); j > 0; j--, p += column, q += PARTS) {
        q[0] = READ(p);
#if PARTS == 2
        q[1] = p[1], q[to_row] = -p[1], q[to_row + 1] = p[0];
#endif
      }
    }
}

// `rows` and `length` count elements.
INLINE void pack(global const ELEMENT *from, long row, long column, int rows, int length,
                 global SUM *to, int to_row, int to_panel) {
  if (column == PARTS) pack_rows(from, row, rows, length, to, to_row, to_panel);
  else if (row == PARTS && rows * length > 2 * LANES)
    pack_columns(from, column, rows, length, to, to_row, to_panel);
  else pack_elements(from, row, column, rows, length, to, to_row, to_panel);
}
