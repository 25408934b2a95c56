"""Finding out, once for each driver, which float arithmetic it really gets right."""

from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from . import cache
from .compiler import BuildError, build
from .context import Context
from .resources import kernel_text

_SAMPLES = 4096


class Verdict(NamedTuple):
    halves: bool  # float16 loads are exact, and stores round to nearest even
    division: bool  # float32 quotients and square roots are correctly rounded
    subnormals: bool  # float32 results are not flushed to zero


def verdict(context: Context) -> Verdict:
    """Return the verdict on a device. A driver that can't run the probe is trusted with nothing."""
    if context.verdict is None and context.is_trusted:
        context.verdict = Verdict(True, True, True)
    if context.verdict is None:
        key = "\0".join(("probe", context.identity, kernel_text("device/probe.cl")))
        saved = cache.load(key)
        if saved is None or len(saved) != len(Verdict._fields):
            try:
                saved = bytes(measure(context))
            except (BuildError, cl.Error):
                saved = bytes(len(Verdict._fields))
            if any(saved):  # a device that has been reset fails everything, but not for ever
                cache.save(key, saved)
        context.verdict = Verdict(*map(bool, saved))
    return context.verdict


def hard_halves(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return float32 values on and beside the ties between float16 values, and float16 values."""
    bits = (np.arange(count) * 0x7BFF // (count - 1)).astype(np.uint16)
    ties = (bits.view(np.float16).astype(np.float32) + (bits + 1).view(np.float16)) / 2
    ties[-1] = 65520  # the least that overflows
    near = ties.view(np.int32) + (np.arange(count, dtype=np.int32) + 1) % 3 - 1
    near[1::2] |= np.int32(-(1 << 31))
    bits[1::2] |= 0x8000
    bits[1:4] = 1, 0x7C00, 0x7E00
    return near.view(np.float32), bits.view(np.float16)


def measure(context: Context) -> Verdict:
    """Run the probe."""
    program = build(context, kernel_text("device/probe.cl"), "device/probe")[0]
    queue = cl.CommandQueue(context.cl, context.queue.device)  # a guest's may be waiting

    def run(name: str, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> None:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(context.cl, flags, hostbuf=x) for x in inputs + outputs]
        kernel: Any = cl.Kernel(program, name)
        for index, buffer in enumerate(buffers):
            kernel.set_arg(index, buffer)
        cl.enqueue_nd_range_kernel(queue, kernel, (_SAMPLES // 4,), (1,))
        for x, buffer in zip(outputs, buffers[len(inputs) :]):
            cl.enqueue_copy(queue, x, buffer)

    def equal(got: np.ndarray, expected: np.ndarray) -> bool:
        return np.array_equal(got, np.broadcast_to(expected, got.shape), equal_nan=True)

    with np.errstate(all="ignore"):
        floats, halves = hard_halves(_SAMPLES)
        narrowed, widened = (np.zeros((2, _SAMPLES), t) for t in (np.float16, np.float32))
        run("halves", [floats, halves], [narrowed, widened])
        steps = np.arange(1, _SAMPLES + 1)
        a, b = ((1 + steps * step % 3).astype(np.float32) for step in (2**0.5, 5**0.5))
        quotients, roots, products = np.zeros((3, _SAMPLES), np.float32)
        run("arithmetic", [a, b], [quotients, roots, products])
        return Verdict(
            equal(narrowed, floats.astype(np.float16)) and equal(widened, halves),
            equal(quotients, a / b) and equal(roots, np.sqrt(a)),
            bool(products.all()),
        )
