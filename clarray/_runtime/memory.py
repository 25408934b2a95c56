"""Device memory, and copies to and from it."""

import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
import pyopencl as cl

from . import faults, profiling
from .context import lock
from .device import Device
from .shared import Shared, in_turn

# A pooled OpenCL buffer; or on the host, where float64 also lives if its device has none, a NumPy
# array of bytes; or `Shared`.
Buffer = Any

# Every buffer has this many spare bytes, so a kernel may load a whole vector that starts at the
# last element. Nothing may be stored there.
PADDING = 256

_SMALL = 1 << 16  # uploads up to this size don't wait for the queue
_STAGE = 4 << 20  # bytes in one piece of a large transfer
_STAGES = 8  # pieces in flight, each with a thread and a pinned buffer

# Each is called with a device and a size, and may free memory, when that size is about not to fit.
reclaimers: list[Callable[[Device, int], object]] = []


def bytes_in_use(device: Device) -> int:
    """Return the size of all the buffers that are alive on a device."""
    return 0 if device.is_host else device.context.pool.active_bytes


def check_size(device: Device, nbytes: int) -> None:
    """Refuse a buffer that could never exist. Some drivers would fail only when it is used."""
    if device.is_host:
        return
    if nbytes + PADDING > device.max_buffer:
        raise MemoryError(
            f"cannot allocate {nbytes:,} bytes: {device} allows {device.max_buffer:,} in one buffer"
        )
    if nbytes > device.memory:
        raise MemoryError(f"cannot allocate {nbytes:,} bytes: {device} has {device.memory:,}")


def allocate(device: Device, nbytes: int) -> Buffer:
    """Return an uninitialised buffer. Dropping it is safe while kernels that use it are queued."""
    if device.is_host:
        return np.empty(nbytes, np.uint8)
    context, size = device.context, nbytes + PADDING
    pool, buffer = context.pool, None
    if pool.managed_bytes + size <= device.memory >> 2 and size <= device.max_buffer:
        try:  # noqa: SIM105 (which would be slower)
            buffer = pool.allocate(size)
        except cl.Error:
            pass
    if buffer is None:
        buffer = _allocate_with_care(device, nbytes)
    if recording := context.recording:
        recording.note_buffer(buffer, nbytes)
    return buffer


def _allocate_with_care(device: Device, nbytes: int) -> Buffer:
    pool, size = device.context.pool, nbytes + PADDING
    check_size(device, nbytes)
    used = pool.active_bytes
    if used + size > device.memory:
        for reclaim in reclaimers:
            reclaim(device, size)
        used = pool.active_bytes
    if used + size <= device.memory:
        # Idle buffers may take a quarter of the memory, and must not push the total over it.
        held = pool.managed_bytes
        if held + size > device.memory or held - used > device.memory // 4:
            device.finish()
            pool.free_held()
        try:
            return pool.allocate(size)
        except cl.Error:
            faults.check_pulse(device.context)
    faults.trim(device.context)
    if pool.active_bytes + size <= device.memory:
        with contextlib.suppress(cl.Error):
            return pool.allocate(size)
    raise faults.out_of_memory(device.context, f"allocate {nbytes:,} bytes")


@cache
def counters(device: Device) -> cl.Buffer:
    """Return two uint counters that every launch finds at zero, and leaves so."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(device.context.cl, flags, hostbuf=bytes(8))


@cache
def _staging(device: Device) -> tuple[ThreadPoolExecutor, np.ndarray]:
    """Return threads and pinned host memory, which a GPU reads several times faster."""
    context, size = device.context, _STAGES * _STAGE
    pinned = cl.Buffer(context.cl, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, size)
    access: Any = cl.map_flags.READ | cl.map_flags.WRITE
    shape, dtype = (_STAGES, _STAGE), np.dtype(np.uint8)
    mapped: Any = cl.enqueue_map_buffer(context.queue, pinned, access, 0, shape, dtype)[0]
    return ThreadPoolExecutor(_STAGES, "clarray-transfer"), mapped


def _staged_copy(device: Device, buffer: Buffer, offset: int, host: np.ndarray, up: bool) -> None:
    queue = device.context.queue
    data = host.reshape(-1).view(np.uint8)

    def copy_share(stage: int) -> None:
        for start in range(stage * _STAGE, data.size, _STAGES * _STAGE):
            piece = data[start : start + _STAGE]
            pinned = stages[stage, : piece.size]
            if up:
                pinned[:] = piece
                cl.enqueue_copy(queue, buffer, pinned, dst_offset=offset + start)
            else:
                cl.enqueue_copy(queue, pinned, buffer, src_offset=offset + start)
                piece[:] = pinned

    with lock:
        threads, stages = _staging(device)
        list(threads.map(copy_share, range(_STAGES)))


def _copy_up(device: Device, buffer: Buffer, offset: int, host: np.ndarray) -> None:
    context = device.context
    if host.nbytes <= _SMALL:
        event = cl.enqueue_copy(
            context.queue, buffer, host.tobytes(), dst_offset=offset, is_blocking=False
        )
        context.uploads.append(event)
    elif device.kind == "gpu" and host.nbytes > 2 * _STAGE:
        _staged_copy(device, buffer, offset, host, up=True)
    else:
        cl.enqueue_copy(context.queue, buffer, host.reshape(-1).view(np.uint8), dst_offset=offset)


def upload(device: Device, buffer: Buffer, offset: int, host: np.ndarray) -> None:
    """Copy a C-contiguous array to a byte offset. The array may be changed afterwards."""
    if buffer.__class__ is np.ndarray:
        buffer[offset : offset + host.nbytes] = host.reshape(-1).view(np.uint8)
        return
    if buffer.__class__ is Shared:
        with in_turn(device.context.queue, [buffer]):
            return upload(device, buffer.buffer, offset, host)
    start = time.perf_counter()
    device.context.spoil_recording()
    try:
        _copy_up(device, buffer, offset, host)
    except cl.Error as error:
        again = partial(_copy_up, device, buffer, offset, host)
        faults.retry(device.context, error, f"to receive {host.nbytes:,}", again)
    profiling.record("transfer", "to the device", time.perf_counter() - start, host.nbytes)


def download(device: Device, buffer: Buffer, offset: int, host: np.ndarray) -> None:
    """Fill a C-contiguous array from a byte offset, after the work that is queued."""
    data = host.reshape(-1).view(np.uint8)
    if buffer.__class__ is np.ndarray:
        data[:] = buffer[offset : offset + host.nbytes]
        return
    if buffer.__class__ is Shared:
        with in_turn(device.context.queue, [buffer]):
            return download(device, buffer.buffer, offset, host)
    context, start = device.context, time.perf_counter()
    context.spoil_recording()
    try:
        if device.kind == "gpu" and host.nbytes > 2 * _STAGE:
            _staged_copy(device, buffer, offset, host, up=False)
        else:
            cl.enqueue_copy(context.queue, data, buffer, src_offset=offset)
    except cl.Error as error:
        again = partial(cl.enqueue_copy, context.queue, data, buffer, src_offset=offset)
        faults.retry(context, error, f"to send {host.nbytes:,}", again)
    end = time.perf_counter()
    if end > context.trusted_until:
        faults.check_pulse(context)
    profiling.record("transfer", "to the host", end - start, host.nbytes)


@contextlib.contextmanager
def mapped(device: Device, buffer: Buffer) -> Iterator[np.ndarray]:
    """Lend a buffer's bytes for reading, after the work that is queued. A CPU copies nothing."""
    queue, shape, dtype = device.context.queue, (buffer.size,), np.dtype(np.uint8)
    device.context.spoil_recording()
    data: Any = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, shape, dtype)[0]
    try:
        yield data
    finally:
        data.base.release(queue)
