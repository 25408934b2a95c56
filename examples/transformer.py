"""A float16 transformer block, written once and run in NumPy and in clarray."""

import math
import time

import numpy as np

import clarray

BATCH, TOKENS, WIDTH, HEADS = 4, 128, 256, 8


def layer_norm(xp, x):
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-3)


def block(xp, x, w_qkv, w_out, w_up, w_down):
    qkv = xp.reshape(layer_norm(xp, x) @ w_qkv, (BATCH, TOKENS, 3, HEADS, -1))
    q, k, v = xp.permute_dims(qkv, (2, 0, 3, 1, 4))
    position = xp.arange(TOKENS)
    scores = q @ k.mT / math.sqrt(WIDTH / HEADS)
    scores = xp.where(position[:, None] >= position, scores, -math.inf)
    weights = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    mixed = (weights / xp.sum(weights, axis=-1, keepdims=True)) @ v
    x = x + xp.reshape(xp.permute_dims(mixed, (0, 2, 1, 3)), x.shape) @ w_out
    h = layer_norm(xp, x) @ w_up
    h = 0.5 * h * (1 + xp.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * h * h * h)))
    return x + h @ w_down


def timed(xp, inputs, runs):
    """Return the fastest of some runs, in milliseconds, and the result."""
    best = math.inf
    for _ in range(runs):
        start = time.perf_counter()
        result = block(xp, *inputs)
        if xp is clarray:
            clarray.synchronize(result)  # work is deferred until it is needed
        best = min(best, time.perf_counter() - start)
    return best * 1e3, np.asarray(result)


def main():
    rng = np.random.default_rng(0)
    shapes = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
    weights = [rng.standard_normal(shape) / math.sqrt(shape[0]) for shape in shapes]
    inputs = [a.astype(np.float16) for a in (rng.standard_normal((BATCH, TOKENS, WIDTH)), *weights)]
    exact = block(np, *(a.astype(np.float64) for a in inputs))
    on_device = [clarray.asarray(a) for a in inputs]

    print(f"device: {on_device[0].device}")
    for label, xp, arrays, runs in [
        ("clarray float16", clarray, on_device, 20),  # the first runs compile kernels
        ("NumPy float16", np, inputs, 1),
        ("NumPy float32", np, [a.astype(np.float32) for a in inputs], 3),
    ]:
        milliseconds, result = timed(xp, arrays, runs)
        error = abs(result - exact).max() / abs(exact).max()
        print(f"{label:16} {milliseconds:9.2f} ms, error {error:.1e} against float64")


if __name__ == "__main__":
    main()
