"""Products, against NumPy. Small integers make every order of summation exact."""

import numpy as np
import pytest
from gemm_support import dtype_named
from support import needs_opencl, random, same

import clarray as xp


def small(shape, dtype="float32", seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    data = rng.integers(-3, 4, shape)
    if dtype.kind == "c":
        data = data + 1j * rng.integers(-3, 4, shape)
    return np.asarray(data == 3 if dtype.kind == "b" else data).astype(dtype)


def agree(name, *shapes, dtype="float32", before=(), **keywords):
    operands = [small(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    expected = getattr(np, name)(*before, *operands, **keywords)
    result = getattr(xp, name)(*before, *map(xp.asarray, operands), **keywords)
    same(result, expected)
    return result


MATMUL_SHAPES = [
    ((5, 7), (7, 3)),
    ((7,), (7,)),
    ((7,), (7, 3)),
    ((5, 7), (7,)),
    ((2, 5, 7), (7,)),
    ((7,), (2, 7, 3)),
    ((2, 5, 7), (7, 3)),
    ((5, 7), (2, 7, 3)),
    ((5, 7), (4, 7, 1)),
    ((4, 1, 7), (7, 3)),
    ((4, 1, 1, 7), (3, 7, 1)),
    ((2, 1, 5, 7), (3, 7, 4)),
    ((2, 1, 3, 1, 2, 2, 3), (3, 1, 2, 1, 3, 2)),
    ((5, 1), (1, 3)),
    ((1,), (1,)),
    ((0, 7), (7, 3)),
    ((5, 0), (0, 3)),
    ((0,), (0,)),
    ((0, 5, 7), (7, 3)),
]


@pytest.mark.parametrize(("a", "b"), MATMUL_SHAPES)
def test_matmul_shapes(a, b):
    assert agree("matmul", a, b).flags.c_contiguous


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", "float64", "complex64"])
def test_matmul_dtypes(dtype):
    for a, b in MATMUL_SHAPES[:4]:
        agree("matmul", a, b, dtype=dtype)


def test_bfloat16_stays_bfloat16():
    dtype = dtype_named("bfloat16")
    a, b = small((5, 300)), small((300, 4), seed=1)
    same(xp.asarray(a.astype(dtype)) @ xp.asarray(b.astype(dtype)), (a @ b).astype(dtype))


@pytest.mark.parametrize("pair", [("int8", "uint8"), ("float16", "float32"), ("int32", "float32")])
def test_operands_are_promoted(pair):
    a, b = small((4, 5), pair[0]), small((5, 3), pair[1])
    same(xp.asarray(a) @ xp.asarray(b), a @ b)


def test_views_pending_values_and_host_operands():
    a, b = small((6, 4, 70)), small((70, 120), seed=1)
    x, y = xp.asarray(a), xp.asarray(b)
    same(x[::2, ::-1] @ y[:, ::2], a[::2, ::-1] @ b[:, ::2])
    same((x + 1)[:, :3] @ (2 * y), (a + 1)[:, :3] @ (2 * b))
    same(y.T[::-1] @ x[0, 0], b.T[::-1] @ a[0, 0])
    same(y[:, ::2] @ y[0, ::2], b[:, ::2] @ b[0, ::2])
    same(xp.broadcast_to(x[0, 0], (3, 70)) @ y, np.broadcast_to(a[0, 0], (3, 70)) @ b)
    same(a @ y, a @ b)
    same(x.dot(b), a.dot(b))
    same(np.matmul(x, y), a @ b)


@pytest.mark.parametrize("device", [None, "host"])
@pytest.mark.parametrize(
    ("a", "b"), [((4100,), (4100,)), ((2, 4100), (4100,)), ((2, 4100), (4100, 2))]
)
def test_float16_is_summed_in_float32(a, b, device):
    x, y = (xp.asarray(np.ones(shape, "float16"), device=device) for shape in (a, b))
    with xp.options(fallback="allow"), xp.profile() as p:
        result = x @ y
    same(result, np.full(a[:-1] + b[1:], 4100, "float16"))
    assert p.fallbacks == x.device.is_host


def test_float16_terms_are_not_rounded():
    x = xp.asarray(np.array([300, 300, 1], "float16"))
    same(x @ xp.asarray(np.array([300, -300, 1], "float16")), np.float16(1))


def test_out():
    a, b = small((4, 4)), small((4, 4), seed=1)
    x, y, out = xp.asarray(a), xp.asarray(b), xp.asarray(b)
    earlier = out + 1
    assert xp.matmul(x, y, out=out) is out
    same(out, a @ b)
    same(earlier, b + 1)
    stack = xp.asarray(np.zeros((3, 4, 4), "float32"))
    xp.matmul(x, y, out=stack[1])
    xp.matmul(x, y, out=stack[2].T)
    same(stack, np.stack([0 * a, a @ b, (a @ b).T]))
    same(np.matmul(x, y, out=stack), np.stack([a @ b] * 3))
    same(xp.matmul(x, y, out=xp.zeros((4, 4), "complex64")), (a @ b).astype("complex64"))
    x @= x
    same(x, a @ a)


def test_dtype_and_order():
    a = np.full((2, 3), 100, "int8")
    same(xp.matmul(xp.asarray(a), a.T, dtype="float32"), np.matmul(a, a.T, dtype="float32"))
    assert agree("matmul", (5, 7), (7, 3), order="F").flags.f_contiguous


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda m, x: x @ x),
        (ValueError, lambda m, x: x @ 2),
        (ValueError, lambda m, x: x[0] @ x),
        (ValueError, lambda m, x: m.ones((2, 3, 3)) @ m.ones((4, 3, 3))),
        (ValueError, lambda m, x: m.matmul(x, x.T, out=x)),
        (ValueError, lambda m, x: m.matmul(x, x.T, out=m.broadcast_to(x[0, :2], (2, 2)))),
        (ValueError, lambda m, x: x.__imatmul__(x[0])),
        (TypeError, lambda m, x: m.matmul(x, x.T, out=m.ones((2, 2), "int32"))),
        (TypeError, lambda m, x: m.matmul(x, x.T, dtype="int32")),
        (ValueError, lambda m, x: m.dot(x, x)),
        (ValueError, lambda m, x: m.dot(x, x.T, out=m.ones((2, 2), "float16"))),
        (ValueError, lambda m, x: m.vecdot(x, x[:, :1])),
        (ValueError, lambda m, x: m.vecdot(x, x[0, 0])),
        (np.exceptions.AxisError, lambda m, x: m.vecdot(x, x[0], axis=-2)),
        (ValueError, lambda m, x: m.vdot(x, x[0])),
        (ValueError, lambda m, x: m.inner(x, x.T)),
        (ValueError, lambda m, x: m.tensordot(x, x, 1)),
        (ValueError, lambda m, x: m.tensordot(x, x, ([0, 1], [0]))),
        (ValueError, lambda m, x: m.matrix_transpose(x[0])),
        (ValueError, lambda m, x: m.einsum("ij,jk", x, x)),
        (ValueError, lambda m, x: m.einsum("ij,jk", x)),
        (ValueError, lambda m, x: m.einsum("i", x)),
        (ValueError, lambda m, x: m.einsum("ii", x)),
        (ValueError, lambda m, x: m.einsum("ij->k", x)),
        (ValueError, lambda m, x: m.einsum("ij->ii", x)),
        (ValueError, lambda m, x: m.einsum("i...->i", x)),
        (ValueError, lambda m, x: m.einsum("i1", x)),
        (TypeError, lambda m, x: m.einsum("ij->", x, dtype="float16")),
    ],
)
def test_errors_are_numpys(error, call):
    for module in (np, xp):
        with pytest.raises(error):
            call(module, module.ones((2, 3), "float32"))


@needs_opencl
def test_operands_on_two_devices_are_refused():
    with pytest.raises(ValueError, match="different devices"):
        xp.ones((2, 2), "float32") @ xp.ones((2, 2), "float32", device="host")


@needs_opencl
def test_a_dot_absorbs_pending_work_and_keeps_its_bits():
    x, y = xp.asarray(random(1 << 16)), xp.asarray(random(1 << 16, seed=1))
    gap = x - y
    xp.synchronize(gap)
    with xp.profile() as of_stored:
        expected = np.asarray(gap @ y)
    with xp.profile() as of_pending:
        same((x - y) @ y, expected)
    assert of_pending.launches == of_stored.launches


def test_a_scalar_result_is_rebound_by_in_place_operators():
    x = xp.asarray(small(7))
    for total in (x @ x, xp.vecdot(x, x), xp.inner(x, x), xp.einsum("i,i", x, x)):
        kept = total
        total += 1
        same(kept + 1, np.asarray(total))


@pytest.mark.parametrize(
    ("name", "a", "b", "keywords"),
    [
        ("dot", (), (5, 7), {}),
        ("dot", (2, 5, 7), (7,), {}),
        ("dot", (2, 5, 7), (3, 7, 4), {}),
        ("inner", (2, 5, 7), (3, 7), {}),
        ("inner", (), (3,), {}),
        ("outer", (2, 3), (4,), {}),
        ("outer", (0,), (4,), {}),
        ("kron", (2, 3), (4,), {}),
        ("kron", (2, 3), (2, 1, 2), {}),
        ("tensordot", (3, 4, 5), (4, 5, 2), {}),
        ("tensordot", (3, 4), (2,), {"axes": 0}),
        ("tensordot", (3, 4), (3, 4), {}),
        ("tensordot", (3, 0), (0, 4), {"axes": 1}),
        ("tensordot", (3, 4, 5), (5, 2, 3), {"axes": ([-1, 0], [0, 2])}),
        ("tensordot", (3, 4), (2, 3), {"axes": (0, 1)}),
        ("vecdot", (5, 7), (5, 7), {}),
        ("vecdot", (5, 1, 7), (4, 7), {}),
        ("vecdot", (7, 5), (7, 1), {"axis": -2}),
        ("vecdot", (7, 5), (7,), {"axis": 0, "keepdims": True}),
    ],
)
def test_other_products(name, a, b, keywords):
    agree(name, a, b, **keywords)


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("vecdot", (7,), (7,)),
        ("vdot", (2, 3), (3, 2)),
        ("dot", (7,), (7,)),
        ("matvec", (5, 7), (3, 7)),
        ("vecmat", (3, 7), (7, 5)),
    ],
)
def test_which_products_conjugate(name, a, b):
    if not hasattr(np, name):
        pytest.skip(f"this NumPy has no {name}")
    agree(name, a, b, dtype="complex64")


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ij,jk", [(5, 7), (7, 3)]),
        ("ba, aC", [(5, 7), (7, 3)]),
        ("bhqd,bhkd->bqhk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,...j->i...", [(2, 1, 4, 5), (3, 5)]),
        ("ij,ij->", [(5, 7), (5, 7)]),
        ("ij,ij->i", [(5, 7), (1, 1)]),
        ("ij,kl->ik", [(5, 7), (3, 2)]),
        ("i,j", [(5,), (3,)]),
        (",i", [(), (3,)]),
        ("ii", [(5, 5)]),
        ("iji->j", [(5, 7, 5)]),
        ("ij->ji", [(5, 7)]),
        ("ij,jk,kl,l", [(5, 7), (7, 3), (3, 4), (4,)]),
        ("ij,j,kj->ik", [(5, 7), (1,), (3, 7)]),
        ("ij,jk", [(5, 0), (0, 3)]),
    ],
)
def test_einsum(subscripts, shapes):
    agree("einsum", *shapes, before=[subscripts])


@pytest.mark.parametrize("optimize", [True, "optimal", ["einsum_path", (0, 2), (0, 1)]])
def test_einsum_paths(optimize):
    agree("einsum", (5, 7), (7, 3), (3, 4), before=["ij,jk,kl"], optimize=optimize)


def test_einsum_sublists_out_and_views():
    a = small((4, 4))
    x, out = xp.asarray(a), xp.empty(4, "float32")
    same(np.einsum(x, [0, ...], x, [0, 1], [1, ...]), a.T @ a)
    assert xp.einsum("ij->i", x, out=out) is out
    same(out, a.sum(1))
    xp.einsum("ii->i", x)[...] = 9
    np.fill_diagonal(a, 9)
    same(x, a)


def test_einsum_rounds_float16_once():
    big, tiny = (
        xp.asarray(np.full((2, 2), 512, "float16")),
        xp.asarray(np.full(2, 2**-10, "float16")),
    )
    path = ["einsum_path", (0, 1), (0, 1)]
    same(xp.einsum("ij,jk,k", big, big, tiny, optimize=path), np.full(2, 1024, "float16"))
    same(xp.einsum("ij,k->k", big * 64, tiny), np.full(2, 128, "float16"))
