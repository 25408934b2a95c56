"""The process that runs candidates. It answers pickled calls on its standard input and output."""

import math
import os
import pickle
import queue
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

import clarray as xp

from .._array import products, replay
from .._array.values import stored
from .._engine import elementwise, gemm, schedule
from .._engine.gemm import cpu, hopper, mma
from .._engine.linalg import substitute
from .._runtime.discovery import default_device
from .._runtime.kernel import Kernel
from .._runtime.tuning import Table, impose
from .cases import Case, Expected

_BATCH_SECONDS = 0.002  # shorter calls are timed several at a time
_WHOLE = 1 << 18  # a result of up to this many elements is read back whole
# For each compute unit, several times what any device does: flops a second, and bytes a second.
_PEAKS = {"gpu": (4e13, 5e11), "cpu": (2e12, 1e12)}
_PLANS: tuple[Any, ...] = (  # the caches that hold tuned values
    replay.known_call,
    products._plan,
    gemm.launcher,
    mma._option_sets,
    cpu.processor,
    substitute._parameters,
    elementwise.plan_elementwise,
    schedule.schedule_for,
)


class Rejected(Exception):
    """A candidate is unsound. The message says why."""


class Setting(NamedTuple):
    """All the parameters to run with, and whether to hide PTX."""

    tables: Sequence[Table] = ()
    portable: bool = False


class Measurement(NamedTuple):
    seconds: float
    error: float  # beyond rounding's own, as a share of what is allowed; 0 if too few to tell


def _adopt(setting: Setting) -> None:
    device = default_device()
    device.ptx = device.sm > 0 and "ptx" not in device.disabled and not setting.portable
    impose(device, setting.tables)
    for plans in _PLANS:
        plans.cache_clear()


def _prepare(case: Case) -> Callable[[], xp.ndarray]:
    """Make a case's operands, and return a function that enqueues it."""
    _adopt(Setting())
    operands = [x.on_device() for x in case.operands()]
    xp.synchronize(operands)
    return partial(_enqueue, case, operands)


def _enqueue(case: Case, operands: Sequence[xp.ndarray]) -> xp.ndarray:
    result = case.run(*operands)
    stored(result)
    return result


class _PoisonedPool:
    """A memory pool whose buffers come filled with NaN."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pool, name)

    def allocate(self, size: int) -> Any:
        buffer, nan = self._pool.allocate(size), np.array([-1], np.int32)
        cl.enqueue_fill_buffer(default_device().context.queue, buffer, nan, 0, size // 4 * 4)
        return buffer


@contextmanager
def _poisoned_memory() -> Iterator[None]:
    context: Any = default_device().context
    pool, context.pool = context.pool, _PoisonedPool(context.pool)
    try:
        yield
    finally:
        context.pool = pool


@lru_cache(32)
def _expected(case: Case) -> Expected:
    return case.expected()


def _check(case: Case, call: Callable[[], xp.ndarray]) -> float:
    """Run a case on poisoned memory, and return its error. This leaves the default parameters."""
    rows, columns, values, bounds = _expected(case)
    with _poisoned_memory():
        result = call()
        _adopt(Setting())
        flat, places = result.reshape(-1), rows[:, None] * result.shape[1] + columns
        if flat.size <= _WHOLE:
            whole = np.array(flat)
            has_holes, got = np.isnan(whole).any(), whole[places]
        else:
            has_holes, got = bool(xp.any(xp.isnan(flat))), np.array(flat[xp.asarray(places)])
    if has_holes:
        raise Rejected("left part of its result unwritten")
    with np.errstate(all="ignore"):
        best = values.astype(got.dtype)
        errors = np.where(got == best, 0, (abs(got - values) - abs(best - values)) / bounds)
    if not (errors <= 1).all():
        raise Rejected("gave wrong numbers")
    return math.sqrt(np.mean(errors**2)) if errors.size >= 128 else 0


def _seconds(case: Case, call: Callable[[], xp.ndarray], repeats: int = 1) -> float:
    device, start = default_device(), time.perf_counter()
    for _ in range(repeats):
        call()
    device.finish()
    seconds, (flops, nbytes) = (time.perf_counter() - start) / repeats, _PEAKS[device.kind]
    if seconds * device.compute_units < max(case.flops / flops, case.nbytes / nbytes):
        raise Rejected("finished faster than is physically possible")
    return seconds


def _repeats(seconds: float) -> int:
    return min(math.ceil(_BATCH_SECONDS / seconds), 50)


def measure(setting: Setting, case: Case, samples: int) -> Measurement:
    """Time a case, and then check it, so that a reset during the timing cannot pass."""
    call = _prepare(case)
    _adopt(setting)
    _seconds(case, call)  # this one compiles
    times = [_seconds(case, call)]
    times += [_seconds(case, call, _repeats(times[0])) for _ in range(samples)]
    return Measurement(min(times), _check(case, call))


def duel(settings: Sequence[Setting], case: Case, rounds: int) -> np.ndarray:
    """Time two settings in turns. Return a row of times for each."""
    call, times, repeats = _prepare(case), np.zeros((2, rounds)), 0
    for turn in range(rounds):
        for side in (0, 1) if turn % 2 else (1, 0):
            _adopt(settings[side])
            first = _seconds(case, call)  # this one plans
            repeats = repeats or _repeats(min(first, _seconds(case, call)))
            times[side, turn] = min(_seconds(case, call, repeats) for _ in range(2))
    _adopt(settings[1])
    _check(case, call)
    return times


def precompile(setting: Setting, cases: Sequence[Case]) -> None:
    """Put the cases' kernels in the disk cache. From then on, this process launches nothing."""
    Kernel.launch = lambda *args: None  # type: ignore[method-assign]
    hopper.passes_check = mma.passes_check = lambda *args: True
    context = default_device().context
    for case in cases:
        operands, known = [x.blank() for x in case.operands()], set(context.programs)
        # The second pass loads the saved binaries, which NVIDIA's driver compiles and caches too.
        for _ in range(2):
            for key in set(context.programs) - known:
                del context.programs[key]
            _adopt(setting)
            _enqueue(case, operands)
    if context.pool.managed_bytes > 1 << 31:
        context.pool.free_held()


def open_device() -> None:
    default_device().finish()


def serve() -> None:
    """Answer each `(function, arguments)` with its result, or with `Rejected`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            with suppress(EOFError):
                while True:
                    calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the tuner has gone, and a kernel may be hanging

    threading.Thread(target=listen, daemon=True).start()
    warnings.filterwarnings("error", module="clarray")  # a step down to another kernel is a failure
    while True:
        function, arguments = calls.get()
        try:
            with xp.options(fallback="raise", fusion=True):
                answer = function(*arguments)
        except Rejected as verdict:
            answer = verdict
        except Exception as error:
            answer = Rejected(f"raised {type(error).__name__}: {error}".splitlines()[0])
        answers.write(pickle.dumps(answer))
        answers.flush()
