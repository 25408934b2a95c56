"""GPT-2 text generation with a key-value cache, in Array API code that runs on any library.

    python examples/gpt2.py "Once upon a time" [--dtype float16] [--xp numpy] [--model FOLDER]

Needs `pip install safetensors tokenizers huggingface_hub`. The first run downloads 350 MB.
"""

import argparse
import importlib
import json
import math
import time
from pathlib import Path

import numpy as np
from array_api_compat import array_namespace

FILES = ["config.json", "model.safetensors", "tokenizer.json"]


class GPT2:
    """The model, from its `config.json` and NumPy arrays under the names that transformers uses."""

    def __init__(self, xp, config, weights, dtype="float32"):
        self.xp, self.dtype = xp, getattr(xp, dtype)
        self.layers, self.heads = config["n_layer"], config["n_head"]
        self.context, self.epsilon = config["n_positions"], config["layer_norm_epsilon"]
        self.head_width = config["n_embd"] // self.heads
        self.weights = {
            name.removeprefix("transformer."): xp.asarray(value.astype(dtype, copy=False))
            for name, value in weights.items()
        }

    def new_cache(self, length):
        """Return room for the keys and the values of `length` tokens in each layer."""
        if length > self.context:
            raise ValueError(f"the model sees at most {self.context} tokens, not {length}")
        xp, shape = self.xp, (self.heads, length, self.head_width)
        return [[xp.zeros(shape, dtype=self.dtype) for _ in "kv"] for _ in range(self.layers)]

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, name, x):
        xp = self.xp
        x = xp.astype(x, xp.float32, copy=False)  # the squares would overflow float16
        centred = x - xp.mean(x, axis=-1, keepdims=True)
        variance = xp.mean(centred * centred, axis=-1, keepdims=True)
        x = xp.astype(centred / xp.sqrt(variance + self.epsilon), self.dtype, copy=False)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attention(self, name, x, keys, values, start):
        xp, count = self.xp, x.shape[0]
        stop = start + count
        qkv = xp.reshape(self.linear(f"{name}.c_attn", x), (count, 3, self.heads, -1))
        q, k, v = xp.unstack(xp.permute_dims(qkv, (1, 2, 0, 3)))
        keys[:, start:stop, :] = k
        values[:, start:stop, :] = v
        scores = (q / math.sqrt(self.head_width)) @ xp.matrix_transpose(keys[:, :stop, :])
        if count > 1:  # a token sees only those before it
            visible = xp.arange(stop) <= xp.arange(start, stop)[:, None]
            scores = xp.where(visible, scores, -math.inf)
        shares = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
        mixed = (shares / xp.sum(shares, axis=-1, keepdims=True)) @ values[:, :stop, :]
        mixed = xp.reshape(xp.permute_dims(mixed, (1, 0, 2)), x.shape)
        return self.linear(f"{name}.c_proj", mixed)

    def feed_forward(self, name, x):
        h = self.linear(f"{name}.c_fc", x)
        h = 0.5 * h * (1 + self.xp.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * h * h * h)))
        return self.linear(f"{name}.c_proj", h)

    def states(self, tokens, cache, start=0):
        """Return the last layer's output for tokens that follow the `start` ones in the cache."""
        xp, weights = self.xp, self.weights
        x = xp.take(weights["wte.weight"], xp.asarray(tokens), axis=0)
        x = x + weights["wpe.weight"][start : start + len(tokens), :]
        for layer, (keys, values) in enumerate(cache):
            name = f"h.{layer}"
            x = x + self.attention(
                f"{name}.attn", self.norm(f"{name}.ln_1", x), keys, values, start
            )
            x = x + self.feed_forward(f"{name}.mlp", self.norm(f"{name}.ln_2", x))
        return self.norm("ln_f", x)

    def logits(self, states):
        return states @ self.weights["wte.weight"].T

    def generate(self, prompt, count):
        """Yield `count` tokens, each the likeliest to follow the prompt and those before it."""
        if not prompt:
            raise ValueError("the prompt is empty")
        cache, start, tokens = self.new_cache(len(prompt) + count), 0, list(prompt)
        for _ in range(count):
            logits = self.logits(self.states(tokens, cache, start)[-1, :])
            start += len(tokens)
            tokens = [int(self.xp.argmax(logits))]
            yield tokens[0]


def find(model):
    """Return the folder that holds a model, which is downloaded unless it is a folder."""
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(model, allow_patterns=FILES))


def read(folder):
    """Return a model's configuration and its weights."""
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    weights = load_file(folder / "model.safetensors")
    # Older files hold the causal masks too.
    return config, {name: x for name, x in weights.items() if x.ndim in (1, 2)}


def main():
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="?", default="Once upon a time, there was a")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--tokens", type=int, default=50)
    parser.add_argument("--dtype", default="float32", choices=["float16", "float32"])
    parser.add_argument("--xp", default="clarray", choices=["clarray", "numpy", "cupy"])
    args = parser.parse_args()

    folder, library = find(args.model), importlib.import_module(args.xp)
    xp = np if library is np else array_namespace(library.empty(0))
    model = GPT2(xp, *read(folder), args.dtype)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    prompt = tokenizer.encode(args.prompt).ids

    tokens, times = [], [time.perf_counter()]
    for token in model.generate(prompt, args.tokens):
        tokens.append(token)
        times.append(time.perf_counter())
    print(tokenizer.decode(prompt + tokens))
    if tokens:  # the median leaves out the first steps, which compile kernels
        speed = 1 / np.median(np.diff(times))
        print(f"\n{speed:.0f} tokens a second in {args.dtype} on {xp.empty(0).device}")


if __name__ == "__main__":
    main()
