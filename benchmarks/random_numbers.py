"""Time random draws beside NumPy or CuPy: milliseconds, and the peer's time over ours.

python benchmarks/random_numbers.py [SIZE,...] [WORD]

CuPy is timed through its Generator and through its older functions, and the faster one counts.
"""

import contextlib
import sys
from functools import partial

import numpy as np

import clarray
from clarray._bench.timing import peers, seconds, to_numpy, waiter

# A call of a generator, the same through CuPy's older functions, and the mean and variance of the
# result.
CASES = [
    ("standard_normal(n, 'f')", "standard_normal(n, 'f')", 0, 1),
    ("standard_normal(n)", "standard_normal(n)", 0, 1),
    ("normal(1, 2, n)", "normal(1, 2, n)", 1, 4),
    ("standard_normal((side, side)).T.copy()", "randn(side, side).T.copy()", 0, 1),
    ("random(n, 'f')", "random(n, 'f')", 1 / 2, 1 / 12),
    ("random(n)", "random(n)", 1 / 2, 1 / 12),
    ("standard_exponential(n, 'f')", "standard_exponential(n, 'f')", 1, 1),
    ("standard_exponential(n)", "standard_exponential(n)", 1, 1),
    ("integers(7, size=n)", "randint(7, size=n)", 3, 4),
    ("integers(7, size=n, dtype='int8')", "randint(7, size=n, dtype='int8')", 3, 4),
    ("permutation(m) / m", "permutation(m) / m", 1 / 2, 1 / 12),
    ("choice(n, m, False) / n", "choice(n, m, False) / n", 1 / 2, 1 / 12),
    ("choice(10, m, p=p)", "choice(10, m, p=p)", 4.5, 8.25),
]


def timed(source, code, library, n):
    names = {
        "source": source,
        "n": n,
        "m": n // 10,
        "side": int(n**0.5),
        "p": library.full(10, 0.1),
    }
    return seconds(
        partial(eval, compile(f"source.{code}", code, "eval"), names), waiter(library), 0.03
    )


def check(result, mean, variance):
    sample = to_numpy(result.ravel()[: 10**5]).astype(float)
    tolerance = 12 / np.sqrt(sample.size)
    assert abs(sample.mean() - mean) < tolerance * np.sqrt(variance)
    assert abs(sample.var() / variance - 1) < tolerance


def main(sizes="", word=""):
    device = clarray.empty(0).device
    peer = peers(device)[-1]
    sizes = [int(float(n)) for n in (sizes or ("1e4,1e7" if peer is np else "1e4,1e8")).split(",")]
    print(f"{device}, beside {peer.__name__}; m is n / 10")
    print(f"{'':48}" + "".join(f"{f'n = {n:.0e}':>20}" for n in sizes))
    for code, older, *moments in (case for case in CASES if word in case[0]):
        cells = []
        for n in sizes:
            ours, result = timed(clarray.random.default_rng(0), code, clarray, n)
            check(result, *moments)
            theirs = [] if peer is np else [timed(peer.random, older, peer, n)[0]]
            with contextlib.suppress(AttributeError):  # CuPy's Generator lacks some methods
                theirs.append(timed(peer.random.default_rng(0), code, peer, n)[0])
            cells.append(f"{ours * 1e3:.3f} {min(theirs) / ours:6.2f}x")
        print(f"{code:48}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
