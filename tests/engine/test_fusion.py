"""How many kernels run, how many are compiled, and how much memory stays alive."""

import numpy as np
import pytest
from support import DEVICE, close, needs_opencl, random, same

import clarray as xp
from clarray._engine import evaluate
from clarray._runtime.memory import bytes_in_use

pytestmark = needs_opencl
LARGE = 1 << 17


def launches(make):
    with xp.profile() as p:
        result = make()
        xp.synchronize(result)
    return p.launches


@pytest.fixture
def x():
    xp.synchronize()  # or growing memory could run what earlier tests left, amid the count
    return xp.asarray(random((256, 512)))


def test_an_expression_is_one_kernel(x):
    assert launches(lambda: xp.where(x > 0, xp.sqrt(x) * 2 + 1, -x).astype(np.float16)) == 1
    with xp.options(fusion=False):
        assert launches(lambda: x * 2 + 1) == 2


def test_results_wanted_together_share_a_kernel(x):
    def both():
        shared = xp.exp(x)
        return shared + 1, shared * x

    assert launches(both) == 1


def test_a_reduction_absorbs_its_input(x):
    assert launches(lambda: xp.sum(xp.exp(x) * x, axis=1)) == 1


def test_views_of_pending_results_stay_pending(x):
    assert launches(lambda: (x * 2).T[::2, 3:] + 1) == 1
    assert launches(lambda: (x * 2).reshape(16, 16, 512)[:, None, 5] + 1) == 1
    assert launches(lambda: (x + 1j).imag * (x + 1j).real) == 1


def test_a_value_is_stored_when_a_second_kernel_needs_it(x):
    y = xp.exp(x)
    xp.synchronize(y + 1)
    assert launches(lambda: y + 2) == 1
    assert launches(lambda: y) == 0


def test_costly_work_is_not_repeated_under_a_broadcast(x):
    wide = xp.asarray(random((128, 1, 1)))
    assert launches(lambda: xp.exp(x) + wide) == 2
    assert launches(lambda: (x * 2) + wide[:3]) == 1


@pytest.mark.parametrize("first_few, expected", [(0, [6, 1, 1]), (1, [1, 1, 1])])
def test_a_small_expression_is_fused_once_it_repeats(monkeypatch, first_few, expected):
    for name, value in (("FIRST_FEW", first_few), ("_seen", set()), ("_fusable", set())):
        monkeypatch.setattr(evaluate, name, value)
    small = xp.asarray(random(5))
    counts = [launches(lambda: (small - 1) * (small - 2) * (small - 3) / 7) for _ in range(3)]
    assert counts == expected


def test_new_values_and_lengths_compile_nothing():
    def step(n):
        y = xp.asarray(random(n))
        xp.synchronize((y * n + 0.5).sum(), y[1:] * n)

    for n in (300, 301):
        step(n)
    programs = len(DEVICE.context.programs)
    for n in (2, 17, 512, 999, 4000):
        step(n)
    assert len(DEVICE.context.programs) == programs


def test_synchronize_without_arguments_computes_what_is_alive(x):
    y = x * 3 + 1
    xp.synchronize()
    assert launches(lambda: y) == 0
    with pytest.raises(TypeError, match="clarray arrays"):
        xp.synchronize(np.ones(3))


def test_an_update_in_place_reuses_its_buffer(x):
    a = np.array(x)
    buffer = x._node.buffer
    x += 1
    x *= x
    xp.synchronize(x)
    assert x._node.buffer is buffer
    same(x, (a + 1) * (a + 1))


def test_an_accumulator_does_not_keep_its_terms_alive():
    term = np.ones(4 << 20, np.float32)
    total, before, peak = xp.zeros(term.shape, np.float32), bytes_in_use(DEVICE), 0
    for _ in range(40):
        total += xp.asarray(term)
        peak = max(peak, bytes_in_use(DEVICE) - before)
    assert peak < before + 12 * term.nbytes
    same(total, 40 * term)


def test_repeated_stencils_do_not_grow_exponentially():
    a = random(LARGE)
    y = xp.asarray(a)
    for _ in range(30):
        y, a = (y[2:] + y[:-2]) * 0.5, (a[2:] + a[:-2]) * 0.5
    same(y, a)


def test_a_large_stencil_update_moves_no_temporary():
    a = random((600, 600))
    u = xp.asarray(a)
    for v in (u, a):
        earlier = v * 2
        v[1:-1, 1:-1] += 0.25 * (v[2:, 1:-1] + v[1:-1, :-2])
        if v is u:
            kept = earlier
    same(u, a)
    same(kept, earlier)


@pytest.mark.parametrize(
    "statement",
    [
        "x[3] -= 2 * x[2]",
        "x[3] = (x[3] - x[4]) / 2",
        "x[:, 5] += x[:, 4] * x[:, 5]",
        "x[1:-1:2, 1:-1:2] += x[:-2:2, 1:-1:2] + x[1:-1:2, 2::2] - x[1:-1:2, 1:-1:2]",
        "x[1:] = xp.maximum(x[1:], 0)",
    ],
)
def test_updating_a_part_from_itself_is_one_kernel(x, statement, always_fuse):
    a = np.array(x)
    assert launches(lambda: exec(statement, {"x": x, "xp": xp}) or x) == 1
    exec(statement, {"x": a, "xp": np})
    same(x, a)


def test_a_value_that_was_assigned_outlives_its_place(x):
    a, earlier = np.array(x), x[2] * 3
    value = x[1] * 2 + x[2]
    x[1] = value
    doubled = value * 2
    x[1], x[2, 5] = 0, 0
    same(value, a[1] * 2 + a[2])
    same(doubled, 2 * (a[1] * 2 + a[2]))
    same(earlier, a[2] * 3)


def test_more_operands_than_a_kernel_can_take():
    rows = random((150, 3, 5))
    terms = [xp.asarray(row) for row in rows]
    for _ in range(2):
        level, expected = terms, list(rows)
        while len(level) > 1:
            level, expected = (
                [p + q for p, q in zip(t[::2], t[1::2])] + t[len(t) & ~1 :]
                for t in (level, expected)
            )
        same(level[0], expected[0])


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["float16", "int64", "complex64"])
def test_every_kind_of_access(dtype):
    a, b = random((131, 127), dtype), random((127, 131), dtype, 1)
    x, y = xp.asarray(a), xp.asarray(b)
    same(x + y.T, a + b.T)  # in tiles
    same(x[:5, 1:] - x[0, :-1] + x[:5, :1], a[:5, 1:] - a[0, :-1] + a[:5, :1])
    same(x[:40, :3] + y[0, :3], a[:40, :3] + b[0, :3])
    x[3:9:2, ::-3], a[3:9:2, ::-3] = y[0, :43], b[0, :43]
    x[20, 1:], a[20, 1:] = 7, 7
    same(x, a)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
def test_long_rows_of_bytes(dtype):
    a, b = random((5, 700), dtype), random((5, 700), dtype, 1)
    x, y = xp.asarray(a), xp.asarray(b)
    for end in (640, 641, 659, 700):  # whatever follows a row must stay as it is
        for lib, p, q in (np, a, b), (xp, x, y):
            p[:, 1:end] ^= lib.where(
                q[0, 1:end] > q[:, :1], lib.maximum(q[:, 1:end], q[2, 3]), q[0, 0]
            )
        same(x, a)


def test_wide_indices(monkeypatch):
    monkeypatch.setattr("clarray._engine.space._NARROW_LIMIT", 0)
    a = random((23, 11, 3))
    x = xp.asarray(a)
    same(x[::-1] * x[:, :1], a[::-1] * a[:, :1])
    same(x.argmax(), a.argmax())
    close(x.sum(1), a.sum(1))


def test_a_stencil_of_rolls_is_one_kernel(x):
    def laplacian(u):
        return np.roll(u, 1, 0) + np.roll(u, -1, 1) + np.roll(u, (3, -600), (0, 1)) - 3 * u

    assert launches(lambda: laplacian(x)) == 1
    for view in (lambda u: u, lambda u: u.T, lambda u: u[::-3, 5:90:2]):
        ours, theirs = laplacian(view(x)), laplacian(view(np.array(x)))
        same(ours, theirs)
        assert ours.strides == theirs.strides


@pytest.mark.parametrize("axis", [0, -1])
def test_stacked_pieces_share_a_kernel(x, axis):
    def pieces(u):
        return np.stack([u * u, u + 1, u[::-1], u + 1], axis)

    assert launches(lambda: pieces(x)) == 1
    same(pieces(x), pieces(np.array(x)))


def test_chains_that_feed_each_other_are_cut_together():
    def walk(steps):
        place = highest = total = steps[0]
        for step in steps[1:]:
            place = place + step * 3
            highest, total = np.maximum(highest, place), total + place
        return highest - total

    a = random((120, LARGE // 2), "int32")
    steps = xp.asarray(a)
    assert launches(lambda: walk(steps)) < 30
    same(walk(steps), walk(a))


def test_only_the_next_state_of_a_loop_is_stored_beside_its_first_use():
    x = xp.asarray(random((2048, 1024)))
    scores = xp.where(x[0] > 0, xp.cumsum(x, 1) / 3, -1)
    state = 0.9 * xp.cumsum(x, 1) + 0.1 * x
    xp.synchronize(scores + state)
    assert launches(lambda: state) == 0
    assert launches(lambda: scores) == 1


def test_a_cheap_function_of_a_stored_state_is_not_stored_too():
    a = random((2048, 1024), "int32")
    x = xp.asarray(a)
    state = 3 * xp.cumsum(x, 1, dtype=x.dtype) + x
    square = state * state
    xp.synchronize(square + 1)
    assert launches(lambda: state) == 0
    assert launches(lambda: square) == 1
    same(square, (3 * np.cumsum(a, 1, a.dtype) + a) ** 2)


@pytest.mark.parametrize("step", [3, -2])
def test_a_cpu_packs_a_strided_row_that_a_broadcast_repeats(step):
    a = random(3000, "int32")
    x = xp.asarray(a)
    assert launches(lambda: x[:600, None] - x[::step]) == (2 if DEVICE.kind == "cpu" else 1)
    assert launches(lambda: x[::step, None] - x[:600]) == 1
    result, expected = x[:600, None] - x[::step], a[:600, None] - a[::step]
    x[::2] = 0
    same(result, expected)


def test_a_loop_of_rolls_needs_few_kernels():
    def spread(u):
        for _ in range(12):
            u = sum(np.roll(np.roll(u, i, 0), j, 1) for i in (-1, 1) for j in (-1, 0, 1)) % 5
        return u

    a, before = random((300, 300), "int32"), set(DEVICE.context.programs)
    same(spread(xp.asarray(a)), spread(a))
    assert len(set(DEVICE.context.programs) - before) <= 5


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex64"])
def test_results_too_large_for_a_cache(dtype):
    """Rows of odd length, so that only some are aligned for the stores that go past it."""
    column, row = random((1031, 1), dtype), random(33_001 // np.dtype(dtype).itemsize | 1, dtype, 1)
    x, expected = xp.asarray(column) + xp.asarray(row), column + row
    same(x, expected)
    x.reshape(-1)[3:] -= 1
    expected.reshape(-1)[3:] -= 1
    same(x, expected)


def test_a_loop_that_reads_a_scalar_does_not_hoard_what_it_adds_up():
    start = np.ones(1 << 17, np.float32)
    total, step, used = xp.asarray(start), xp.asarray(start), []
    for _ in range(12):
        total = total + 2 * step
        step = step + step[::-1]
        xp.synchronize(step)
        assert step.max() > 0
        used.append(bytes_in_use(step.device))
    assert max(used) - used[0] <= 3 * start.nbytes
    same(total, start * (2**13 - 1))
