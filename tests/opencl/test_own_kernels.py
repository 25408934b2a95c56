"""Elementwise expressions and whole kernels that users write."""

import pickle

import numpy as np
import pyopencl as cl
import pytest
from support import needs_opencl, random, same

import clarray as xp
from clarray.opencl import BuildError, Elementwise, Kernel

pytestmark = needs_opencl
A, B = random((5, 7)), random(7, seed=1)
LEAKY = Elementwise("x, slope", "x > 0 ? x : slope * x", name="leaky")


@pytest.mark.gpu_kernels
def test_an_expression_broadcasts_and_fuses():
    a, b = xp.asarray(A), xp.asarray(B)
    for _ in range(3):
        with xp.profile() as profile:
            same(LEAKY(a + 1, b) * 2, np.where(A + 1 > 0, A + 1, B * (A + 1)) * 2)
    assert profile.launches == 1 and "slope * x" in next(iter(profile.sources.values()))
    same(xp.min(LEAKY(a, 0.5)), A.min() / 2)


def test_types():
    halves = A.astype(np.float16)
    same(LEAKY(xp.asarray(halves), 0.1), np.where(halves > 0, halves, halves * 0.1))
    same(LEAKY(xp.asarray([-3, 4], "int8"), 2), np.array([-6, 4], "int8"))
    same(Elementwise("x, bool on", "on && x > 0", dtype=bool)(A, B > 0), (A > 0) & (B > 0))
    z = random(9, "complex64")
    same(Elementwise("z, int n", "(T)(z.y * n, -z.x)")(z, 2), 2 * z.imag - 1j * z.real)
    same(Elementwise("float x", "x + 1")(2), np.float32(3))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "(fabs(x) < 1) ? (T)0.5 * x : x > 0 ? 1.0f : -1e0f",
            np.where(abs(A) < 1, A / 2, np.sign(A)),
        ),
        ("(x > 0) > 0 ? x : -x", abs(A)),
        ("(x > 0) - 2 * (x > 9) ? x : -x", abs(A)),
        ("x > 0 ? 1 : 0", A > 0),
    ],
)
def test_comparisons_mean_what_they_do_for_scalars(code, expected):
    same(Elementwise("x", code)(A), expected.astype(np.float32))


def test_out_empty_arrays_and_pickles():
    a = xp.asarray(A)
    assert pickle.loads(pickle.dumps(LEAKY))(a, 0, out=a) is a
    same(a, np.maximum(A, 0))
    same(LEAKY(a[:0], 1), A[:0])


def test_one_function_several_times_in_a_kernel():
    a, twin = xp.asarray(A), pickle.loads(pickle.dumps(LEAKY))
    for _ in range(2):
        same(LEAKY(a, 0) + LEAKY(a, a * 0) + twin(a, 0.0), 3 * np.maximum(A, 0))


def test_many_inputs():
    names = [f"x{i}" for i in range(16)]
    total = Elementwise(", ".join(names), " + ".join(names))
    for _ in range(2):
        same(
            total(*(xp.arange(5, dtype="int32") + i for i in range(16))),
            16 * np.arange(5, dtype="int32") + 120,
        )


def test_code_sees_only_real_elements():
    """A zero from beyond the end of the array would make this loop for ever."""
    code = "int steps = 0; for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2; return steps;"
    n = xp.asarray([6, 27, 1, *[0] * 29], "int32")
    steps = Elementwise("int n", code)
    same(steps(n[:3]), np.array([8, 111, 0], "int32"))
    for _ in range(2):
        same(xp.max(steps(n[:3])), np.int32(111))
        same(xp.max(steps(n[:2].reshape(2, 1) + xp.zeros(3, "int32")), 0), np.int32([111] * 3))


@pytest.mark.gpu_kernels
def test_code_sees_only_whole_totals():
    """The share of a sum that one work-item has may be zero."""
    code = "int steps = 0; for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2; return steps;"
    steps, a = Elementwise("long n", code), 27 * np.eye(3, 200, dtype="int64")
    x = xp.asarray(a)
    for _ in range(2):
        same(steps(x.sum(1)), np.full(3, 111))
        same(x + steps(x.sum(1, keepdims=True)), a + 111)


def test_names_are_only_text():
    helpers = """
        #define STEP 3
        constant float run[] = {1, 2};  // "compute" and the rest are also names in our kernels
        typedef struct { float W; } Args;
        float compute(Args INLINE) { return INLINE.W * STEP + run[%d]; }
    """
    code = "Args args = {T}; return compute(args) + a + lane + W;"
    name = 'a "b" \\ {c} */ %s\n#error é'
    f, g = (Elementwise("T, a, lane, W", code, helpers=helpers % i, name=name) for i in (0, 1))
    for _ in range(2):  # the second time, both are in one kernel
        same(g(f(xp.arange(3, dtype="float32"), 1, 2, 3), 0, 0, 0), np.float32([23, 32, 41]))


def test_the_host_function():
    x = xp.asarray(A, device="host")
    with xp.options(fallback="allow"):
        same(Elementwise("x, y", "x - y", host=np.subtract)(x, 1), A - 1)
        with pytest.raises(RuntimeError, match=r"needs a `host` function.*is the host"):
            LEAKY(x, 1)


def test_a_build_error_quotes_the_line():
    x = xp.asarray(A)
    with pytest.raises(BuildError, match=r"(?s)oops.*code, line 2: return y \+ oops;$"):
        Elementwise("x", "T y = x;\nreturn y + oops;")(x)
    with pytest.raises(BuildError, match="helpers, line 1: flot f"):
        Elementwise("x", "x", helpers="flot f(float x) { return x; }")(x)
    with pytest.raises(BuildError, match=r"source, line 2:   x\[0\] = oops;"):
        Kernel("kernel void f(global float *x) {\n  x[0] = oops;\n}")(x, size=1)


def test_bad_expressions():
    for inputs in ("", "x y z", "x, x", "x; y", ",".join("abcdefghijklmnopq")):
        with pytest.raises(ValueError, match="input"):
            Elementwise(inputs, "x")
    with pytest.raises(TypeError, match="2 operands, not 1"):
        LEAKY(A)
    with pytest.raises(TypeError, match="cast n from float32 to int32"):
        Elementwise("int n", "n")(A)


SOURCE = """
// kernel void old(int n) {}
__kernel void scale(__global const float *x, const float by, __global float *const y) {
  y[get_global_id(0)] += by * x[get_global_id(0)];
}
#define REAL float
kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void place(global REAL *x, local REAL *room, REAL value, unsigned int at) {
  room[0] = value, x[at] = room[0];
}
"""
SCALE, PLACE = Kernel(SOURCE, "scale"), Kernel(SOURCE, "place")


def test_a_kernel_is_ordered_with_pending_work():
    x, y = xp.asarray(A) + 1, xp.asarray(A)
    before = y * 2
    SCALE(x, 2, y, size=35)
    same(y, A + 2 * (A + 1))
    same(before, A * 2)


def test_a_kernel_sees_views_in_c_order():
    x, y, expected = xp.asarray(A), xp.zeros((8, 5), "float32"), np.zeros((8, 5), "float32")
    SCALE(x.T, 1, y[1:], size=(35,), group=1)
    SCALE(xp.broadcast_to(x[0, 0], 8), x[1, 1], y[:, 2], size=8)
    PLACE(y, cl.LocalMemory(4), np.float32(9), 1, size=1, group=1)
    SCALE(x[:0], 1, y[:0], size=0)
    expected[1:] = A.T
    expected[:, 2] += A[0, 0] * A[1, 1]
    expected[0, 1] = 9
    same(y, expected)


def test_bad_launches():
    x, room = xp.asarray(A), cl.LocalMemory(4)
    for error, message, call in [
        (ValueError, r"\['scale', 'place'\]", lambda: Kernel(SOURCE)),
        (ValueError, "no kernel named 'old'", lambda: Kernel(SOURCE, "old")(1, size=1)),
        (TypeError, "3 arguments, not 2", lambda: SCALE(x, 1, size=1)),
        (TypeError, "array of int32", lambda: SCALE(x.astype("int32"), 1, x, size=1)),
        (TypeError, "takes a clarray array", lambda: SCALE(A, 1, x, size=1)),
        (TypeError, "takes a scalar", lambda: SCALE(x, x, x, size=1)),
        (ValueError, "read-only", lambda: SCALE(x, 1, xp.broadcast_to(x, (5, 7)), size=1)),
        (ValueError, "not a multiple", lambda: SCALE(x, 1, x, size=35, group=2)),
        (ValueError, "size takes", lambda: SCALE(x, 1, x, size=-1)),
        (TypeError, "NumPy value", lambda: PLACE(x, room, 1.0, 0, size=1)),
        (TypeError, "cannot take 0.5", lambda: PLACE(x, room, np.float32(1), 0.5, size=1)),
        (OverflowError, "uint32", lambda: PLACE(x, room, np.float32(1), -1, size=1)),
        (RuntimeError, "host device", lambda: SCALE(x.to_device("host"), 1, None, size=1)),
    ]:
        with pytest.raises(error, match=message):
            call()
    same(x, A)


def test_overlapping_copies_are_refused_rather_than_losing_writes():
    source = "kernel void both(global int *a, global int *b) { a[0] = 1, b[0] = 2; }"
    both, x = xp.opencl.Kernel(source), xp.zeros(6, np.int32)
    with pytest.raises(ValueError, match="could lose writes"):
        both(x[1:4], x[2:5], size=1)
    both(x[1:3], x[3:5], size=1)
    assert x.tolist() == [0, 1, 0, 2, 0, 0]
