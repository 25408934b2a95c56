"""Time `a @ b` on random shapes, in all four transpositions, beside the fastest peer and CLBlast.

python benchmarks/matmul_shapes.py [--dtypes float16 float32] [--count 40] [--seed N]
python benchmarks/matmul_shapes.py --squares 4096 8192

Each time runs from the call to the finished result, and each of clarray's results is checked.
"""

import argparse
import math
import operator
import statistics
import time
from functools import partial

import numpy as np

import clarray
from clarray._bench import clblast
from clarray._bench.timing import peers, seconds, to_numpy, waiter

ORDERS = ("nn", "nt", "tn", "tt")  # whether each operand is stored as it is, or transposed
# The geometric mean over the peer that is aimed at.
TARGETS = {"gpu": {"float16": 0.8, "float32": 1.2}, "cpu": {"float32": 0.9, "float64": 0.9}}


def families(rng, scale):
    """Return functions that draw (batch, m, n, k). `scale` is 1 for a large GPU."""

    def size(low, high, multiple=1):
        drawn = math.exp(rng.uniform(math.log(low), math.log(high)))
        return max(1, round(drawn / multiple)) * multiple

    def side(multiple):
        return size(700 * scale, 5000 * scale, multiple)

    def skinny():
        thin, wide = size(4, 96), size(2000 * scale, 8000 * scale, 8)
        return (1, thin, wide, side(8)) if rng.random() < 0.5 else (1, wide, thin, side(8))

    def long_k():
        m, n = size(8, 256, 4), size(8, 256, 4)
        return 1, m, n, size(4e6 * scale, 3e7 * scale, 8 * max(m, n)) // max(m, n)

    def small_batched():
        n = size(3, 64)
        return size(2e6 * scale**2, 2e7 * scale**2) // n**2, n, n, n

    def attention():
        length, head = size(128, 2048 * scale, 64), int(rng.choice([32, 64, 128]))
        batch = max(2, size(1e7 * scale**2, 6e7 * scale**2) // length**2)
        return (
            (batch, length, length, head) if rng.random() < 0.5 else (batch, length, head, length)
        )

    def matrix_vector():
        long, k = (size(4000 * scale, 8000 * scale) for _ in range(2))
        return (1, 1, long, k) if rng.random() < 0.5 else (1, long, 1, k)

    return {
        "aligned": lambda: (1, side(64), side(64), side(64)),
        "ragged": lambda: (1, side(8), side(8), side(8)),
        "unaligned": lambda: (1, side(1), side(1), side(1)),
        "tall": lambda: (1, size(2e4 * scale, 1e5 * scale), size(32, 512, 8), size(32, 512, 8)),
        "skinny": skinny,
        "long k": long_k,
        "small batched": small_batched,
        "attention": attention,
        "matrix-vector": matrix_vector,
    }


def operand(pool, batch, rows, columns, order):
    """Return the start of a flat array as a stack of matrices."""
    stored = (rows, columns) if order == "n" else (columns, rows)
    x = pool[: batch * rows * columns].reshape((batch, *stored)[batch == 1 :])
    return x if order == "n" else x.swapaxes(-1, -2)


def is_right(result, a, b):
    """Compare a grid of results that includes the corners with a float64 product."""
    result, a, b = (x.reshape(-1, *x.shape[-2:]) for x in (to_numpy(result), a, b))
    batch, rows, columns = (np.linspace(0, n - 1, min(n, 5)).astype(int) for n in result.shape)
    wide = complex if a.dtype.kind == "c" else float
    left = a[batch[:, None], rows].astype(wide)
    right = b.mT[batch[:, None], columns].astype(wide).mT
    rounding = 2.0**-8 if a.dtype.name == "bfloat16" else float(np.finfo(a.dtype).eps)
    summing = min(rounding, 2.0**-23) * 2 * math.sqrt(a.shape[-1])
    allowed = rounding * (abs(left @ right) + 1e-4) + summing * (abs(left) @ abs(right))
    return (abs(result[np.ix_(batch, rows, columns)].astype(wide) - left @ right) <= allowed).all()


def random_pool(rng, length, dtype):
    """Return random numbers, which repeat after about a million."""
    numbers = rng.standard_normal(1_000_003)
    if dtype.kind == "c":
        numbers = numbers + 1j * rng.standard_normal(numbers.size)
    return np.resize(numbers.astype(dtype), length)


def time_cases(cases, dtype, peer, args):
    """Print a line for each case. Return the ratios to each peer, and whether all were right."""
    rng = np.random.default_rng(0)
    length = max(batch * max(m, n) * k for _, (batch, m, n, k), _ in cases)
    host = [random_pool(rng, length, dtype) for _ in range(2)]
    # Neither peer multiplies bfloat16, nor has NumPy a BLAS for float16.
    stand_in = dtype if dtype.itemsize > 2 else np.float32 if peer is np else np.float16
    pools = {
        np: host,
        clarray: [clarray.asarray(x) for x in host],
        "peer": [peer.asarray(x.astype(stand_in, copy=False)) for x in host],
    }
    timed = partial(seconds, budget=args.seconds)
    ratios, all_right = {peer.__name__: [], "clblast": []}, True

    def pair(key, shape, order):
        (a, b), (batch, m, n, k) = pools[key], shape
        return operand(a, batch, m, k, order[0]), operand(b, batch, k, n, order[1])

    def one_pass(key, xp):
        time.sleep(0.3)  # OpenBLAS's threads spin after a call, and a busy card lowers its clock
        calls = (partial(operator.matmul, *pair(key, *case[1:])) for case in cases)
        return [timed(call, waiter(xp))[0] for call in calls]

    rounds = [(one_pass("peer", peer), one_pass(clarray, clarray)) for _ in range(args.rounds)]
    for (family, shape, order), peer_time, ours in zip(cases, *np.min(rounds, axis=0)):
        batch, m, n, k = shape
        pairs = {key: pair(key, shape, order) for key in (np, clarray)}
        theirs = {peer.__name__: peer_time}
        right = is_right(operator.matmul(*pairs[clarray]), *pairs[np])
        all_right &= right
        if not args.no_clblast:
            try:
                call = partial(clblast.matmul, *pairs[clarray])
                theirs["clblast"] = timed(call, waiter(clarray))[0]
            except clblast.Refused:
                pass
        flops = (8 if dtype.kind == "c" else 2) * batch * m * n * k
        traffic = batch * (m * k + k * n + m * n) * dtype.itemsize
        shape = f"{batch} x {m} x {n} x {k}"
        line = f"{dtype.name:11}{family:14}{shape:26}{order}{ours * 1e6:9.0f} us"
        line += f"{flops / ours / 1e9:10,.0f} GFLOP/s{traffic / ours / 1e9:7,.0f} GB/s"
        for name, elapsed in theirs.items():
            ratios[name].append(elapsed / ours)
            line += f"{elapsed / ours:7.2f}x {name}"
        print(line + ("" if right else "  WRONG"), flush=True)
    return ratios, all_right


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dtypes", nargs="+", metavar="DTYPE")
    parser.add_argument("--count", type=int, default=45, help="shapes to draw")
    parser.add_argument("--seed", type=int, help="for the shapes; a new one by default")
    parser.add_argument("--squares", nargs="+", type=int, metavar="N", help="time these instead")
    parser.add_argument("--seconds", type=float, default=0.02, help="to spend on each timing")
    parser.add_argument("--rounds", type=int, default=3, help="of timings; the best counts")
    parser.add_argument("--no-clblast", action="store_true")
    args = parser.parse_args()
    device = clarray.empty(0).device
    peer, targets = peers(device)[-1], TARGETS.get(device.kind, TARGETS["cpu"])
    seed = int(np.random.default_rng().integers(10**6)) if args.seed is None else args.seed
    print(f"{device}, beside {peer.__name__}; seed {seed}; shapes are batch x m x n x k")
    if args.squares:
        cases = [("square", (1, n, n, n), "nn") for n in args.squares]
    else:
        drawers = list(families(np.random.default_rng(seed), 0.25 if peer is np else 1).items())
        drawn = [(name, draw()) for name, draw in (drawers * args.count)[: args.count]]
        cases = [(name, shape, order) for name, shape in drawn for order in ORDERS]

    wrong = False
    for name in args.dtypes or targets:
        if name == "bfloat16":
            import ml_dtypes  # noqa: F401 (it registers the dtype)
        ratios, right = time_cases(cases, np.dtype(name), peer, args)
        wrong |= not right
        for other, values in ratios.items():
            if values and not args.squares:
                target = targets.get(name) if other == peer.__name__ else None
                print(
                    f"{name} over {other}: geometric mean {statistics.geometric_mean(values):.2f}x,"
                    f" worst {min(values):.2f}x" + (f"; target {target}x" if target else "")
                )
    return int(wrong)


if __name__ == "__main__":
    raise SystemExit(main())
