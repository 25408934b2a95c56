"""Random programs that use and change the same indices and masks, of which much is remembered."""

import os
import random as stdlib_random

import numpy as np
import pytest
from support import needs_opencl, same

import clarray as xp

pytestmark = needs_opencl
SEEDS = range(int(os.environ.get("CLARRAY_TEST_PROGRAMS", "6")))
N = 48

# `i` and `j` stand for any of the index arrays, `m` and `k` for masks, and `a` and `c` for numbers.
USES = """
r = x[{i}]
r = t[{i}, {j} % 3]
r = x[{i} + 1]
r = x[{i}[{a}:]]
r = x[{m}]
r = t[{m}]
r = x[16:][{m}[16:]]
r = xp.flatnonzero({m})
r = xp.bincount({i}, minlength={a})
r = xp.add.reduceat(x, {i})
x[{i}] = x[::-1] + 1
x[{m}] = x[{m}] * 2 % 5
t[{m}] += t[{m}] > 1
xp.add.at(x, {i}, t[:, 0])
"""
CHANGES = """
{i}[{a}] = {c}
{i}[{a}:] = {j}[{a}:] // 2
{i}[1:] += {i}[1:] % 2
{i}[{m}] = {a}
{i}[{j}] = {j}[::-1].copy()
{i} %= {a} + 1
{i} -= 1
{i} = {j}[{i}]
{i} = xp.minimum({j} * 2, {c})
{i} = xp.argsort({j}, stable=True)
{i} = xp.broadcast_to(xp.argsort({j}, stable=True)[{a}], {j}.shape).copy()
xp.add.at({i}, {j}[:3].copy(), 1)
{m}[{a}] = ~{m}[{a}]
{m}[{i}[:4]] = True
{m} ^= {k}[::-1].copy()
{m} = {i} > {a}
{m}.view("uint8")[{a}] = 1
"""


def attempt(line, names):
    try:
        exec(line, names)
    except (IndexError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_indices_and_masks_that_are_used_and_changed(seed):
    rng, choose = np.random.default_rng(seed), stdlib_random.Random(seed).choice
    theirs = {"x": rng.integers(0, 9, N).astype("f"), "t": rng.integers(0, 3, (N, 3)).astype("f")}
    theirs |= {"i": rng.integers(0, N, N), "j": rng.integers(0, N, N, "int32"), "r": np.zeros(1)}
    theirs |= {"m": rng.random(N) < 0.5, "k": rng.random(N) < 0.2}
    ours = {name: xp.asarray(value) for name, value in theirs.items()} | {"xp": xp}
    theirs["xp"] = np
    for _ in range(60):
        fields = {name: choose("ij") for name in "ij"} | {name: choose("mk") for name in "mk"}
        fields |= {"a": choose(range(N)), "c": choose([-2, 5, 9, N - 1, N])}
        text = choose([USES, CHANGES])
        line = choose(text.strip().splitlines()).format(**fields)
        for _ in range(choose([1, 4]) if text is USES else 1):
            assert attempt(line, ours) is attempt(line, theirs), line
            same(ours["r"], theirs["r"])
    for name in "xtijmk":
        same(ours[name], theirs[name])
