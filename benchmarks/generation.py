"""Tokens per second of examples/gpt2.py, unchanged, in clarray and in the fastest peer.

python benchmarks/generation.py [--random] [--tokens N] [--dtype NAME] [--profile]
"""

import argparse
import runpy
import time
from pathlib import Path

import numpy as np
from array_api_compat import array_namespace

import clarray
from clarray._bench.timing import let_numpy_settle, peers, to_numpy

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "gpt2.py"))
TARGETS = {"cpu": 1, "gpu": 1.5}
TOLERANCES = {"float32": 1e-4, "float16": 2e-2}  # relative to the largest logit
PROMPT = [464, 1266, 835, 284, 2193, 257, 3303, 318]
DISTILGPT2 = {
    "n_layer": 6,
    "n_head": 12,
    "n_embd": 768,
    "n_positions": 1024,
    "vocab_size": 50257,
    "layer_norm_epsilon": 1e-5,
}


def random_weights(config):
    """Return seeded weights under which the tokens vary."""
    rng, width = np.random.default_rng(0), config["n_embd"]

    def noise(scale, *shape):
        return (rng.random(shape, np.float32) - 0.5) * scale

    weights = {"wte.weight": noise(0.1, config["vocab_size"], width)}
    weights["wpe.weight"] = noise(2, config["n_positions"], width)
    layers = [f"h.{layer}." for layer in range(config["n_layer"])]
    for name in ["ln_f", *(layer + norm for layer in layers for norm in ("ln_1", "ln_2"))]:
        weights |= {f"{name}.weight": 1 + noise(0.2, width), f"{name}.bias": noise(0.1, width)}
    sides = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for layer in layers:
        for name, (rows, columns) in sides.items():
            weights[f"{layer}{name}.weight"] = noise(0.1, rows * width, columns * width)
            weights[f"{layer}{name}.bias"] = noise(0.1, columns * width)
    return weights


def is_greedy(reference, tokens, tolerance):
    """Say whether each token has the reference's largest logit, give or take rounding."""
    text = PROMPT + tokens[:-1]
    states = reference.states(text, reference.new_cache(len(text)))
    logits = to_numpy(reference.logits(states[len(PROMPT) - 1 :, :]))
    chosen = logits[np.arange(len(tokens)), tokens]
    return bool(np.all(logits.max(axis=1) - chosen <= tolerance * abs(logits).max()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", action="store_true", help="seeded weights, with no download")
    parser.add_argument("--tokens", type=int, default=50)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--dtype", choices=TOLERANCES, action="append")
    parser.add_argument("--profile", action="store_true", help="show the kernels of one token")
    args = parser.parse_args()
    if args.random:
        config, weights = DISTILGPT2, random_weights(DISTILGPT2)
    else:
        config, weights = EXAMPLE["read"](EXAMPLE["find"]("distilbert/distilgpt2"))
    device = clarray.empty(0).device
    peer, wrong = peers(device)[-1], False
    namespace = np if peer is np else array_namespace(peer.empty(0))
    reference = EXAMPLE["GPT2"](namespace, config, weights)
    print(f"{device}, beside {peer.__name__}: {args.tokens} tokens after a prompt of {len(PROMPT)}")

    for dtype in args.dtype or TOLERANCES:
        # NumPy has no BLAS for float16, so its float32 is the one to beat.
        same = peer is np or dtype == "float32"
        theirs = reference if same else EXAMPLE["GPT2"](namespace, config, weights, dtype)
        ours = EXAMPLE["GPT2"](clarray, config, weights, dtype)
        speeds = {theirs: [], ours: []}
        for model in speeds:
            list(model.generate(PROMPT, 18))  # on a GPU, some lengths have kernels of their own
        for model in [*speeds] * args.runs:
            let_numpy_settle(device)
            start = time.perf_counter()
            tokens = list(model.generate(PROMPT, args.tokens))
            speeds[model].append(args.tokens / (time.perf_counter() - start))
        right = is_greedy(reference, tokens, TOLERANCES[dtype])
        wrong |= not right

        steps = ours.generate(PROMPT, args.tokens)
        next(steps)
        with clarray.profile() as profile:
            next(steps)
        # The first run meets each length of the cache for the first time, and has to plan for it.
        first, best, peers_best = speeds[ours][0], max(speeds[ours]), max(speeds[theirs])
        print(
            f"{dtype:8}{best:8.1f} tokens/s ({first:.1f} at first) against{peers_best:8.1f}"
            f"{best / peers_best:7.2f}x{profile.launches:5} launches a token"
            f"{profile.fallbacks:3} fallbacks  target {TARGETS.get(device.kind, 1)}x"
            + ("" if right else "  WRONG")
        )
        if args.profile:
            print(*str(profile).splitlines()[1:], sep="\n")
    return int(wrong)


if __name__ == "__main__":
    raise SystemExit(main())
