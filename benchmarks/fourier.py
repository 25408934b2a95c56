"""Time Fourier transforms in clarray and in the fastest peer.

python benchmarks/fourier.py [--bits BITS] [--more] [--profile] [WORD ...]

Only the cases whose names hold one of the words are run. Every result is checked.
"""

import argparse
import math
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import clarray
from clarray._bench.timing import peers, seconds, to_numpy, waiter

TARGET = {"cpu": 1.5, "gpu": 0.6}

# The lengths of the transformed axes. A leading axis makes up the size of the array.
LENGTHS = {
    "fft": [(64,), (1024,), (4096,), (2**20,), (1000,), (6000,), (1009,), (65537,)],
    "rfft": [(256,), (4096,), (1000,), (100_000,), (127,)],
    "irfft": [(1024,), (48_000,)],
    "fft2": [(256, 256), (2048, 2048), (1080, 1920)],
    "rfft2": [(1024, 1024), (600, 600)],
    "irfft2": [(512, 512)],
}
# These have no target.
MORE = {
    "fft": [(8,), (16,), (243,), (1001,), (1517,), (8192,), (16384,), (2**22,), (1_000_003,)],
    "rfft": [(32,), (375,), (2**22,)],
    "irfft": [(375,), (1009,)],
    "fft2": [(32, 32), (509, 509), (4096, 1024)],
    "fftn": [(128, 128, 128)],
    "rfftn": [(100, 100, 100)],
}


def cases(args):
    for name, shapes in (MORE if args.more else LENGTHS).items():
        for lengths in shapes:
            for precision in "float32", "float64":
                label = f"{name} {'x'.join(map(str, lengths))} {precision}"
                if any(word in label for word in args.words):
                    batch = max((1 << args.bits) // math.prod(lengths), 1)
                    yield label, name, (batch, *lengths), precision


def prepare(xp, noise, name, shape, precision):
    """Return a call that transforms random numbers, which are taken from `noise`."""
    lengths = shape[1:]
    if name.startswith("irfft"):
        shape = (*shape[:-1], shape[-1] // 2 + 1)
    real = name.startswith("rfft")
    x = noise[: math.prod(shape) * (2 - real)].astype(precision)
    x = (x if real else x.view(np.result_type(precision, 1j))).reshape(shape)
    if name.startswith("irfft"):  # cuFFT is undefined for what no real signal could give
        x = xp.fft.rfftn(x.real, lengths, range(1, len(shape)))
    x = x.copy()  # CuPy would copy a view in every call
    transform = getattr(xp.fft, name)
    if len(lengths) == 1:
        return lambda: transform(x, lengths[0])
    return lambda: transform(x, lengths, tuple(range(1, len(shape))))


def noise_for(bits):
    return np.random.default_rng(0).standard_normal(2 << max(bits, 22), "float32")


def compile_kernels(bits, share):
    noise = clarray.zeros(2 << max(bits, 22), dtype="float32")
    for _, *case in share:
        clarray.synchronize(prepare(clarray, noise, *case)())


def sample(x):
    """Return some thousands of elements from all over a result."""
    return to_numpy(x.reshape(-1)[:: x.size // 20_000 | 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", default=[""])
    parser.add_argument("--bits", type=int, help="arrays have about 2**BITS elements")
    parser.add_argument("--more", action="store_true", help="run the cases that have no target")
    parser.add_argument("--profile", action="store_true", help="show each case's kernels")
    args = parser.parse_args()
    device = clarray.empty(0).device
    peer, on_gpu = peers(device)[-1], device.kind == "gpu"
    args.bits = args.bits or (24 if on_gpu else 22)
    print(f"{device}, beside {peer.__name__}; 2**{args.bits} elements", flush=True)
    chosen, ratios, wrong = list(cases(args)), [], False
    if on_gpu:  # each length has its own kernels there, and one process would compile them in turn
        with ProcessPoolExecutor(8, get_context("spawn")) as pool:
            list(pool.map(compile_kernels, [args.bits] * 8, [chosen[i::8] for i in range(8)]))
    noise = noise_for(args.bits)
    noises = {xp: xp.asarray(noise) for xp in (peer, clarray)}
    for label, *case in chosen:
        calls = {xp: prepare(xp, noise, *case) for xp, noise in noises.items()}
        (their_time, theirs), (our_time, ours) = (
            seconds(call, waiter(xp), 0.01 if on_gpu else 0.03) for xp, call in calls.items()
        )
        right = ours.dtype == theirs.dtype and ours.shape == theirs.shape
        ours, theirs = sample(ours), sample(theirs)
        error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) / np.finfo(ours.dtype).eps
        right = right and error < 30
        wrong |= not right
        ratios.append(their_time / our_time)
        print(
            f"{label:28}{our_time * 1e3:9.3f} ms against{their_time * 1e3:9.3f}{ratios[-1]:8.2f}x"
            + ("" if right else f"  WRONG by {error:.0f} eps"),
            flush=True,
        )
        if args.profile:
            with clarray.profile() as profile:
                clarray.synchronize(calls[clarray]())
            print(*str(profile).splitlines()[1:5], sep="\n")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    if not args.more:
        print(f"target: {TARGET.get(device.kind)}x")
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
