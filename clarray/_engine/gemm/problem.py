"""What a rung of the matrix product ladder is asked to do."""

from typing import NamedTuple

from ..._runtime.device import Device
from ..layout import Strided


class Problem(NamedTuple):
    """`c = a @ b`, with shapes (*batch, m, k), (*batch, k, n) and (*batch, m, n). None is empty.

    `a` and `b` share a dtype and may have any strides, zero and negative ones included. `c` is
    C-contiguous, overlaps neither, and has their dtype, or float32 when theirs is 16 bits wide.
    There are at most `MAX_BATCH_RANK` batch axes.
    """

    device: Device
    a: Strided
    b: Strided
    c: Strided


MAX_BATCH_RANK = 3
