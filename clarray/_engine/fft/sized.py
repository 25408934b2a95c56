"""GPU kernels that are built for one length, for large arrays. See `kernels/fft/sized.cl`."""

import math
from collections.abc import Iterator

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..layout import Shape
from ..rounding import ceil_div, power_of_two_within
from . import roots
from .butterflies import butterflies
from .generic import Shaped
from .lengths import largest_factor
from .passes import MACROS, End, Flag, Pass

_BANKS = 128  # bytes of local memory that can be read at once
_SECTOR = 32  # bytes: the shortest run of global memory that wastes no traffic
_HOPPER_LOCAL = 200 << 10  # bytes that a kernel can declare there, whatever the driver reports

_GROUP = 128  # work-items that are preferred
_RUN = 128  # bytes that a tile should span when its rows are neighbours
_HELD_BYTES = 256  # the most that a work-item keeps in registers
_TILE_BYTES = 128 << 10
_PIECE_BYTES = 64 << 10  # of a tile in a long transform, where two groups should share a core


class UnfitError(Exception):
    """The device does not allow the work-items or the local memory that a kernel needs."""


def _factorings(n: int, largest: int) -> Iterator[Shape]:
    """Yield every way to write `n` as falling factors."""
    if n == 1:
        yield ()
    for factor in range(min(n, largest), 1, -1):
        if n % factor == 0:
            yield from ((factor, *rest) for rest in _factorings(n // factor, factor))


def _held(n: int, radix: int, team: int) -> int:
    return ceil_div(n // radix, team) * radix


def _stages(n: int, preferred: int, largest_team: int) -> tuple[Shape, int]:
    """Return the radices, and the work-items for a row, that leave the least to do."""
    preferred = max(preferred, largest_factor(n))

    def cost(choice: tuple[Shape, int]) -> tuple[float, int]:
        radices, team = choice
        held = [_held(n, radix, team) for radix in radices]
        crowding = max(1, max(held) / (1.25 * preferred)) * (1 + (radices[0] > preferred) / 2)
        return ((sum(held) + 2) * team + n * len(radices)) * crowding, radices[0]

    choices = [
        (radices, ceil_div(n // radix, ceil_div(n // radix, largest_team) * share))
        for radices in _factorings(n, 32 if n > 8 * preferred else preferred)
        for radix in radices
        for share in range(1, max(preferred // radix, 1) + 1)
    ]
    radices, team = min(choices, key=cost, default=((1,), 1))
    # The first stage scatters with a stride of its radix, and an odd stride meets no conflicts.
    return tuple(sorted(radices, key=lambda radix: radix % 2 == 0)), team


def _steps(job: Pass, rounds: list[Shape]) -> str:
    steps, start = [f"FETCH({rounds[0][0]})"], 1
    for count, radices in enumerate(rounds):
        steps += [f"FILTER({radices[0]})"] * count + [f"DFT({radices[0]})"] * job.transforms
        for stage, radix in enumerate(radices[1:], 1):
            span, previous = math.prod(radices[:stage]), radices[stage - 1]
            steps += ["WAIT"] * (count > 0 or stage > 1)
            steps.append(f"SHARE({previous}, {span // previous}) TAKE({radix})")
            steps.append(f"TWIDDLE({radix}, {span}, {start}) DFT({radix})")
            start += (radix - 1) * span
    final = rounds[-1][-1]
    if job.flags & Flag.UNTANGLE_OUT:
        return "\n".join([*steps, f"WAIT SHARE({final}, {job.length // final}) PUT_SHARED"])
    return "\n".join([*steps, f"PUT({final})"])


def _extent(job: Pass, share: float) -> int:
    """Return a bound on the points at one end, which fill a share of a convolution's row."""
    return int(job.length * share) + 1 if job.filter and job.source.table else job.length


def _contiguous_stride(end: End) -> int:
    return end.stride if end.step == 1 and end.stride in (1, 2) else 0


class SizedKernels:
    largest_prime = 31
    needs_alignment = True

    def __init__(self, device: Device, scalar: str) -> None:
        self.device, self.scalar = device, scalar
        self.point = 8 if scalar == "float" else 16  # bytes
        self.largest_group = min(device.max_group_size, 1024 if device.sm else 256)
        if self.largest_group < _GROUP // 2:
            raise UnfitError
        self.local = _HOPPER_LOCAL if device.sm == 90 else min(device.local_memory, 64 << 10) - 256
        unpadded = self.local * 3 // 4
        self.room = min(unpadded, _HELD_BYTES * self.largest_group, _TILE_BYTES)  # for a tile
        self.longest_piece = min(self.room, _PIECE_BYTES) // _SECTOR

    def longest(self, rows: int, across: bool, is_plain: bool) -> int:
        return self.room // (_SECTOR if across else self.point)

    def _preferred_radix(self, job: Pass) -> int:
        """Larger radices take fewer stages, and smaller ones leave room for more work-items."""
        if job.filter:
            return 8 if job.flags & Flag.SPLIT else 16
        radix = 16 if self.point == 8 else 8
        if job.flags & Flag.ACROSS_IN and job.flags & Flag.ACROSS_OUT:
            return radix
        # A team must be large enough to move a run of memory at once.
        run = _RUN if job.flags & Flag.UNTANGLE_OUT else _RUN // 2
        return min(radix, max(4, job.length * self.point // run))

    def shape(self, job: Pass, rows: int) -> Shaped:
        n, point, banks = job.length, self.point, _BANKS // self.point
        across = job.flags & (Flag.ACROSS_IN | Flag.ACROSS_OUT)
        tile, preferred = 1, self._preferred_radix(job)
        if across:
            room = min(self.room, _PIECE_BYTES) if job.flags & Flag.SPLIT else self.room
            tile = power_of_two_within(min(_RUN, max(room // n, _SECTOR)) // point)
        largest_team = max(self.largest_group // tile, 1)
        radices, team = _stages(n, preferred, largest_team) if job.transforms else ((n,), 1)
        pad = n + 1 if radices[0] % 2 else max(banks, radices[0] & -radices[0])
        pitch = n + n // pad
        most = min(min(_GROUP, self.largest_group) // team, self.local // ((pitch + banks) * point))
        tile = max(tile, power_of_two_within(most) if across else most)
        if tile > 1:  # so that the rows in a warp start in different banks
            pitch += ((max(banks // tile, 1) if across else team) - pitch) % banks
        if tile * pitch * point > self.local:
            raise UnfitError
        rounds = [radices, radices[::-1]] if job.filter else [radices]
        kernel = load_program(
            self.device,
            "fft/sized.cl",
            T=self.scalar,
            LANES=1,
            N=n,
            TEAM=team,
            TILE=tile,
            HELD=max(_held(n, radix, team) for radix in radices),
            PITCH=pitch,
            PAD=pad,
            INPUTS=_extent(job, 2 / 3 if job.flags & Flag.HERMITIAN_OUT else 1 / 2),
            OUTPUTS=_extent(job, 1 / 2),
            AXES=len(job.axes),
            IN_STRIDE=_contiguous_stride(job.source),
            OUT_STRIDE=_contiguous_stride(job.target),
            FLAGS=job.flags,
            BUTTERFLIES=butterflies(radices, self.scalar),
            STEPS=_steps(job, rounds),
            **MACROS,
        )["run"]
        # NVIDIA's driver reports 256 for every kernel, but honours the size that one requires.
        if tile * team > kernel.max_group_size and not self.device.sm:
            raise UnfitError
        return Shaped(kernel, (roots.stage_roots, *rounds), tile * team, tile)
