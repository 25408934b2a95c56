"""Time the programs of programs.py, unchanged, in clarray and in the fastest peer.

python benchmarks/whole_programs.py [--profile] [NAME ...]
"""

import argparse
import os
import statistics

import numpy as np
from array_api_compat import array_namespace
from programs import PROGRAMS

import clarray
from clarray._bench.timing import let_numpy_settle, peers, seconds, to_numpy, waiter

TARGETS = {"black_scholes": {"cpu": 3, "gpu": 2}, "transformer_f16": {"cpu": 3, "gpu": 2}}


def agree(ours, theirs, tolerance):
    pairs = zip(ours, theirs) if isinstance(ours, tuple) else [(ours, theirs)]
    wide = [[to_numpy(x).astype(float) for x in pair] for pair in pairs]
    return all(np.max(abs(got - want)) <= tolerance * np.max(abs(want)) for got, want in wide)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(PROGRAMS))
    parser.add_argument("--profile", action="store_true", help="show each program's kernels")
    args = parser.parse_args()
    os.environ["SCIPY_ARRAY_API"] = "1"
    device = clarray.empty(0).device
    peer, ratios, wrong = peers(device)[-1], [], False
    # CuPy's own namespace lacks parts of the Array API.
    namespace = np if peer is np else array_namespace(peer.empty(0))
    print(f"{device}, beside {peer.__name__}")
    for name in args.names:
        make, run, tolerance = PROGRAMS[name]
        scale = 1 if peer is np else 256 if name == "transformer_f16" else 8
        times, results = [], []
        for library, xp in ((peer, namespace), (clarray, clarray)):
            inputs = make(xp, scale)
            let_numpy_settle(device)
            elapsed, result = seconds(lambda: run(xp, *inputs), waiter(library))  # noqa: B023
            times.append(elapsed * 1e3)
            results.append(result)
        with clarray.profile() as profile:
            clarray.synchronize(run(clarray, *inputs))
        right = agree(results[1], results[0], tolerance)
        wrong |= not right
        ratios.append(times[0] / times[1])
        target = TARGETS.get(name, {}).get(device.kind)
        print(
            f"{name:20}{times[1]:9.2f} ms against{times[0]:9.2f}{ratios[-1]:8.2f}x"
            f"{profile.launches:6} launches{profile.fallbacks:3} fallbacks"
            + (f"  target {target}x" if target else "")
            + ("" if right else "  WRONG")
        )
        if args.profile:
            print(*str(profile).splitlines()[1:13], sep="\n")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x")
    return int(wrong)


if __name__ == "__main__":
    raise SystemExit(main())
