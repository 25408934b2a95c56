"""The BLAS routines on a framework's own arrays, context and queues."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from support import DEVICE, needs_opencl, random

import clarray as xp
from clarray import blas

pytestmark = needs_opencl


@pytest.fixture(scope="module")
def context():
    return cl.Context([DEVICE.cl])


@pytest.fixture
def queue(context):
    return cl.CommandQueue(context)


def whole_numbers(shape, seed=0):
    return np.round(2 * random(shape, seed=seed))


def holds(array, expected):
    assert isinstance(array, cl_array.Array)
    np.testing.assert_array_equal(array.get(), expected, strict=True)


@pytest.mark.gpu_kernels
def test_arrays_that_end_with_their_buffers(queue):
    """Odd sizes, so that under Oclgrind any load of a whole vector at the end is reported."""
    ha, hb, hx = whole_numbers((7, 19)), whole_numbers((19, 5), 1), whole_numbers(19, 2)
    a, b, x = (cl_array.to_device(queue, host) for host in (ha, hb, hx))
    holds(blas.gemm(a, b), ha @ hb)
    holds(blas.gemm(b.T, a.T), (ha @ hb).T)
    holds(blas.gemv(a, x), ha @ hx)
    holds(blas.gemv(b, x, trans="T"), hx @ hb)
    holds(blas.dot(x, x), hx @ hx)
    holds(blas.axpy(2, a[6], x), 2 * ha[6] + hx)


def test_results_land_in_place_without_a_copy(queue):
    ha, hc = whole_numbers((33, 33)), whole_numbers((33, 33), 1)
    a, c = cl_array.to_device(queue, ha), cl_array.to_device(queue, hc)
    memory = c.base_data
    for _ in range(2):  # a small expression is fused when it repeats
        with xp.profile() as p:
            assert blas.axpy(2, a, c) is c
    assert (p.launches, p.transfers) == (1, 0)
    holds(c, 4 * ha + hc)
    with xp.profile() as p:
        assert blas.gemm(a, a, out=c) is c
    assert (p.launches, p.transfers) == (1, 0)
    assert c.base_data is memory
    holds(c, ha @ ha)


def test_the_other_routines(queue):
    ha, hx = whole_numbers((70, 70)), whole_numbers(70, 1)
    a, x = cl_array.to_device(queue, ha), cl_array.to_device(queue, hx)
    index = cl_array.to_device(queue, np.zeros(2, np.uint32))
    blas.iamax(x, out=index[1])
    holds(index, np.array([0, abs(hx).argmax()], np.uint32))
    holds(blas.asum(x), abs(hx).sum())
    np.testing.assert_allclose(blas.nrm2(x).get(), np.linalg.norm(hx), 3e-7)
    holds(blas.syrk(a), np.triu(ha @ ha.T))
    ones = cl_array.to_device(queue, np.ones((70, 70), np.float32))
    holds(blas.trsm(ones, a, lower=True), np.diff(ha, axis=0, prepend=np.float32(0)))
    holds(blas.ger(2, x, x, a), ha + 2 * np.outer(hx, hx))
    assert blas.copy(x[:0]).shape == (0,)


def test_views_of_one_buffer_may_overlap(queue):
    host = whole_numbers((40, 40))
    a = cl_array.to_device(queue, host)
    blas.gemm(a[:9, :9], a[1:10, ::-5], beta=1, out=a[2:11, 3:11])
    host[2:11, 3:11] += host[:9, :9] @ host[1:10, ::-5]
    holds(a, host)
    skip = DEVICE.cl.mem_base_addr_align // 32
    region = a.base_data.get_sub_region(4 * skip, 4000)
    blas.copy(a.reshape(-1)[:1000], cl_array.Array(queue, 1000, "float32", data=region))
    host.reshape(-1)[skip : skip + 1000] = host.reshape(-1)[:1000].copy()
    holds(a, host)


@pytest.mark.parametrize("arrangement", ["one queue", "two queues", "out of order"])
def test_calls_wait_for_earlier_work_and_hold_up_later_work(context, queue, arrangement):
    first = second = queue
    if arrangement == "two queues":
        first = cl.CommandQueue(context)
    elif arrangement == "out of order":
        flag = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        if not DEVICE.cl.queue_properties & flag:
            pytest.skip("the device has no such queues")
        first = second = cl.CommandQueue(context, properties=flag)
    host = whole_numbers((33, 33))
    a, c = cl_array.to_device(first, 0 * host), cl_array.to_device(second, 0 * host)
    source, seen = cl_array.to_device(first, host), np.empty_like(host)
    blas.gemm(a, a, alpha=2, out=c)  # loading a kernel could wait for the queue

    gate = cl.UserEvent(context)
    cl.enqueue_copy(first, a.data, source.data, wait_for=[gate])
    try:
        blas.gemm(a, a, alpha=2, out=c)
        read = cl.enqueue_copy(first, seen, c.data, is_blocking=False)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    read.wait()
    np.testing.assert_array_equal(seen, 2 * host @ host)


def test_bad_arrays_are_refused(queue):
    x = cl_array.to_device(queue, whole_numbers(8))
    other = cl.Context([DEVICE.cl])
    elsewhere = cl_array.to_device(cl.CommandQueue(other), whole_numbers(8))
    with pytest.raises(ValueError, match="different contexts"):
        blas.axpy(1, elsewhere, x)
    with pytest.raises(TypeError, match="cannot mix"):
        blas.axpy(1, xp.ones(8, "float32"), x)
    with pytest.raises(ValueError, match="has a queue"):
        blas.scal(2, x.with_queue(None))
    with pytest.raises(ValueError, match="outside its buffer"):
        blas.scal(2, cl_array.Array(queue, 9, "float32", data=x.data))
    with pytest.raises(ValueError, match="one shape"):
        blas.axpy(1, x[1:], x)
    holds(blas.scal(2, x), 2 * whole_numbers(8))
