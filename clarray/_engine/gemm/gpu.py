"""The ladder of matrix products for GPUs: the first rung that applies does the work."""

from . import hopper, mma, repack, thin, tiled
from .problem import Problem


def run(problem: Problem) -> bool:
    """Compute any product."""
    try:
        if thin.run(problem) or (problem.device.ptx and _on_tensor_cores(problem)):
            return True
    except MemoryError:
        pass  # the last rung can do without scratch memory
    return tiled.run(problem)


def _on_tensor_cores(problem: Problem) -> bool:
    if hopper.run(problem) or mma.run(problem):
        return True
    restated = repack.restate(problem)
    return restated is not None and (hopper.run(restated) or mma.run(restated))
