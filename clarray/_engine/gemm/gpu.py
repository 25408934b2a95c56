"""The ladder of matrix products for GPUs: the first rung that applies does the work."""

from . import hopper, mma, repack, tiled
from .problem import Problem


def run(problem: Problem) -> bool:
    """Compute any product."""
    if problem.device.ptx:
        if _on_tensor_cores(problem):
            return True
        restated = repack.restate(problem)
        if restated is not None and _on_tensor_cores(restated):
            return True
    return tiled.run(problem)


def _on_tensor_cores(problem: Problem) -> bool:
    return hopper.run(problem) or mma.run(problem)
