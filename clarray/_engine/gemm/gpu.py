"""The ladder of matrix products for GPUs: the first rung that applies does the work."""

from . import tiled
from .problem import Problem


def run(problem: Problem) -> bool:
    """Compute any product."""
    return tiled.run(problem)
