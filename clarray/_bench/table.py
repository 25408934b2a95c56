"""Running the cases in each library, and printing the figures."""

import json
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

import clarray

from .._runtime.discovery import default_device
from . import clblast
from .cases import Case, cases
from .timing import let_numpy_settle, peers, seconds, waiter

# NumPy has no BLAS for float16: beyond this many GFLOP, one product would take many seconds.
_NUMPY_FLOAT16_LIMIT = 0.3


def _measure(case: Case, xp: ModuleType, call: Callable[..., Any], host: list[np.ndarray]) -> Any:
    """Return the figures for one library, or None if it does not run the case."""
    if (
        xp is np
        and case.dtype == "float16"
        and case.unit == "GFLOP/s"
        and case.work > _NUMPY_FLOAT16_LIMIT
    ):
        return None
    operands = [x.copy() if xp is np else xp.asarray(x) for x in host]
    try:
        error = case.error(call(*operands), *host)  # first, since axpy changes an operand
    except clblast.Refused:
        return None
    if xp is clarray:
        let_numpy_settle(default_device())
    elapsed, _ = seconds(lambda: call(*operands), waiter(xp))
    return {"seconds": elapsed, "rate": case.work / elapsed, "correct": bool(error <= 1)}


def _cell(figures: Any) -> str:
    if figures is None:
        return "-"
    return f"{figures['rate']:,.1f}" + ("" if figures["correct"] else " inexact")


def run(sizes: list[int] | None, length: int | None, as_json: bool) -> int:
    """Print the table, and return 1 if any of clarray's results was wrong."""
    device = default_device()
    large = device.kind == "gpu" and device.memory >= 16e9
    sizes = sizes or ([4096, 8192] if large else [1024, 2048])
    length = length or (1 << 28 if large else 1 << 24)
    libraries = {xp.__name__: xp for xp in (clarray, *peers(device))}
    names = [*libraries, *["clblast"] * clblast.is_installed()]
    if not as_json:
        print(f"{device}; vectors of {length:,} elements; every result is checked")
        print(f"{'':30}" + "".join(f"{name:>16}" for name in names) + "   over the best peer")

    rng = np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    for case in cases(sizes, length, device.fp64 or device.is_host):
        host = [rng.standard_normal(shape, np.float32).astype(case.dtype) for shape in case.shapes]
        results = {
            name: _measure(case, xp, partial(case.call, xp), host) for name, xp in libraries.items()
        }
        if "clblast" in names:
            results["clblast"] = case.in_clblast and _measure(case, clarray, case.in_clblast, host)
        rows.append({"case": case.name, "dtype": case.dtype, "unit": case.unit, "results": results})
        if not as_json:
            ours, *others = results.values()
            best = max(
                (other["rate"] for other in others if other and other["correct"]), default=None
            )
            cells = "".join(f"{_cell(results[name]):>16}" for name in names)
            ratio = f"{ours['rate'] / best:9.2f}x" if best else ""
            print(f"{case.name:14}{case.dtype:8}{case.unit:8}{cells}{ratio}", flush=True)
    if as_json:
        report = {"device": str(device), "driver": device.driver, "length": length, "cases": rows}
        print(json.dumps(report, indent=2))
    return int(not all(row["results"]["clarray"]["correct"] for row in rows))
