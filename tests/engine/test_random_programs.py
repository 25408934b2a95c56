"""Random programs of expressions, views and overlapping writes, run in NumPy and in clarray."""

import operator
import os
import random as stdlib_random

import numpy as np
import pytest
from support import DTYPES, random

import clarray as xp
from clarray._array import write
from clarray._engine import defer, evaluate

# Set CLARRAY_TEST_PROGRAMS to a large number for a long search.
SEEDS = range(int(os.environ.get("CLARRAY_TEST_PROGRAMS", "12")))
REAL = [name for name in DTYPES if "complex" not in name]
SHAPES = [(6, 6), (4, 6, 6), (36,), (6,), (6, 1), (17, 6), (2, 3, 6), (6, 36), (36, 36), ()]
BINARY = [operator.add, operator.sub, operator.mul, operator.lt, operator.ne, np.maximum]
IN_PLACE = [operator.iadd, operator.isub, operator.imul]


def random_key(rng, shape):
    def item(n):
        if n and rng.random() < 0.2:
            return rng.randrange(-n, n)
        start, step = rng.choice([None, 0, 1, 2, -2]), rng.choice([1, 1, 1, 2, -1])
        return slice(start, rng.choice([None, None, -1, 4]), step)

    key = [item(n) for n in shape[: rng.randint(0, len(shape))]]
    if rng.random() < 0.15:
        key.insert(rng.randint(0, len(key)), None)
    return (*key, ...)


def shifted_keys(rng, shape):
    """Return two keys that select equal shapes, which usually overlap."""
    pairs = [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[:], np.s_[::-1])]
    pairs += [(np.s_[1:-1], np.s_[2:]), (np.s_[:], np.s_[:]), (np.s_[1:-1], np.s_[1:-1])]
    chosen = [rng.choice(pairs) for _ in shape]
    return [(*(pair[side] for pair in chosen), ...) for side in (0, 1)]


def random_statement(rng, values, dtypes):
    """Return a function of a list of arrays, which changes the list or one of the arrays."""
    i, j, k = (rng.randrange(len(values)) for _ in range(3))
    shape, number = values[i].shape, rng.choice([2, 3, 1, 0.5, 1.25, True])
    op, update, dtype = rng.choice(BINARY), rng.choice(IN_PLACE), rng.choice(dtypes)
    key, (here, there) = random_key(rng, shape), shifted_keys(rng, shape)
    other_key, either = rng.choice([key, key[:1]]), rng.choice([here, there])
    order = tuple(rng.sample(range(len(shape)), len(shape)))
    axis = tuple(a for a in range(len(shape)) if rng.random() < 0.5)
    new_shape = rng.choice([(-1,), (-1, 6), (2, -1), (3, 2, -1), (6, -1)])

    def stencil(v):
        v[i][here] = update(v[i][here], v[i][there] * number - v[i][here])

    def kept_value(v):
        value = (v[i][key] * v[i][other_key] + v[i][key])[...]
        v[i][key] = value
        v[k] = value

    def kept_operand(v):
        operand = (v[i][here] - v[i][either])[...]
        update(v[i][here], operand)
        v[k] = operand

    def interleaved(v):
        v[k] = (v[i][..., :-1:2] * number)[...]
        update(v[i][..., 1::2], v[i][..., :-1:2] - v[i][..., 1::2])

    def chain(v):
        for _ in range(7):
            v[i] = (v[i] + v[j])[...]

    def new(make):
        return lambda v: v.__setitem__(k, make(v)[...])

    return rng.choice(
        [
            *[new(lambda v: op(v[i], v[j]))] * 4,
            new(lambda v: op(v[i] * number, v[j])),
            new(lambda v: v[i] / (abs(v[j]) + 1)),
            new(lambda v: np.sqrt(abs(v[i]))),
            new(lambda v: np.where(v[i] > v[j], v[i], v[k])),
            new(lambda v: op(v[i][here], v[i][there])),
            new(lambda v: np.minimum(np.where(v[i] > 0, v[i], 0), 100).astype(dtype)),
            new(lambda v: v[i].copy()),
            *[new(lambda v: v[i][key])] * 2,
            new(lambda v: v[i].transpose(order)),
            new(lambda v: v[i].reshape(new_shape)),
            new(lambda v: v[i].max(axis, keepdims=True)),
            new(lambda v: (v[i] > v[j]).sum(axis)),
            new(lambda v: v[i].argmin(axis[0] if axis else None)),
            new(lambda v: op(v[i], v[j].max(-1, keepdims=True))),
            new(lambda v: v[i].min(-1) * number + (v[i] != v[i].max(-1)[..., None]).argmax(-1)),
            lambda v: update(v[i], v[i].min(-1, keepdims=True)),
            lambda v: update(v[i], v[j]),
            lambda v: update(v[i], v[i].T),
            lambda v: update(v[i][key], number),
            lambda v: np.add(v[i], v[j], out=v[k]),
            lambda v: v[i].__setitem__(key, number),
            lambda v: v[i].__setitem__(here, v[i][there]),
            lambda v: np.asarray(v[i]),
            stencil,
            *[kept_value, kept_operand, interleaved] * 2,
            chain,
        ]
    )


def random_program(seed, length=25):
    """Return inputs, statements that NumPy accepts, and NumPy's final values."""
    rng = stdlib_random.Random(seed)
    dtypes = rng.sample(REAL, 2)
    inputs = [random(rng.choice(SHAPES), rng.choice(dtypes), seed + i) for i in range(5)]

    def replay(statements):
        values = [x.copy() for x in inputs]
        for statement in statements:
            statement(values)
        return values

    statements, values = [], replay([])
    while len(statements) < length:
        statement = random_statement(rng, values, dtypes)
        try:
            values = replay([*statements, statement])
        except (ValueError, TypeError, OverflowError, IndexError):
            continue
        statements.append(statement)
    return inputs, statements, values


def run(inputs, statements):
    values = [xp.asarray(x) for x in inputs]
    for statement in statements:
        statement(values)
    sums = [np.asarray(x.sum(axis=-1) if x.ndim else x) for x in values]
    return [np.asarray(x) for x in values], sums


def bits(x):
    """Return bytes that differ when values do, whatever the payloads of NaNs."""
    return np.where(x == x, x, x.dtype.type(1)).tobytes(), (x != x).tobytes()


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.gpu_kernels), *SEEDS[1:]])
def test_fused_and_unfused_programs_agree_with_numpy(seed, monkeypatch):
    inputs, statements, expected = random_program(seed)
    with xp.options(fusion=False):
        unfused, unfused_sums = run(inputs, statements)
    # Small limits make these small arrays meet the rules that large ones do.
    monkeypatch.setattr(evaluate, "FUSE_AT_ONCE", 0)
    monkeypatch.setattr(defer, "MAX_DEPTH", 6 if seed % 3 == 0 else defer.MAX_DEPTH)
    monkeypatch.setattr(write, "_WORTH_MOVING", 0)
    fused, fused_sums = run(inputs, statements)

    for ours, stepwise, theirs in zip(fused, unfused, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert bits(ours) == bits(stepwise)
    assert list(map(bits, fused_sums)) == list(map(bits, unfused_sums))
