"""Functions of several kernels, whose launches are repeated without running their Python again."""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial, wraps
from typing import Any, cast

import numpy as np

from .._engine import rows
from .._engine.allocation import make_room
from .._engine.evaluate import evaluate
from .._engine.graph import SHARED, Node, reach
from .._engine.layout import Layout
from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.options import current
from .._runtime.recording import Recording, Replay
from .facts import facts_of
from .ndarray import ndarray, node_of, wrap
from .registry import Function

# The bytes of which a pass takes about as long as its Python. For more, fusion is worth more.
LARGEST = {"cpu": 1 << 21, "gpu": 1 << 27, "host": -1}
_REMEMBERED = 512
_PLAIN = {type(None), bool, int, str, type}


class _Unfit(Exception):
    """An argument's part in the work can't be told from a key."""


class _Call:
    """What is known of the calls of a function with certain layouts and settings."""

    is_new = True  # small work is fused only when it repeats, so a first call is not kept
    is_left_alone = False
    replay: Replay | None = None
    results: list[tuple[Layout, Layout, bool, Any]]
    nbytes: int
    pack: Callable[[list[ndarray]], Any]


@lru_cache(_REMEMBERED)
def known_call(*key: Hashable) -> _Call:
    return _Call()


def _key(value: Any, device: Device, nodes: dict[Node, int]) -> Hashable:
    """Return all that may decide a function's launches. Arrays' nodes are given numbers."""
    kind = value.__class__
    if kind in _PLAIN or isinstance(value, np.dtype):
        return kind, value
    if kind is ndarray:
        node = node_of(value)
        buffer = node.buffer
        is_pooled = buffer is not None and buffer.__class__ is not np.ndarray
        if not is_pooled or node.depth == SHARED or node.device is not device:
            raise _Unfit
        place = nodes.setdefault(node, len(nodes))
        return place, value._layout, value._offset, value._is_scalar
    if kind is tuple or kind is list:
        return kind, *[_key(item, device, nodes) for item in value]
    if kind is float:
        return value.hex()
    raise _Unfit


def replayed(function: Function, even_if_fusable: bool = False) -> Function:
    """Mark a function that returns new arrays, and whose launches don't depend on any elements.

    If its first argument is a stored array of moderate size, and it needs several kernels, its
    results are computed at once. A later call with the same layouts and settings only launches.
    """

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not args or args[0].__class__ is not ndarray:
            return function(*args, **kwargs)
        node = node_of(args[0])
        device = node.device
        if node.loop or args[0]._layout.nbytes > LARGEST[device.kind]:
            return function(*args, **kwargs)
        with lock:
            known = None
            if device.context.recording is None and current().fusion:
                nodes: dict[Node, int] = {}
                try:
                    key = [_key(value, device, nodes) for value in (*args, *kwargs.values())]
                    known = known_call(function, device, *key, *kwargs)
                    buffers = [node.buffer for node in nodes]
                except _Unfit:
                    pass
            if known and known.replay:
                try:
                    return _replay(known, known.replay, buffers)
                except MemoryError:
                    pass  # the long way may find some
            elif known and not known.is_left_alone:
                work = partial(function, *args, **kwargs)
                return _record(known, device, buffers, work, even_if_fusable)
        return function(*args, **kwargs)

    return cast(Function, call)


def always_replayed(function: Function) -> Function:
    """Do what `replayed` does, for a function whose one kernel is not worth the Python to fuse."""
    return replayed(function, True)


def _replay(known: _Call, replay: Replay, inputs: list[Buffer]) -> Any:
    make_room(replay.device, known.nbytes)
    arrays = []
    for buffer, (whole, view, is_scalar, extent) in zip(replay.run(inputs), known.results):
        node = Node(replay.device, whole, None, ())
        node.buffer = buffer
        if extent:
            facts_of(node).extent = extent
        arrays.append(wrap(node, view, is_scalar))
    return known.pack(arrays)


def _record(
    known: _Call, device: Device, inputs: list[Buffer], work: partial[Any], even_if_fusable: bool
) -> Any:
    try:
        recording = device.context.recording = Recording(inputs)
        recording.is_spoiled = rows.are_waiting()  # which would run in between
        result = work()
        arrays = list(result) if isinstance(result, tuple) else [result]
        given = {*map(id, (*work.args, *work.keywords.values()))}  # as `out` is
        own = [x for x in arrays if x.__class__ is ndarray and id(x) not in given]
        nodes = [x._node for x in own if x._base is None]
        is_worth_it = even_if_fusable or any(
            recording.is_new(node.buffer) or (node.rows and node.rows.segments > 1)
            for node in reach(nodes, Node.sources)
        )
        if len(set(nodes)) < len(arrays) or not is_worth_it:
            known.is_left_alone = True  # to fuse with what follows
            return result
        evaluate(nodes)
    finally:
        device.context.recording = None
    buffers = [node.buffer for node in nodes]
    if not all(map(recording.is_new, buffers)):
        known.is_left_alone = True
    elif not known.is_new:
        known.results = [
            (x._node.layout, x._layout, x._is_scalar, facts_of(x._node).extent) for x in arrays
        ]
        known.nbytes = sum(x.nbytes for x in arrays)
        known.pack = getattr(result, "_make", tuple) if isinstance(result, tuple) else _only
        known.replay = recording.finish(device, buffers)
    known.is_new = False
    return result


def _only(arrays: list[ndarray]) -> ndarray:
    return arrays[0]
