import numpy as np
import pytest
from gemm_support import check, multiply, on_ladder, operands, random, runner

from clarray._engine.gemm import thin
from clarray._runtime.discovery import default_device
from clarray._runtime.profiling import profile

pytestmark = pytest.mark.skipif(default_device().is_host, reason="needs an OpenCL device")
run = runner(thin.plan)


@pytest.mark.gpu_kernels
@pytest.mark.parametrize(
    ("sizes", "order"),
    [
        ((19, 1, 148), "nn"),
        ((21, 3, 67), "nt"),
        ((1, 44, 75), "nn"),
        ((2, 37, 41), "tn"),
        ((24, 4, 50), "nn"),
    ],
)
def test_vectors_on_either_side(sizes, order):
    check(run, *operands(*sizes, np.float16, order, batch=(2,)), c_offset=1)


@pytest.mark.parametrize("dtype", [np.complex64, np.int16])
def test_any_strides_and_dtypes(dtype):
    check(run, random((70, 300), dtype)[::-2, ::3], random((100, 2), dtype, 1)[::-1, :1])


def test_split_k_repeats_bit_for_bit():
    a, b = operands(3, 3, 200_001, np.float32, "tn")
    with profile() as p:
        check(run, a, b)
    assert p.launches == 2
    np.testing.assert_array_equal(multiply(run, a, b), multiply(run, a, b))


def test_lack_of_scratch_memory_steps_down(monkeypatch):
    def refuse(device, nbytes):
        raise MemoryError

    monkeypatch.setattr("clarray._engine.gemm.grid.allocate", refuse)
    with profile() as p:
        check(on_ladder, *operands(3, 3, 200_001, np.float32, "tn"))
    assert p.launches == 1


@pytest.mark.parametrize("order", ["nn", "nt"])
def test_a_middling_matrix_takes_one_launch(order, monkeypatch):
    monkeypatch.setattr(default_device(), "compute_units", 100)
    with profile() as p:
        check(run, *operands(1, 520, 2050, np.float32, order))
    assert p.launches == 1


def test_a_growing_matrix_keeps_its_kernel():
    rows, queries = random((3, 700, 16), np.float32), random((3, 1, 700), np.float32, 1)
    programs = []
    for length in (2, 3, 9, 32, 33, 130, 700):
        check(run, queries[..., :16], rows[:, :length].mT)
        check(run, queries[..., :length], rows[:, :length])
        programs.append(set(default_device().context.programs))
    assert programs[-1] <= programs[0]
