"""Lack of memory, lost devices and refused kernels, all simulated on a second handle."""

import threading
import time
import warnings

import numpy as np
import pyopencl as cl
import pytest
from support import close, driver_error, needs_opencl, random, same, spare_device

import clarray as xp
from clarray._runtime import compiler, faults, memory
from clarray._runtime.context import Bounded

pytestmark = needs_opencl

MB = 1 << 20
NO_MEMORY = cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE


@pytest.fixture
def device():
    with spare_device() as device:
        yield device


def refuse(monkeypatch, name, code, times):
    """Make one of pyopencl's functions fail some times, except for the device's pulse."""
    real, left = getattr(cl, name), [times]

    def call(*args, **kwargs):
        is_pulse = any(getattr(x, "shape", None) == (1,) for x in args) or args[2:] == ((1,), (1,))
        if left[0] and not is_pulse:
            left[0] -= 1
            raise driver_error(code)
        return real(*args, **kwargs)

    monkeypatch.setattr(cl, name, call)


def ones(device, megabytes):
    return xp.asarray(np.ones(megabytes * MB // 4, np.float32), device=device)


def test_running_out_of_memory_leaves_every_array_usable():
    with spare_device(memory=10 * MB) as device:
        x, y = ones(device, 4), ones(device, 4)
        z = x + y
        with pytest.raises(MemoryError, match=r"4,194,304 bytes .* of 10,485,760 are in use"):
            xp.synchronize(z)
        assert x.sum() + y.sum() == 2 * MB
        del x, y
        assert z[5] == 2


@pytest.mark.parametrize("pending", [False, True])
def test_values_that_pin_old_inputs_are_computed_to_make_room(pending):
    with spare_device(memory=20 * MB) as device:
        most = ones(device, 8)[: 5 * MB // 4] + 1
        big = xp.ones(14 * MB // 4, np.float32, device=device) if pending else ones(device, 14)
        xp.synchronize(big)
        assert (most[-1], big[-1]) == (2, 1)


def test_remembered_positions_are_dropped_to_make_room():
    with spare_device(memory=10 * MB) as device:
        rows = xp.broadcast_to(ones(device, 1)[:2], (100_000, 2))
        masks = [xp.ones(100_000, bool, device=device) for _ in range(6)]
        for mask in masks:
            assert rows[mask].shape == rows.shape
        assert ones(device, 7)[0] == 1
        assert rows[masks[0]].sum() == rows.size


def test_garbage_is_collected_to_make_room():
    with spare_device(memory=10 * MB) as device:
        cycle = [ones(device, 6)]
        cycle.append(cycle)
        del cycle
        assert ones(device, 6)[0] == 1


@pytest.mark.parametrize("name", ["enqueue_nd_range_kernel", "enqueue_copy"])
def test_a_late_report_of_no_memory(device, monkeypatch, name):
    host = random(MB)
    x = xp.asarray(host, device=device)
    same(x, host)
    refuse(monkeypatch, name, NO_MEMORY, 1)
    same(x + 1, host + 1)
    x += 2
    refuse(monkeypatch, name, NO_MEMORY, 2)
    with pytest.raises(MemoryError, match=r"\d of [\d,]+ are in use"):
        np.asarray(x)
    same(x, host + 2)


def test_impossible_shapes_are_refused_at_once(device):
    line = xp.ones(10**7, np.float32, device=device)
    for make in (
        lambda: xp.zeros((10**7, 10**7), device=device),
        lambda: xp.empty((10**7, 10**7), np.int8, device=device),
        lambda: xp.arange(10**14, device=device),
        lambda: line[:, None] + line,
        lambda: line[:, None] @ line[None],
    ):
        with pytest.raises(MemoryError, match="allocate"):
            make()
    with pytest.raises(ValueError, match="too big"):
        xp.zeros((2**40, 2**40), device=device)


@pytest.mark.parametrize("wait", [np.asarray, xp.synchronize])
def test_kernels_that_finish_without_running_give_no_result(device, monkeypatch, wait):
    def enqueue(queue, *args):
        return cl.enqueue_marker(queue) if queue is device.context.queue else real(queue, *args)

    real = cl.enqueue_nd_range_kernel
    x = xp.arange(100, dtype=np.int32, device=device)
    same(x, np.arange(100, dtype=np.int32))
    with monkeypatch.context() as reset:
        reset.setattr(cl, "enqueue_nd_range_kernel", enqueue)
        time.sleep(faults.PULSE_SECONDS)  # a real reset takes far longer
        y = x + 1
        with pytest.raises(xp.DeviceLostError, match="finish without running"):
            wait(y)
    with pytest.raises(xp.DeviceLostError, match="restart"):
        np.asarray(y)  # even though kernels run again


def test_a_driver_that_refuses_everything_has_lost_the_device(device, monkeypatch):
    def fail(*args, **kwargs):
        raise driver_error(cl.status_code.OUT_OF_RESOURCES)

    x = ones(device, 1)
    monkeypatch.setattr(cl, "enqueue_copy", fail)
    with pytest.raises(xp.DeviceLostError, match="has been lost"):
        np.asarray(x)


def test_one_bad_launch_does_not_lose_the_device(device, monkeypatch):
    x = ones(device, 1) + 1
    refuse(monkeypatch, "enqueue_nd_range_kernel", cl.status_code.INVALID_WORK_GROUP_SIZE, 1)
    with pytest.raises(cl.Error):
        np.asarray(x)
    assert x[0] == 2


def break_compiler(monkeypatch, word=""):
    """Make the driver refuse the programs whose names hold a word."""
    real = compiler._build

    def build(context, code, label):
        if word in label:
            raise compiler.BuildError(f"{context.name} could not build {label}:\nno reason")
        return real(context, code, label)

    monkeypatch.setattr(compiler, "_build", build)


def assigned(x, i):
    x = x.copy()
    x[1:, ::2] += x[:-1, ::2]
    x[i] = 5
    np.add.at(x, i, 1)
    return x


WITHOUT_KERNELS = [
    lambda x, i: np.where(x > 0, x * 2, -x).T[::-1].astype(np.float16) + np.float16(0.1),
    lambda x, i: (x * 1j).imag ** 2 + np.arange(40, like=x).astype(np.float32),
    lambda x, i: np.maximum(x.sum(0), x.argmax()),
    lambda x, i: np.cumsum(np.sort(x, 0), 1),
    lambda x, i: x[::-1][i][:, i] @ x[i],
    lambda x, i: np.concatenate([x[x > 0], *x[:9]]),
    lambda x, i: np.searchsorted(np.bincount(i).cumsum(), i) + np.nonzero(i)[0].sum(),
    lambda x, i: np.convolve(x[0], x[1, :5]),
    assigned,
]


def test_without_a_working_compiler_the_host_computes_and_says_so_once(device, monkeypatch):
    break_compiler(monkeypatch)
    x, i = (10 * random((30, 40))).round(), np.arange(50) * 7 % 30
    with warnings.catch_warnings(record=True) as caught, xp.options(fallback="allow"):
        warnings.simplefilter("always")
        for function in WITHOUT_KERNELS:
            with xp.profile() as p:
                arrays = xp.asarray(x, device=device), xp.asarray(i, device=device)
                same(function(*arrays), function(x, i))
            assert p.fallbacks
    assert sum("could not build" in str(warning.message) for warning in caught) == 1
    with xp.options(fallback="raise"), pytest.raises(xp.FallbackError, match="could not build"):
        np.asarray(arrays[0] + 1)


def test_a_matrix_kernel_that_fails_to_build_steps_down(monkeypatch):
    break_compiler(monkeypatch, "gemm/thin")
    a, b = random((300, 200)), random((200, 2))
    with spare_device(style="gpu") as device, xp.options(fallback="raise"):
        for _ in range(2):  # the tests, like the tuner, make this warning an error
            with pytest.raises(xp.FallbackWarning):
                xp.asarray(a, device=device) @ xp.asarray(b, device=device)
        with pytest.warns(xp.FallbackWarning, match="could not build gemm/thin"):
            product = xp.asarray(a, device=device) @ xp.asarray(b, device=device)
        close(product, a @ b, 16)


def test_compiled_programs_are_bounded(device, monkeypatch):
    monkeypatch.setattr(Bounded, "LIMIT", 2)
    host = random(50)
    x = xp.asarray(host, device=device)
    for function in (np.negative, np.abs, np.square, np.floor) * 2:
        same(function(x), function(host))
    assert len(device.context.programs) == 2


def test_threads_share_arrays_under_memory_pressure():
    def work(number):
        for _ in range(50):
            shared[number] += (base[: 64 * 1024] * 1).max()
            totals[number] = int((base + number).sum())

    with spare_device(memory=8 * MB) as device:
        base, totals = ones(device, 1), {}
        shared = xp.zeros((4, 1000), np.float32, device=device)
        threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert totals == {number: (number + 1) * MB // 4 for number in range(4)}
        same(shared, np.full((4, 1000), 50, np.float32))
        assert memory.bytes_in_use(device) < 2 * MB
