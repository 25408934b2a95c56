"""Run mixed operations on changing shapes, and show that host and device memory stay flat.

python benchmarks/soak.py [OPERATIONS]
"""

import gc
import resource
import sys
import time

import numpy as np

import clarray as xp

# Each takes two arrays of one shape, and returns an array with two axes.
OPERATIONS = [
    lambda x, y: x * 0.5 + y,
    lambda x, y: xp.tanh(x - y),
    lambda x, y: xp.where(x > y, x, 0.25),
    lambda x, y: x - x.mean(0),
    lambda x, y: x / (1 + abs(y).max()),
    lambda x, y: (x @ y.T) / x.shape[1],
    lambda x, y: xp.cumsum(x, 1) / x.shape[1],
    lambda x, y: xp.sort(x),
    lambda x, y: xp.concatenate([x[::2], y[1::2]]),
    lambda x, y: x[xp.argmax(y, 0)],
    lambda x, y: x.astype(xp.float16).astype(xp.float32).T,
    lambda x, y: xp.add(x[1:], y[:-1], out=x[1:]),
    lambda x, y: x + float(y[y > 0].sum() > 0),
]


def churn(count, rng, kept, longest=200):
    """Run about `count` operations, leaving some of their results, pending or not, in `kept`."""
    for _ in range(count // 4):
        shape = rng.integers(20, longest, 2)
        x, y = (xp.asarray(rng.random(shape, np.float32) - 0.5) for _ in range(2))
        for number in rng.integers(len(OPERATIONS), size=4):
            kept[rng.integers(len(kept))] = OPERATIONS[number](x, y)


def measure(kept):
    """Return MB of the process at its peak, of the pool and of its live part; and two counts."""
    assert all(xp.isfinite(x).all() for x in kept if x is not None)
    gc.collect()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    context = xp.empty(0).device.context
    peak /= 1e6 if sys.platform == "darwin" else 1e3
    held, live = context.pool.managed_bytes / 1e6, context.pool.active_bytes / 1e6
    return peak, held, live, len(gc.get_objects()), len(context.programs)


def main():
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    rng, kept, rows, start = np.random.default_rng(0), [None] * 16, [], time.perf_counter()
    print(xp.empty(0).device)
    print("operations  seconds  peak MB  pool MB  live MB   objects  programs")
    for tenth in range(1, 11):
        churn(total // 10, rng, kept)
        rows.append(measure(kept))
        figures = "{:9.1f}{:9.1f}{:9.1f}{:10,}{:10,}".format(*rows[-1])
        print(f"{tenth * total // 10:10,}{time.perf_counter() - start:9.1f}{figures}", flush=True)
    is_flat = all(rows[-1][i] <= 1.1 * rows[4][i] for i in (0, 1, 3))
    print("flat" if is_flat else "GROWING", "over the second half")
    return 0 if is_flat else 1


if __name__ == "__main__":
    sys.exit(main())
