"""The ladder of matrix products for GPUs: the first rung that applies does the work."""

import contextlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from ..._runtime.programs import BuildError, report_refusal
from ..layout import CACHED
from . import hopper, mma, repack, thin, tiled
from .grid import Geometry, Plan, geometry, signature
from .problem import Problem

# Each returns a plan, or None if it does not apply. The last always does, with the least scratch.
_LADDER: tuple[Callable[[Geometry], Plan | repack.Restated | None], ...] = (
    thin.plan,
    repack.plan,
    hopper.plan,
    mma.plan,
    tiled.plan,
    tiled.frugal_plan,
)


def run(problem: Problem) -> bool:
    """Compute any product."""
    key = signature(problem)
    try:
        return _best_plan(*key).run(problem)
    except MemoryError:
        for plan in islice(_plans(geometry(*key)), 1, None):
            with contextlib.suppress(MemoryError):
                return plan.run(problem)
        raise


@lru_cache(CACHED)
def _best_plan(*key: Any) -> Plan | repack.Restated:
    return next(_plans(geometry(*key)))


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
