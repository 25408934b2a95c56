"""Measure whole programs, unchanged, in clarray and in the fastest peer. Results are checked.

Parts (--parts, with commas, or "all"):
  warm    time and peak memory
  jit     the same, with jax.jit beside them where it can run
  cold    the first run with empty kernel caches, and what a second process compiles
  growth  time and memory at a quarter of the scale, and at ten times that
  small   operations on small arrays

A NAME is a program, or a set: "standard" (programs.py) or "everyday" (everyday_programs.py).
"""

import argparse
import importlib.util
import json
import os
import statistics
import tempfile
from pathlib import Path

import numpy as np
import small_arrays
from program_measures import SETS, count_compiles, device, first_run, peer, warm_run
from workers import in_processes

PARTS = ("cold", "warm", "jit", "growth", "small")
CACHES = ("CLARRAY_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "POCL_CACHE_DIR")

# The least geometric mean that is wanted of each set's warm speed, by peer.
TARGETS = {"cupy": {"standard": 3, "everyday": 2}, "numpy": {"standard": 2.5, "everyday": 1.5}}


def ratio(row, what="seconds"):
    return row["peer"][what] / row["clarray"][what]


def failure(row):
    """Return what went wrong in a row of figures, or in a row that it holds."""
    if "error" in row:
        return row["error"]
    if not row.get("right", True):
        return "WRONG"
    inner = [failure(part) for key, part in row.items() if isinstance(part, dict) and key != "jit"]
    return next(filter(None, inner), "")


def table(heading, rows, describe):
    print(f"\n{heading}")
    for name, row in rows.items():
        problem = failure(row)
        figures = describe(name, row) if problem in ("", "WRONG") else ""
        print(f"{name:{max(map(len, rows)) + 1}}{figures}  {problem}".rstrip(), flush=True)


def times(row, unit=1e3):
    ours, theirs = (row[label]["seconds"] * unit for label in ("clarray", "peer"))
    return f"{ours:9.2f} against{theirs:9.2f}{ratio(row):7.2f}x"


def report_warm(rows, show_profile):
    def describe(name, row):
        ours, jit = row["clarray"], row.get("jit")
        line = f"{times(row)}{ours['bytes'] / 1e6:8.0f} MB against{row['peer']['bytes'] / 1e6:6.0f}"
        looped = (row[label]["bytes in a loop"] / 1e6 for label in ("clarray", "peer"))
        line += " (in a loop{:6.0f} against{:6.0f})".format(*looped)
        line += f"{ours['launches']:6} launches{ours['fallbacks']:3} fallbacks"
        if jit:
            line += f"  jax.jit {jit['seconds'] * 1e3:.2f}" + ("" if jit["right"] else " (differs)")
        return "\n".join([line, *ours["profile"]]) if show_profile else line

    table("Warm: ms, and peak memory", rows, describe)
    for title, names in SETS.items():
        ratios = [ratio(row) for name, row in rows.items() if name in names and not failure(row)]
        if ratios:
            print(
                f"{title}: geometric mean of {len(ratios)} {statistics.geometric_mean(ratios):.2f}x"
                f" (target {TARGETS[peer().__name__][title]}x), worst {min(ratios):.2f}x"
            )


def describe_cold(name, row):
    first = times(row) if "peer" in row else f"{row['clarray']['seconds'] * 1e3:9.2f}"
    return f"{first}{row['second']['compiles']:4} compiles in a second process"


def describe_growth(name, row):
    def growth(label, what):
        return row["large"][label][what] / row["small"][label][what]

    return "".join(
        f"  {title}{growth('clarray', what):5.1f}x against{growth('peer', what):5.1f}x"
        for title, what in (("time", "seconds"), ("memory", "bytes"))
    )


def describe_small(name, row):
    target = small_arrays.CASES[name][1]
    return times(row, 1e6) + (f"  target {target:.2f}x" if target and peer() is not np else "")


def measure_cold(names, scale, jobs, caches):
    """NumPy compiles nothing, so only CuPy has a first run to compare with."""
    labels = ["clarray"] if peer() is np else ["clarray", "peer"]
    firsts = {
        (name, label): (caches[name], first_run, (name, scale, label))
        for name in names
        for label in labels
    }
    again = {(name, "second"): (caches[name], count_compiles, (name, scale)) for name in names}
    rows = {name: {} for name in names}
    for tasks in (firsts, again):
        for (name, label), figures in in_processes(tasks, jobs).items():
            rows[name][label] = figures
    return rows


def measure(names, parts, args, folder):
    on_gpu = device().kind == "gpu"
    scale = args.scale or (8 if on_gpu else 1)
    jobs = args.jobs or (os.cpu_count() if on_gpu else 1)
    figures = {"device": str(device()), "peer": peer().__name__, "scale": scale}
    print(f"{device()}, beside {peer().__name__}, at scale {scale}")
    # The later parts use the caches that the first runs filled.
    caches = {
        name: {variable: str(folder / name / variable) for variable in CACHES if "cold" in parts}
        for name in names
    }

    def warm(scale, with_jit=False, budget=0.3, jobs=jobs):
        budget /= 3 if on_gpu else 1
        tasks = {name: (caches[name], warm_run, (name, scale, with_jit, budget)) for name in names}
        return in_processes(tasks, jobs)

    if "cold" in parts:
        figures["cold"] = measure_cold(names, scale, jobs, caches)
        table("First run with empty caches: ms", figures["cold"], describe_cold)
    if "warm" in parts or "jit" in parts:
        figures["warm"] = warm(scale, "jit" in parts and bool(importlib.util.find_spec("jax")))
        report_warm(figures["warm"], args.profile)
    if "growth" in parts:
        small = warm(scale / 4, budget=0.1)
        large = warm(scale * 10 / 4, budget=0.1, jobs=min(jobs, 4))  # they share one card's memory
        figures["growth"] = {name: {"small": small[name], "large": large[name]} for name in names}
        table("Growth at ten times the work", figures["growth"], describe_growth)
    if "small" in parts:
        figures["small"] = small_arrays.measure(peer())
        table(f"{small_arrays.SIZE} elements: microseconds", figures["small"], describe_small)
    return figures


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(SETS))
    parser.add_argument("--parts", default="warm")
    parser.add_argument("--scale", type=float, help="default: 8 on a GPU, 1 on a CPU")
    parser.add_argument("--jobs", type=int, help="processes that prepare or start side by side")
    parser.add_argument("--json", type=Path, help="save the figures, which chart.py can draw")
    parser.add_argument("--profile", action="store_true", help="show each program's kernels")
    args = parser.parse_args()
    parts = PARTS if args.parts == "all" else args.parts.split(",")
    names = [name for word in args.names for name in SETS.get(word, [word])]
    for unknown in set(parts).difference(PARTS) | set(names).difference(*SETS.values()):
        parser.error(f"there is no part or program {unknown!r}")
    os.environ |= {"SCIPY_ARRAY_API": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    if device().kind == "gpu":  # or the processes' idle threads would crowd each other out
        os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(names, parts, args, Path(folder))
    if args.json:
        args.json.write_text(json.dumps(figures, indent=1))
    return int(bool(failure(figures)))


if __name__ == "__main__":
    raise SystemExit(main())
