"""The kernels that take any length as an argument: one for each precision and style of device."""

from itertools import chain
from typing import NamedTuple

from ..._runtime.device import Device
from ..._runtime.kernel import Kernel
from ..._runtime.programs import load_program
from ..dtypes import FLOAT32
from ..gemm.cpu import processor
from ..layout import Shape
from ..rounding import ceil_div, power_of_two_from, power_of_two_within
from ..space import gpu_group
from . import roots
from .butterflies import butterflies
from .lengths import LARGEST_PRIME, prime_factors
from .passes import MACROS, Flag, Pass, Table

_RADICES = (2, 3, 4, 5, 7, 8)  # that `stages.h` has butterflies for
_VECTOR = 64  # bytes
_WIDEST_TILE = 8  # vectors
_TILE_BYTES = 512 << 10  # that stay in a core's cache
_HOPPER_LOCAL = 72 << 10  # bytes: more than the driver reports, and three groups still share a core
_CPU_TASK = 1 << 14  # the fewest points that are worth handing to a thread


class Shaped(NamedTuple):
    """How a kernel is launched for a pass."""

    kernel: Kernel
    roots: Table
    group: int
    rows: int  # for each work-group
    tile: int = 0
    run: int = 0
    radices: Shape = ()
    work: int = 0  # bytes of global memory for each work-group


def _radices(job: Pass) -> Shape:
    """Return the stages. A 1 stands for the step that prepares a prime with no butterfly."""
    factors = prime_factors(job.length) if job.transforms else ()
    eights, left = divmod(factors.count(2), 3)
    even = [8] * (eights - 1) + [4, 4] if left == 1 and eights else [8] * eights + [2 * left]
    odd = [(prime,) if prime in _RADICES else (1, prime) for prime in factors if prime > 2]
    return (*filter(None, even), *chain(*odd))


class _Generic:
    largest_prime = LARGEST_PRIME

    def __init__(self, device: Device, scalar: str) -> None:
        self.device, self.scalar = device, scalar
        self.point = 8 if scalar == "float" else 16  # bytes

    def _kernel(self, path: str, **macros: int) -> Kernel:
        text = butterflies(_RADICES, self.scalar)
        macros |= MACROS
        return load_program(self.device, path, T=self.scalar, BUTTERFLIES=text, **macros)["run"]


class CpuKernels(_Generic):
    """See `kernels/fft/cpu.cl`."""

    needs_alignment = False
    longest_piece = 4096

    def longest(self, rows: int, across: bool, is_plain: bool) -> int:
        if rows * self.point < _VECTOR * self.device.compute_units:
            return self.longest_piece  # only the pieces of rows can fill every lane and core
        return 1 << 14 if is_plain or across else 1 << 16

    def shape(self, job: Pass, rows: int) -> Shaped:
        lanes, row_bytes = _VECTOR // self.point, _VECTOR * (job.length + 1)
        hints = processor(self.device, FLOAT32).prefetches
        kernel = self._kernel("fft/cpu.cl", LANES=lanes, WIDEST_TILE=_WIDEST_TILE, PREFETCHES=hints)
        vectors, threads = ceil_div(rows, lanes), self.device.compute_units
        tile = 1
        if job.flags & (Flag.ACROSS_IN | Flag.ACROSS_OUT):
            tile = power_of_two_within(
                min(_TILE_BYTES // (_VECTOR * job.length), vectors // threads, _WIDEST_TILE)
            )
        run = max(ceil_div(vectors, 4 * threads * tile), _CPU_TASK // (tile * lanes * job.length))
        table = roots.first_roots, job.length, job.length
        work = (tile + 1) * row_bytes
        return Shaped(kernel, table, 1, run * tile * lanes, tile, run, _radices(job), work)


class GpuKernels(_Generic):
    """See `kernels/fft/gpu.cl`."""

    needs_alignment = True

    def __init__(self, device: Device, scalar: str) -> None:
        super().__init__(device, scalar)
        local = _HOPPER_LOCAL if device.sm == 90 else min(device.local_memory, 48 << 10) - 256
        self.capacity = local // (2 * self.point)  # points, each with a spare place
        self.longest_piece = self.capacity - 1

    def longest(self, rows: int, across: bool, is_plain: bool) -> int:
        return self.longest_piece

    def shape(self, job: Pass, rows: int) -> Shaped:
        kernel, pitch = self._kernel("fft/gpu.cl", LANES=1, CAPACITY=self.capacity), job.length | 1
        group = min(gpu_group(self.device), power_of_two_within(kernel.max_group_size))
        tile = group // power_of_two_from(job.length // 4)
        if job.flags & (Flag.ACROSS_IN | Flag.ACROSS_OUT):
            tile = max(tile, min(4, rows // self.device.compute_units))
        tile = power_of_two_within(min(tile, group, self.capacity // pitch))
        table = roots.first_roots, job.length, job.length
        return Shaped(kernel, table, group, tile, tile, 0, _radices(job))
