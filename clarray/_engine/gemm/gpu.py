"""The ladder of matrix products for GPUs: the first rung that applies does the work."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ..._runtime.programs import BuildError, report_refusal
from . import hopper, mma, repack, thin, tiled
from .grid import Geometry, Plan, geometry
from .problem import Launcher

# Each returns a plan, or None if it does not apply. The last always does, with the least scratch.
_LADDER: tuple[Callable[[Geometry], Plan | repack.Restated | None], ...] = (
    thin.plan,
    repack.plan,
    hopper.plan,
    mma.plan,
    tiled.plan,
    tiled.frugal_plan,
)


def launcher(*key: Any) -> Launcher:
    """Plan any product, given the arguments of `geometry`."""
    shape = geometry(*key)
    best = next(_plans(shape)).launch

    def launch(*places: Any) -> None:
        try:
            return best(*places)
        except MemoryError:
            for plan in islice(_plans(shape), 1, None):
                with contextlib.suppress(MemoryError):
                    return plan.launch(*places)
            raise

    return launch


def _plans(shape: Geometry) -> Iterator[Plan | repack.Restated]:
    for rung in _LADDER:
        try:
            if plan := rung(shape):
                yield plan
        except MemoryError:  # a self-check needs some
            pass
        except BuildError as refusal:
            if rung is _LADDER[-1]:
                raise
            report_refusal(shape.device, refusal)
