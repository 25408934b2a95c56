"""Memory that clarray shares with pyopencl."""

import gc

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from support import DEVICE, close, needs_opencl, random, same

import clarray as xp
from clarray.opencl import from_pyopencl, queue, to_pyopencl

pytestmark = needs_opencl
DATA = random((5, 7))


@pytest.fixture(scope="module")
def theirs():
    """A queue in a context that clarray did not create."""
    context = cl.Context([DEVICE.cl])
    yield cl.CommandQueue(context)


def overwrite(target, values):
    """Write with OpenCL alone, leaving no event."""
    cl.enqueue_copy(target.queue, target.base_data, values, dst_offset=target.offset)


def exported():
    x = xp.asarray(DATA) * 1
    return x, to_pyopencl(x)


def imported():
    other = cl_array.to_device(queue(), DATA)
    return xp.asarray(other), other


both_ways = pytest.mark.parametrize("share", [exported, imported])


@both_ways
def test_nothing_is_copied(share):
    with xp.profile() as profile:
        x, other = share()
        again = from_pyopencl(other)
    assert profile.transfers == (share is exported) and x.device is DEVICE
    assert to_pyopencl(again).base_data.int_ptr == other.base_data.int_ptr
    assert np.shares_memory(x, again)


def test_work_that_is_pending_at_the_export_reads_the_old_values():
    x = xp.asarray(DATA)
    later = (x + 1) * 2
    overwrite(to_pyopencl(x), -DATA)
    same(later, (DATA + 1) * 2)
    same(x, -DATA)


@both_ways
def test_results_keep_the_values_from_before_an_outside_write(share):
    x, other = share()
    row, target = xp.asarray([4, 0]), xp.zeros((5, 7), "float32")
    target[...] = x
    results = [(x + 1) * 2, x.copy(), x[2, 3], x[row], x.astype("int32"), x.max(axis=1), target]
    total, square = x.sum(), x @ x.T
    overwrite(other, -DATA)
    a = DATA
    expected = [(a + 1) * 2, a, a[2, 3], a[[4, 0]], a.astype("int32"), a.max(axis=1), a]
    for result, values in zip(results, expected):
        same(result, values)
    close(total, a.sum(), 32)
    close(square, a @ a.T)
    same(x, -DATA)


@both_ways
def test_every_write_reaches_the_shared_memory(share):
    (x, other), host = share(), DATA.copy()
    for write in (
        lambda a: np.add(a, 1, out=a),
        lambda a: a.__setitem__(..., a[::-1]),
        lambda a: a.__setitem__((slice(1, None), 2), 5),
        lambda a: a.__setitem__([0, 3], -1),
        lambda a: a.sort(),
        lambda a: a.fill(3),
        lambda a: np.matmul(a[:, :5].copy(), a.copy(), out=a),
    ):
        write(x), write(host)
        np.testing.assert_array_equal(other.get(), host)


def test_bytes_are_written_in_place_too():
    other = cl_array.to_device(queue(), np.arange(9, dtype=np.uint8))
    xp.asarray(other)[...] = 7
    assert other.get().tolist() == [7] * 9


def test_exported_memory_outlives_its_array():
    x, other = exported()
    del x
    gc.collect()
    xp.synchronize([xp.full((5, 7), i, "float32") for i in range(9)])
    np.testing.assert_array_equal(other.get(), DATA)


def test_views_keep_their_places():
    x = xp.asarray(DATA)
    other = to_pyopencl(x[1:, ::-2])
    assert (other.offset, other.strides) == (13 * 4, (28, -8))
    same(xp.asarray(other), DATA[1:, ::-2])
    whole = cl_array.to_device(queue(), np.arange(999, dtype=np.float32))
    xp.asarray(whole[1:])[...] = xp.asarray(whole[:-1])  # two imports that overlap
    assert whole.get().tolist() == [0, *range(998)]


@pytest.mark.gpu_kernels
def test_kernels_stay_inside_a_buffer_without_padding():
    x, _ = imported()
    same(x[1:] + xp.asarray(DATA[1:]), DATA[1:] * 2)
    same(xp.max(x), DATA.max())
    same(xp.max(x, 0), DATA.max(0))
    same(x - xp.max(x, 1, keepdims=True), DATA - DATA.max(1, keepdims=True))
    same(xp.sort(x), np.sort(DATA))
    same(xp.flatnonzero(x.view(bool)), np.flatnonzero(DATA.view(np.uint8)))
    close(x.T @ x, DATA.T @ DATA)
    close(x @ x[4], DATA @ DATA[4])
    points = random((1030, 3))
    close(xp.asarray(cl_array.to_device(queue(), points)) @ x[4, 4:], points @ DATA[4, 4:])


def test_a_queue_or_a_context_is_a_device(theirs):
    x = xp.asarray(cl_array.to_device(theirs, DATA))
    ones = xp.ones(7, "float32", device=theirs)
    assert x.device is ones.device is xp.empty(1, device=theirs.context).device is not DEVICE
    assert queue(x.device) == theirs and xp.empty(1, device=queue()).device is DEVICE
    np.testing.assert_array_equal(to_pyopencl(x + ones).get(), DATA + 1)
    np.testing.assert_array_equal(np.from_dlpack(x), DATA)
    same(x.to_device(DEVICE), DATA)
    same(xp.asarray(to_pyopencl(x), device=DEVICE), DATA)
    with pytest.raises(ValueError, match=r"different devices.*on queue"):
        x + xp.ones(7)


@pytest.mark.skipif(DEVICE.is_host or DEVICE.platform == "Oclgrind", reason="needs real queues")
@both_ways
def test_events_order_the_work_of_another_queue(share):
    (x, other), second = share(), cl.CommandQueue(queue().context)
    xp.synchronize(x + 1)  # so that nothing below waits for the compiler
    gate, values = cl.UserEvent(second.context), -DATA
    waits = [gate, *other.events]
    other.add_event(cl.enqueue_copy(second, other.data, values, wait_for=waits, is_blocking=False))
    try:
        y = x + 1
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    same(y, 1 - DATA)
    x[...] = y
    np.testing.assert_array_equal(other.get(second), 1 - DATA)


def test_an_out_of_order_queue(theirs):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    if not DEVICE.cl.queue_properties & unordered:
        pytest.skip("the device has only in-order queues")
    other = cl_array.to_device(cl.CommandQueue(theirs.context, properties=unordered), DATA)
    x = xp.asarray(other)
    x += 1
    np.testing.assert_array_equal(other.get(), DATA + 1)


def test_lapack_reads_shared_memory():
    a = np.diag(np.arange(1, 201, dtype="float32"))
    with xp.options(fallback="allow"):
        same(xp.linalg.eigvalsh(xp.asarray(cl_array.to_device(queue(), a))), np.diag(a))


def test_copies_are_not_shared():
    _, other = imported()
    copies = xp.asarray(other, copy=True), xp.array(other), xp.add(other, 0)
    overwrite(other, -DATA)
    for copy in copies:
        same(copy, DATA)


def test_empty_arrays_and_scalars():
    same(from_pyopencl(to_pyopencl(xp.empty((0, 3), "int8"))), np.empty((0, 3), "int8"))
    assert to_pyopencl(xp.asarray(DATA).max()).get() == DATA.max()


def test_refusals():
    with pytest.raises(BufferError, match="read-only"):
        to_pyopencl(xp.broadcast_to(xp.ones(3, "float32"), (2, 3)))
    with pytest.raises(BufferError, match="the host"):
        to_pyopencl(xp.ones(3, device="host"))
    with pytest.raises(ValueError, match="no queue"):
        xp.asarray(imported()[1].with_queue(None))
    with pytest.raises(TypeError, match="not ndarray"):
        from_pyopencl(DATA)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    data = cl.Buffer(queue().context, flags, hostbuf=DATA)
    with pytest.raises(ValueError, match="read-only"):
        xp.asarray(cl_array.Array(queue(), 35, np.float32, data=data))[0] = 1
