"""The generator's stream, its statistics, and NumPy's interface."""

import copy
import hashlib
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import DEVICE, INTEGERS, needs_opencl, same

import clarray as xp
from clarray._engine import random_ops
from clarray.random import default_rng
from clarray.random._stream import Stream

pytestmark = pytest.mark.usefixtures("always_fuse")

stats = pytest.importorskip("scipy.stats")
FLOAT_DRAWS = ["random", "standard_normal", "standard_exponential"]


def on_host(draw, seed=0):
    with xp.options(fallback="allow"):
        return np.asarray(draw(default_rng(seed, device="host")))


def agrees_with_host(draw):
    same(draw(default_rng(0)), on_host(draw))


def fits(sample, expected):
    """Say whether the counts of a sample's values fit probabilities."""
    counts = np.unique(np.asarray(sample), return_counts=True, axis=0)[1]
    return stats.chisquare(counts, np.asarray(expected) * counts.sum()).pvalue > 1e-3


def test_known_answers():
    """The vectors that Philox's authors publish: counter, key and result, as 64-bit words."""
    ones = 2**64 - 1
    for counter, upper, key, *expected in [
        (0, 0, 0, 0xE169C58D6627E8D5, 0x9B00DBD8BC57AC4C),
        (ones, ones, ones, 0x41C83B0E408F276D, 0x6D5451FDA20BC7C6),
        (0x85A308D3243F6A88, 0x0370734413198A2E, 0x299F31D0A4093822,
         0x94FDCCEBD16CFE09, 0x24126EA15001E420),
    ]:  # fmt: skip
        assert [x.item() for x in random_ops.philox(np.uint64([counter]), upper, key)] == expected
    words = Stream(0, ones).draw(random_ops.BITS, DEVICE, (4,))  # the counter wraps
    assert words.tolist()[2:] == [0xE169C58D6627E8D5, 0x9B00DBD8BC57AC4C]


def test_a_seeds_values_never_change():
    def draw(rng):
        floats = [getattr(rng, name)(99, dtype) for name in FLOAT_DRAWS for dtype in "fd"]
        return xp.concatenate([*floats, rng.integers(1000, size=99), rng.permutation(99)])

    assert hashlib.sha256(on_host(draw).astype("<f8")).hexdigest()[:16] == "18f333cb436970c4"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "law"), [*zip(FLOAT_DRAWS, ["uniform", "norm", "expon"])])
def test_floats_have_the_hosts_bits_and_the_right_law(name, law, dtype):
    count, law = 1 << 18, getattr(stats, law)
    x = np.asarray(getattr(default_rng(0), name)(count + 1, dtype))
    assert x.tobytes() == on_host(lambda rng: getattr(rng, name)(count + 1, dtype)).tobytes()
    u = law.cdf(x[:count].astype("d"))
    assert stats.kstest(u, "uniform").pvalue > 1e-3
    assert fits(np.digitize(u, [1e-4, 1e-2, 1 - 1e-2, 1 - 1e-4]), [1e-4, 99e-4, 0.98, 99e-4, 1e-4])
    for neighbours in (u, u[1:-1]):  # within a block, and across two
        assert fits((neighbours.reshape(-1, 2) * 16).astype(int) @ [16, 1], [1 / 256] * 256)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_transforms_are_accurate(dtype):
    bits = 8 * np.dtype(dtype).itemsize
    words = on_host(lambda rng: rng.integers(2**64, size=1 << 16, dtype="uint64")).view(
        f"uint{bits}"
    )
    times = -np.log((words | 1).astype(dtype).astype("g") * 2.0**-bits)
    tolerance = 3 * np.finfo(dtype).eps
    exponentials = on_host(lambda rng: rng.standard_exponential(words.size, dtype))
    np.testing.assert_allclose(exponentials, times, tolerance)
    pairs = on_host(lambda rng: rng.standard_normal(words.size, dtype)).reshape(-1, 2).astype("g")
    np.testing.assert_allclose(np.hypot(*pairs.T), np.sqrt(2 * times[::2]), tolerance)
    angles = (words[1::2] << 2).view(f"int{bits}") * 2.0**-bits * np.pi / 2
    tangents = np.where(words[1::2] >> bits - 2 & 1, np.divide(*pairs.T), np.divide(*pairs.T[::-1]))
    np.testing.assert_allclose(tangents, np.tan(angles), 2 * tolerance)


def test_the_host_rounds_a_fused_operation_once():
    x, y = np.float32([1 + 2**-23]), np.float32(2**-24 * (1 - 2**-23))
    assert random_ops._multiply_add(x, y, x) == x  # rounding twice would make a tie, and go up


@pytest.mark.gpu_kernels
def test_views_that_part_the_pairs_see_the_same_values():
    for view in (lambda x: x, lambda x: x.T, lambda x: x[1:, ::-3], lambda x: x[:, 4:12]):
        agrees_with_host(lambda rng, view=view: view(rng.standard_normal((5, 20), "f")).copy())
    agrees_with_host(lambda rng: rng.random((5, 20), "f").max(axis=1))
    agrees_with_host(lambda rng: rng.integers(9, size=42) * (rng.random(42, "f") < 0.5))
    agrees_with_host(lambda rng: rng.integers(3 << 61, size=40)[1:].copy())


@needs_opencl
def test_draws_are_deferred_and_fuse():
    rng = default_rng(0)
    with xp.profile() as profile:
        x, y = rng.random(1 << 17, "f"), rng.random(1 << 17, "f")
        assert profile.launches == 0
        inside = np.asarray(x * x + y * y < 1)
    assert profile.launches == 1 and abs(4 * inside.mean() - np.pi) < 0.02


def test_draws_of_whole_blocks_join_up():
    rng = default_rng(0)
    parts = [np.asarray(rng.random(size, "f")).ravel() for size in (4, (3, 4), 0, 98)]
    same(default_rng(0).random(114, "f"), np.concatenate(parts))


def test_parameters_broadcast():
    loc, scale = np.arange(3.0)[:, None], np.float32([1, 2, 0, 4])
    u, z, e = (np.asarray(getattr(default_rng(0), name)((3, 4))) for name in FLOAT_DRAWS)
    same(default_rng(0).normal(loc, xp.asarray(scale)), loc + scale * z)
    same(default_rng(0).uniform(-2, [1, 2, 3, 4], (3, 4)), -2 + np.arange(3, 7) * u)
    same(default_rng(0).exponential(2, (3, 4)), 2 * e)
    assert default_rng(0).normal().shape == default_rng(0).integers(3).shape == ()
    with xp.options(fallback="allow"):
        assert default_rng(0).normal(xp.zeros(2, device="host")).device.is_host


def test_out():
    out, host = xp.zeros((4, 6), dtype="f"), np.zeros(12, "f")
    default_rng(0).random(dtype="f", out=out[:, ::2])
    assert default_rng(0).random(12, "f", host) is host
    same(out, np.kron(host.reshape(4, 3), np.float32([1, 0])))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers_reach_both_ends_of_a_dtype(dtype):
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    rng = default_rng(0)
    everything = rng.integers(low, high, 4096, dtype, endpoint=True)
    assert everything.dtype == dtype and fits(np.asarray(everything) > (low + high) // 2, [0.5] * 2)
    assert set(rng.integers(high - 1, high + 1, 4096, dtype).tolist()) == {high - 1, high}
    assert set(rng.integers(low, low + 1, 4096, dtype).tolist()) == {low}


def test_integers_are_unbiased():
    """Without rejection, multiples of three would be twice as likely as other values."""

    def draw(rng):
        return rng.integers(3 << 62, size=30000, dtype="uint64")

    agrees_with_host(draw)
    assert fits(np.asarray(draw(default_rng(0))) % 3, [1 / 3] * 3)
    assert fits(default_rng(0).integers(-3, 4, 30000), [1 / 7] * 7)


def test_integers_between_arrays():
    low, high = np.int8([-100, 0, 5]), np.uint64([[7], [2**63]])
    for bounds in ((low, high), (xp.asarray(low), xp.asarray(high)), (low.tolist(), high.tolist())):
        x = np.asarray(default_rng(0).integers(*bounds, (2000, 2, 3)))
        assert (x[:, 0].min(0) == low).all() and (x[:, 0].max(0) == 6).all()
        assert (x[:, 1].max(0) > 2**62).all() and (x >= low).all()
    assert default_rng(0).integers(2**64 - 1, [2**64] * 2, dtype="Q").tolist() == [2**64 - 1] * 2


def test_permutations():
    rng, host = default_rng(0), np.arange(60).reshape(3, 20)
    order = on_host(lambda rng: rng.permutation(20))
    same(default_rng(0).permutation(20), order)
    same(default_rng(0).permutation(host, axis=-1), host[:, order])
    for x in (xp.asarray(host), host.copy()):
        default_rng(0).shuffle(x, axis=1)
        assert x.tolist() == host[:, order].tolist()
    words = [str(i) for i in range(20)]
    assert default_rng(0).permutation(words).tolist() == list(map(str, order))
    default_rng(0).shuffle(words)
    assert words == list(map(str, order))
    assert fits(rng.permuted(np.tile(np.arange(4), (5000, 1)), axis=1), [1 / 24] * 24)
    assert sorted(rng.permuted(host).ravel().tolist()) == list(range(60))
    assert rng.permutation(0).shape == (0,)


def test_long_permutations_are_the_hosts():
    agrees_with_host(lambda rng: rng.permutation(100_000))
    agrees_with_host(lambda rng: rng.permuted(np.arange(90_000).reshape(300, 300), axis=0))


def test_choice_with_replacement():
    rng, p = default_rng(0), [0.1, 0, 0.6, 0.3, 0]
    assert fits(rng.choice(5, 9000), [0.2] * 5)
    sample = rng.choice([10, 20, 30, 40, 50], 9000, p=p)
    assert set(sample.tolist()) == {10, 30, 40} and fits(sample, [0.1, 0.6, 0.3])
    agrees_with_host(lambda rng: rng.choice(5, 9000, p=p))
    assert rng.choice(["a", "b"], p=[0, 1]) == "b"
    for shape, size, axis in itertools.product([(4,), (4, 5, 6)], [None, 0, (2, 1)], [0, -1]):
        expected = np.random.default_rng(0).choice(np.ones(shape), size, axis=axis)
        same(rng.choice(np.ones(shape), size, axis=axis), expected)


@pytest.mark.parametrize(("population", "count"), [(50, 50), (20000, 2000), (10**15, 9)])
def test_choice_without_replacement(population, count):
    agrees_with_host(lambda rng: rng.choice(population, count, replace=False))
    x = on_host(lambda rng: rng.choice(population, count, replace=False))
    assert len(set(x)) == count and stats.kstest((x + 0.5) / population, "uniform").pvalue > 1e-3
    assert stats.spearmanr(x, np.arange(count)).pvalue > 1e-3


def test_weighted_choice_without_replacement():
    p = np.array([0.5, 0.3, 0.2, 0])
    pairs = on_host(lambda rng: xp.stack([rng.choice(4, 2, False, p) for _ in range(500)]))
    assert fits(pairs, [p[i] * p[j] / (1 - p[i]) for i, j in itertools.permutations(range(3), 2)])
    agrees_with_host(lambda rng: rng.choice(999, 500, False, np.arange(999) / (999 * 499)))
    assert default_rng(0).choice(3, 2, False, [0, 5e-324, 1]).tolist() == [2, 1]


def test_seeds_spawning_and_copies():
    def next_of(rng):
        return tuple(rng.random(2, "f").tolist())

    equal = 7, np.int8(7), [7], np.random.SeedSequence(7), xp.asarray([7])
    assert len({next_of(default_rng(seed)) for seed in equal}) == 1
    rng = default_rng(7)
    others = None, None, 2**200, [7, 1], np.random.default_rng(7), np.random.RandomState(7)
    family = [rng, *rng.spawn(2), *rng.spawn(1), *map(default_rng, others)]
    assert len(set(map(next_of, family))) == len(family)
    assert default_rng(rng) is rng
    twins = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng]
    assert len({(next_of(twin), next_of(twin.spawn(1)[0])) for twin in twins}) == 1


def test_threads_never_get_the_same_values():
    rng = default_rng(0)
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda _: rng.integers(2**62, size=2).tolist(), range(200)))
    assert sorted(drawn) == sorted(default_rng(0).integers(2**62, size=(200, 2)).tolist())


def test_other_distributions_are_a_seeded_fallback():
    with xp.options(fallback="allow"), xp.profile() as profile:
        rng = default_rng(0)
        first, second = rng.poisson(1000, 9), rng.poisson(1000, 9)
        same(default_rng(0).poisson(1000, 9), first)
    assert profile.fallbacks == 3 and first.tolist() != second.tolist()
    assert not hasattr(rng, "rand")


BAD_CALLS = """
random(-1); random(2.5); random(2, "e"); random(out=np.ones(2, "f")); random(3, out=np.ones(2))
normal(0, -1); normal(0, [1, -1]); normal([1, 2], 1, 3); normal([1, 2], size=()); normal(1j)
exponential(-1); uniform(0, np.inf); uniform(1, 0); uniform([0, np.nan]); integers(0)
integers(3, 3); integers(3, 2, endpoint=True); integers(257, dtype="B"); integers(-1, 3, dtype="B")
integers(3, dtype="f"); integers([1, 0]); integers(2**63 + 1); integers([1, 300], dtype="b")
integers(3, dtype=bool); permutation(2.5); permutation([1], 1); shuffle(3); shuffle((1, 2))
shuffle([1], 1); choice(0); choice([]); choice(2.5); choice(2, 3, False); choice(2, p=[1])
choice(2, p=[0.5, 0.6]); choice(2, p=[-1, 2]); choice(2, p=[np.nan, 1]); choice(1, p=[[1]])
choice(2, 2, False, [1, 0]); choice(2, -1)
"""


@pytest.mark.parametrize("call", BAD_CALLS.strip().replace("\n", "; ").split("; "))
def test_errors_are_numpys_and_draw_nothing(call):
    with pytest.raises(Exception) as expected:
        eval(f"np.random.default_rng(0).{call}")
    rng = default_rng(0)
    with pytest.raises(expected.type):
        eval(f"rng.{call}")
    assert pickle.dumps(rng) == pickle.dumps(default_rng(0))
