"""What a rung of the matrix product ladder is asked to do."""

from collections.abc import Callable

from ..._runtime.memory import Buffer

# `c = a @ b`, planned for its layouts. It takes the buffer and the offset of A, of B and of C.
#
# The shapes are (*batch, m, k), (*batch, k, n) and (*batch, m, n), and none is empty. `a` and `b`
# share a dtype and may have any strides, zero and negative ones included. `c` is C-contiguous,
# overlaps neither, and has their dtype, or float32 when theirs is 16 bits wide.
Launcher = Callable[[Buffer, int, Buffer, int, Buffer, int], None]

MAX_BATCH_RANK = 3


def with_operands_swapped(launch: Launcher) -> Launcher:
    """Return a launcher that takes B first, and then A."""
    return lambda b, b_at, a, a_at, c, c_at: launch(a, a_at, b, b_at, c, c_at)
