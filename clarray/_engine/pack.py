"""Many small copies in few launches. See `kernels/join/pack.cl`."""

import struct
from typing import NamedTuple

import numpy as np

from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import load_program
from .raw import RAW

MAX_SIZE = 1 << 12  # elements of a piece; a larger one deserves a launch of its own
MAX_OFFSET = (1 << 31) - MAX_SIZE
_BATCH, _GROUP = 32, 64


class Piece(NamedTuple):
    buffer: Buffer
    start: int
    target: int
    size: int
    run: int  # elements that stay neighbours in the target


def pack(device: Device, itemsize: int, pieces: list[Piece], target: Buffer, pitch: int) -> None:
    """Copy contiguous pieces to a buffer, in which each one's runs start `pitch` elements apart."""
    is_cpu = device.style == "cpu"
    kernel = load_program(device, "join/pack.cl", T=RAW[itemsize], CPU_STYLE=is_cpu)["run"]
    group = 1 if is_cpu else min(_GROUP, kernel.max_group_size)
    for first in range(0, len(pieces), _BATCH):
        batch = pieces[first : first + _BATCH]
        count = len(batch)
        batch += batch[:1] * (_BATCH - count)
        places = struct.pack(f"{4 * _BATCH}i", *[n for piece in batch for n in piece[1:]])
        buffers = [piece.buffer for piece in batch]
        kernel.launch((count * group,), (group,), target, np.int32(pitch), places, *buffers)
