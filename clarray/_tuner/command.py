"""The options of `clarray tune`, and what it prints."""

import argparse
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from .._runtime.device import Device
from .._runtime.discovery import default_device
from .._runtime.resources import folder
from .._runtime.tuning import tables_in, user_folder
from .jobs import MAKERS, jobs
from .records import Records
from .search import Climb, Search

_DTYPES = ("float32", "float16", "float64", "complex64", "complex128")
_SHAPES = {
    "gemm": ("MxNxK", "products of M x K and K x N matrices"),
    "gemv": ("MxN", "an M x N matrix times a vector, on either side"),
    "elementwise": ("MxN", "axpy and other elementwise work"),
    "reduction": ("MxN", "dot products, and sums along each axis"),
    "transpose": ("MxN", "transposed copies"),
    "trsm": ("MxN", "triangular solves with M unknowns and N right-hand sides"),
}


def _shape(form: str) -> Callable[[str], tuple[int, ...]]:
    def shape(text: str) -> tuple[int, ...]:
        sizes = tuple(int(n) if n.isdecimal() else 0 for n in text.lower().split("x"))
        if len(sizes) != len(form.split("x")) or 0 in sizes:
            raise argparse.ArgumentTypeError(f"{text!r} is not {form}, in positive whole numbers")
        return sizes

    return shape


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--budget", type=seconds, default=300, metavar="SECONDS", help="stop after this (300)")
    add("--dtypes", nargs="+", choices=_DTYPES, default=_DTYPES, metavar="DTYPE", help="all five")
    add("--restart", action="store_true", help="try again the candidates of earlier runs")
    add("--ignore-shipped", action="store_true", help="start without clarray's own results")
    add("--export", type=Path, metavar="FILE", help="write your results to a file; tune nothing")
    add("--deadline", type=seconds, default=40, metavar="SECONDS", help="for one call (40)")
    add("--compilers", type=int, choices=range(65), metavar="N", help="processes to compile ahead")
    kinds = parser.add_argument_group("what to tune (by default, all), and on which shapes")
    for name, (form, text) in _SHAPES.items():
        kinds.add_argument(f"--{name}", type=_shape(form), nargs="*", metavar=form, help=text)


def _spare_processes(device: Device) -> int:
    """Return how many compilers would not disturb the timings, or crowd the device's memory."""
    if device.kind == "cpu":
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(0, min(cores - 2, device.memory >> 32, 16))


def _row(climb: Climb) -> str:
    case, notes = climb.cases[-1], [climb.failure] if climb.failure else []
    notes += [f"{name}={n}" for name, n in climb.best.items() if n != climb.start[name]]
    if not climb.is_finished:
        notes.append("(unfinished)")
    elif not climb.before and not climb.failure:
        notes.append("(finished earlier)")
    figures = f"{'-':>19}{'-':>19}{'':8}"
    if climb.before:
        before, after = case.rate(climb.before), case.rate(climb.after)
        figures = f"{before:>19}{after:>19}{climb.before / climb.after:7.2f}x"
    return f"{climb.job!s:30}{'x'.join(map(str, case.sizes)):>16}{figures}  {' '.join(notes)}"


def _print_table(climbs: list[Climb]) -> None:
    print(f"{'':30}{'sizes':>16}{'before':>19}{'after':>19}")
    for climb in climbs:
        print(_row(climb).rstrip())
    verdicts = Counter(x for climb in climbs for x in climb.rejections())
    print(f"{sum(len(climb.tried) - 1 for climb in climbs)} candidates have been tried.")
    for verdict, count in verdicts.most_common():
        print(f"  {count} rejected: {verdict}")
    if not all(climb.is_finished for climb in climbs):
        print("Run the same command again to go on from here.")
    elif not any(climb.before or climb.failure for climb in climbs):
        print("Nothing is left to try. --restart measures the candidates again.")


def _tune(args: argparse.Namespace, device: Device, records: Records) -> int:
    wanted = {name: shapes for name in MAKERS if (shapes := getattr(args, name)) is not None}
    chosen = jobs(device, wanted or dict.fromkeys(MAKERS, ()), list(dict.fromkeys(args.dtypes)))
    if not chosen:
        raise ValueError(f"{device} has no such kernels to tune for {', '.join(args.dtypes)}")
    for case in (case for job in chosen for case in job.cases):
        if 2 * case.nbytes > device.memory:
            raise MemoryError(f"{case.dtype} of sizes {case.sizes} is too large for {device}")
    if args.restart:
        records.restart()
    folders = [user_folder()] if args.ignore_shipped else [folder("tuning"), user_folder()]
    tables = [table for directory in folders for table in tables_in(directory, device)]
    search = Search(device, chosen, tables, records, args.deadline)
    compilers = _spare_processes(device) if args.compilers is None else args.compilers
    print(f"Tuning {device} for up to {args.budget:g} s. Ctrl-C loses nothing.", flush=True)

    start, status = time.monotonic(), 0
    form = "{bar:24} {n:.0f} of {total:.0f} s  {desc}"
    with tqdm(total=math.ceil(args.budget), bar_format=form, leave=False, disable=None) as bar:

        def report(doing: str) -> None:
            bar.n = min(time.monotonic() - start, args.budget)
            bar.set_description_str(doing)

        try:
            search.run(args.budget, compilers, report)
        except KeyboardInterrupt:
            status = 130
    _print_table(search.climbs)
    if records.path.exists():
        print(f"Results are in {records.path}. Programs that start from now on use them.")
    return status or int(any(climb.failure for climb in search.climbs))


def run(args: argparse.Namespace) -> int:
    """Return 1 if a kernel that is in use failed its check, and 130 after Ctrl-C."""
    device = default_device()
    if device.is_host:
        raise ValueError("the host device has no kernels to tune")
    try:
        if args.export:
            Records(device).export(args.export)
            return 0
        return _tune(args, device, Records(device))
    except OSError as error:
        raise ValueError(f"tune cannot go on: {error}") from None
