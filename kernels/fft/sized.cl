// A pass of one length, on a GPU. A row lives in the registers of its team, and meets local memory
// only to change hands between two stages:
//
//   memory -FETCH-> DFT -SHARE-> local memory -TAKE-> TWIDDLE, DFT -SHARE-> ... DFT -PUT-> memory
//
// In a stage of radix R, butterfly b has the points b + r N / R, and work-item `me` has the
// butterflies me, me + TEAM, and so on.
//
// Macros: N, TEAM, TILE, HELD (points in a work-item), PITCH (of rows in local memory), PAD (points
// between two unused slots there), INPUTS and OUTPUTS (beyond which points are zero, or unwanted),
// AXES, IN_STRIDE and OUT_STRIDE (of contiguous rows, or else 0), FLAGS, BUTTERFLIES, and STEPS, a
// sequence of the macros below.

#include "fft/pass.h"
#include "fft/teams.h"

BUTTERFLIES

#define WAIT MEET;
#define SLOT(i) ((i) + (i) / PAD)
#define AT(i) shared[at.row * PITCH + SLOT(i)]

// The same as AT(base + offset), in a form that leaves only a constant to add for each point.
#define AT_OFFSET(base, offset, is_separable) \
  shared[at.row * PITCH + ((is_separable) ? SLOT(base) + SLOT(offset) : SLOT((base) + (offset)))]

#define B (at.me + i * TEAM)
#define BUTTERFLY(R)                                          \
  UNROLL for (uint i = 0; i < (N / R + TEAM - 1) / TEAM; i++) \
    if ((i + 1) * TEAM <= N / R || B < N / R)
#define POINT(R) BUTTERFLY(R) UNROLL for (uint r = 0; r < R; r++)
#define V(R) v[i * R + r]
#define INDEX(R) (B + r * (N / R))

#define FETCH(R) POINT(R) V(R) = r * (N / R) < INPUTS ? fetch(pass, rows, INDEX(R)) : 0;
#define DFT(R) BUTTERFLY(R) dft##R(v + i * R);
#define TAKE(R) POINT(R) V(R) = AT_OFFSET(B, r * (N / R), N / R % PAD == 0);
#define FILTER(R)                        \
  locate(pass, rows, 0, first + at.row); \
  POINT(R) V(R) = filtered(pass, rows, INDEX(R), N, V(R));
#define TWIDDLE(R, SPAN, START) \
  POINT(R) if (r) V(R) = rotated(V(R), roots[START + (r - 1) * SPAN + B % SPAN]);
#define SHARE(R, SPAN)                                                       \
  POINT(R) AT_OFFSET(B / SPAN * (SPAN * R) + B % SPAN, r * SPAN,             \
                     SPAN % PAD == 0 || (SPAN == 1 && PAD % R == 0)) = V(R); \
  WAIT at = out;

#define FIND_TARGET                      \
  locate(pass, rows, 0, first + at.row); \
  if (first + at.row >= job.end_row) return;
#define PUT(R) FIND_TARGET POINT(R) if (r * (N / R) < OUTPUTS) put(pass, rows, INDEX(R), V(R));
#define PUT_SHARED                                                           \
  FIND_TARGET                                                                \
  UNROLL for (uint i = 0; i <= N / TEAM; i++) {                              \
    const uint k = at.me + i * TEAM;                                         \
    if ((i + 1) * TEAM <= N || k <= N) put(pass, rows, k, RESULT(AT, k, N)); \
  }

kernel __attribute__((reqd_work_group_size(TILE * TEAM, 1, 1))) void run(PARAMETERS) {
  local Z shared[TILE * PITCH];
  Pass whole = THIS_PASS, *pass = &whole;
  whole.job.rank = AXES;
  if (!HAS(SPLIT)) whole.job.in.step = whole.job.out.step = 1;
  if (IN_STRIDE) whole.job.in.stride = IN_STRIDE, whole.job.in.step = 1;
  if (OUT_STRIDE) whole.job.out.stride = OUT_STRIDE, whole.job.out.step = 1;
  const uint first = job.first_row + get_group_id(0) * TILE;
  const Seat out = seat(HAS(ACROSS_OUT), TILE, TEAM);
  Seat at = seat(HAS(ACROSS_IN), TILE, TEAM);
  Rows mine, *rows = &mine;
  locate(pass, rows, 0, first + at.row);
  Z v[HELD];
  STEPS
}
