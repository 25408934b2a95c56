"""Time every public function in clarray and in the fastest peer, and print the worst ratios first.

Each case of sweep_cases.py is run at each size, in a seeded sample of the dtypes, layouts and
interfaces that it can take. Results are checked against the peer's. A WORD selects a group of
cases, or those whose text holds it.
"""

import argparse
import itertools
import json
import os
import random
import re
import statistics
import time
from pathlib import Path

import numpy as np
from sweep_cases import GROUPS
from sweep_operands import DTYPES, LAYOUTS
from sweep_trials import Trial, is_defined, run
from workers import in_processes

import clarray
from clarray._bench.timing import peers

TARGETS = {"cupy": 0.5, "numpy": 0.4}  # for every case of at least LARGE elements
LARGE = 10**7
INTERFACES = ("clarray", "np")
COMPUTED, FAILED, NOT_REACHED = "Computed", "Failed", "Not reached in time"


def trials_of(case, args):
    kinds = "fc" if re.match(r"xp\.(blas|linalg|fft|special)|rng", case.code) else "biufc"
    dtypes = [d for d in args.dtypes if np.dtype(d).kind in kinds and is_defined(case, d)]
    if re.search(r"(matmul|gemm|syrk|matrix_power|multi_dot)\(\[?s\b", case.code):
        dtypes = [d for d in dtypes if np.dtype(d).char in "fdFD"]  # others take NumPy minutes
    # NumPy passes a call on only if it is given an array.
    takes_array = re.match(
        r"xp\.(?!blas|special|as|array\(|lib|from)[\w.]+\(\[*[xvskq]\b(?!\.)", case.code
    )
    interfaces = args.through if takes_array else ["clarray"]
    settings = list(itertools.product(dtypes, args.layouts, interfaces))
    random.Random(f"{args.seed} {case.code}").shuffle(settings)
    chosen = settings[: args.sample or None]
    return [Trial(int(n), *setting, case) for n in args.sizes for setting in chosen]


def chosen_trials(args, good_enough):
    words = [word for word in args.words if word not in GROUPS]
    cases, everything = {}, not args.words and not args.again
    for group, members in GROUPS.items():
        for case in members:
            cases[case.code] = case
            if everything or group in args.words or any(word in case.code for word in words):
                yield from trials_of(case, args)
    for row in json.loads(args.again.read_text()) if args.again else ():
        title = section(row)
        if title in (FAILED, NOT_REACHED) or (title == COMPUTED and ratio(row) < good_enough):
            yield Trial(*(row[field] for field in Trial._fields[:-1]), cases[row["code"]])


def ratio(row):
    return row["peer"] / row["clarray"]


def section(row):
    if "error" in row or not row.get("right", True):
        return FAILED
    if "clarray" not in row:
        return NOT_REACHED
    if row["fallbacks"]:
        return "Declared fallbacks"
    if "peer" not in row:
        return "Not in the peer"
    return COMPUTED if row["launches"] else "Views, and others that launch nothing"


def describe(row):
    line = f"{row['n']:7.0e} {row['dtype']:10}{row['layout']:11}{row['through']:8}{row['code']}"
    if "error" in row:
        return f"{line}  {row['error']}"
    versus = f"{ratio(row):7.2f}x{row['peer'] * 1e3:9.3f}" if "peer" in row else " " * 17
    wrong = "" if row.get("right", True) else "  WRONG"
    return f"{versus}{row['clarray'] * 1e3:9.3f}{row['launches']:4} {line}{wrong}"


def report(rows, target, args):
    print("  ratio  peer ms  ours ms launches")
    for title, members in itertools.groupby(sorted(rows, key=section), section):
        members = sorted(members, key=lambda row: ratio(row) if "peer" in row else 0)
        print(f"\n{title}: {len(members)}")
        most = {COMPUTED: args.show, FAILED: None, NOT_REACHED: 0}
        for row in members[: most.get(title, args.show // 4)]:
            print(describe(row), *(row.get("profile", ()) if args.profile else ()), sep="\n")
    print()
    for n in sorted({row["n"] for row in rows}):
        if ratios := [ratio(row) for row in rows if row["n"] == n and section(row) == COMPUTED]:
            misses = f", {sum(r < target for r in ratios)} under the target of {target}x"
            print(
                f"{n:.0e}: {len(ratios)} computed, geometric mean "
                f"{statistics.geometric_mean(ratios):.2f}x{misses if n >= LARGE else ''}"
            )


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Groups: {', '.join(GROUPS)}")
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--sizes", nargs="+", type=float, default=[10, 1e3, 1e5, 1e7, 1e8])
    parser.add_argument("--dtypes", nargs="+", default=DTYPES)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--sample", type=int, default=1, help="settings for a case; 0 is all")
    parser.add_argument("--most", type=int, default=10**9, help="trials in all, also sampled")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--again", type=Path, help="add a saved run's worst, and those it missed")
    parser.add_argument("--seconds", type=float, default=1e9, help="about how long to go on")
    parser.add_argument("--jobs", type=int, help="processes that compile side by side")
    parser.add_argument("--show", type=int, default=60, help="how many of the worst to print")
    parser.add_argument("--profile", action="store_true", help="show each case's kernels")
    parser.add_argument("--json", type=Path, help="save every row")
    return parser.parse_args()


def main():
    began, args, device = time.time(), parse_arguments(), clarray.empty(0).device
    peer = peers(device)[-1]
    target = TARGETS[peer.__name__]
    trials = sorted(set(chosen_trials(args, 1.5 * target)))
    trials = random.Random(args.seed).sample(trials, min(args.most, len(trials)))
    # Neighbours share their operands and many of their kernels.
    trials.sort()
    print(f"{device}, beside {peer.__name__}: {len(trials)} trials", flush=True)
    fitting = max(int(device.memory // (400 * max(args.sizes))), 1)
    jobs = args.jobs or (1 if peer is np else min(os.cpu_count(), fitting))
    if device.kind == "gpu":  # or the processes' idle threads would crowd each other out
        os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # One process gains nothing by compiling first.
    compiling = 0.65 * args.seconds if jobs > 1 else 0
    limits = began + compiling, (args.seconds - compiling) / jobs
    bounds = [len(trials) * job // jobs for job in range(jobs + 1)]
    shares = [trials[start:end] for start, end in itertools.pairwise(bounds)]
    tasks = {job: ({}, run, (share, target, *limits)) for job, share in enumerate(shares)}
    rows = []
    for share, result in zip(shares, in_processes(tasks, jobs).values()):
        for trial, figures in zip(share, result.get("figures") or itertools.repeat(result)):
            rows.append(dict(zip(Trial._fields[:-1], trial), code=trial.case.code) | figures)
    if args.json:
        args.json.write_text(json.dumps(rows))
    report(rows, target, args)
    return int(any(section(row) == FAILED for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
