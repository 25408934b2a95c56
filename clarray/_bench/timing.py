"""Timing a call in any of the libraries that are compared."""

import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import clarray


def peers(device: clarray.Device) -> list[ModuleType]:
    """Return NumPy, and for an NVIDIA card also CuPy if it is installed. The fastest is last."""
    has_cupy = "NVIDIA" in device.vendor and importlib.util.find_spec("cupy")
    return [np, importlib.import_module("cupy")] if has_cupy else [np]


def waiter(xp: ModuleType) -> Callable[[Any], Any]:
    """Return a function that waits until a library has computed a result."""
    if xp is clarray:
        return clarray.synchronize
    if xp is np:
        return lambda result: None
    return lambda result: xp.cuda.get_current_stream().synchronize()


def to_numpy(x: Any) -> np.ndarray:
    return x.get() if hasattr(x, "get") else np.asarray(x)


def let_numpy_settle(device: clarray.Device) -> None:
    """Wait out OpenBLAS's threads, which spin after a product on the cores that clarray needs."""
    if device.kind == "cpu":
        time.sleep(0.3)


def seconds(
    call: Callable[[], Any], wait: Callable[[Any], Any], budget: float = 0.3
) -> tuple[float, Any]:
    """Return the median time from a call to its finished result, and the last result.

    Warm-up calls, which compile and fuse, are left out. About `budget` seconds are then spent.
    """

    def once() -> tuple[float, Any]:
        start = time.perf_counter()
        result = call()
        wait(result)
        return time.perf_counter() - start, result

    first, result = once()
    if first > max(4 * budget, 1) and isinstance(result, np.ndarray):
        return first, result  # NumPy compiles nothing, and a long call needs no repeats
    for _ in range(2):
        _, result = once()
    samples: list[float] = []
    while len(samples) < 3 or (sum(samples) < budget and len(samples) < 200):
        del result
        elapsed, result = once()
        samples.append(elapsed)
    return statistics.median(samples), result
