"""Time sorts, scans, selections, copies and reductions in clarray and in the fastest peer.

python benchmarks/primitives.py [--profile] [--dtype DTYPE] [--bits BITS] [--more] [WORD ...]

Only the cases whose names hold one of the words are run. Every result is checked.
"""

import argparse
import statistics
from types import SimpleNamespace

import numpy as np

import clarray
from clarray._bench.timing import peers, seconds, to_numpy, waiter

TARGET_MEAN = 1
TARGET_WORST = {"cpu": 0.4, "gpu": 0.5}

# Each takes the library, and the inputs that `make_inputs` describes.
ON_VECTORS = {
    "sort": lambda xp, d: xp.sort(d.x),
    "argsort": lambda xp, d: xp.argsort(d.x),
    "cumsum": lambda xp, d: xp.cumsum(d.x, -1),
    "mask": lambda xp, d: d.x[d.mask],
    "gather": lambda xp, d: d.x[d.rows],
    "sum": lambda xp, d: d.x.sum(-1),
}
ON_MATRICES = ON_VECTORS | {
    "sort axis 0": lambda xp, d: xp.sort(d.x, axis=0),
    "cumsum axis 0": lambda xp, d: xp.cumsum(d.x, 0),
    "mask rows": lambda xp, d: d.x[d.row_mask],
    "gather columns": lambda xp, d: d.x[:, d.columns],
    "transposed copy": lambda xp, d: d.x.T.copy(),
    "sum axis 0": lambda xp, d: d.x.sum(0),
    "max": lambda xp, d: d.x.max(-1),
    "max axis 0": lambda xp, d: d.x.max(0),
}


def scatter(xp, d):
    d.out[d.rows] = d.out.dtype.type(1)
    d.out[d.order] = d.x
    return d.out


def add_at(xp, d):
    total = xp.zeros(1000, d.x.dtype)
    xp.add.at(total, d.labels, d.x)
    return total


# These have no target.
MORE = {
    "scatter": scatter,
    "add.at": add_at,
    "nonzero": lambda xp, d: xp.nonzero(d.mask)[0],
    "searchsorted": lambda xp, d: xp.searchsorted(d.edges, d.x),
    "unique": lambda xp, d: xp.unique(d.rows),
    "isin": lambda xp, d: xp.isin(d.rows, d.order[:1000]),
    "bincount": lambda xp, d: xp.bincount(d.labels),
    "bincount weights": lambda xp, d: xp.bincount(d.labels, d.x),
    "histogram": lambda xp, d: xp.histogram(d.x, 100)[0],
    "partition": lambda xp, d: xp.partition(d.x, 100)[100],
}


def make_inputs(shape, dtype, more):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape) * (1 if np.dtype(dtype).kind == "f" else 1e6)
    inputs = {
        "x": x.astype(dtype),
        "mask": rng.random(shape) < 0.5,
        "row_mask": rng.random(shape[0]) < 0.5,
        "rows": rng.integers(0, shape[0], shape[0]),
        "columns": rng.integers(0, shape[-1], shape[-1]),
    }
    if more:
        inputs["out"], inputs["edges"] = inputs["x"].copy(), np.sort(inputs["x"][:10_000])
        inputs["labels"], inputs["order"] = inputs["rows"] % 1000, rng.permutation(shape[0])
    return inputs


def is_right(name, call, inputs, ours, theirs):
    x = inputs["x"]
    if name == "argsort":  # peers may order ties differently
        return np.array_equal(np.take_along_axis(x, ours, -1), np.take_along_axis(x, theirs, -1))
    if name == "histogram":  # or round the edges differently
        return np.array_equal(ours, np.histogram(x, 100)[0])
    if x.dtype.kind == "f" and any(word in name for word in ("sum", "add", "weights")):
        exact = call(np, SimpleNamespace(**inputs | {"x": x.astype(float)}))
        return np.abs(ours - exact).max() <= 1000 * np.finfo(x.dtype).eps * np.abs(exact).max()
    return np.array_equal(ours, theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", default=[""])
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--bits", type=int, default=24, help="arrays have 2**BITS elements")
    parser.add_argument("--more", action="store_true", help="run the cases that have no target")
    parser.add_argument("--profile", action="store_true", help="show each case's kernels")
    args = parser.parse_args()
    device, n, side = clarray.empty(0).device, 1 << args.bits, 1 << args.bits // 2
    peer, ratios, wrong = peers(device)[-1], [], False
    budget = 0.1 if peer is np else 0.02
    print(f"{device}, beside {peer.__name__}; {args.dtype}")
    suites = [((n,), ON_VECTORS)] + [((n // k, k), ON_MATRICES) for k in (n // 16, side, 16)]
    for shape, cases in [((n,), MORE)] if args.more else suites:
        inputs = make_inputs(shape, args.dtype, args.more)
        placed = {
            xp: SimpleNamespace(**{name: xp.array(value) for name, value in inputs.items()})
            for xp in (peer, clarray)
        }
        for name, call in cases.items():
            if not any(word in name for word in args.words):
                continue
            (their_time, theirs), (our_time, ours) = (
                seconds(lambda: call(xp, data), waiter(xp), budget)  # noqa: B023
                for xp, data in placed.items()
            )
            right = is_right(name, call, inputs, to_numpy(ours), to_numpy(theirs))
            wrong |= not right
            ratios.append(their_time / our_time)
            print(
                f"{name:17}{shape!s:15}{our_time * 1e3:9.3f} ms against{their_time * 1e3:9.3f}"
                f"{ratios[-1]:8.2f}x" + ("" if right else "  WRONG"),
                flush=True,
            )
            if args.profile:
                with clarray.profile() as profile:
                    clarray.synchronize(call(clarray, placed[clarray]))
                print(*str(profile).splitlines()[1:7], sep="\n")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    if not args.more:
        print(f"target: {TARGET_MEAN}x, and none under {TARGET_WORST.get(device.kind)}x")
    return int(wrong)


if __name__ == "__main__":
    raise SystemExit(main())
