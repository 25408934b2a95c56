"""Elementwise operations: promotion, broadcasting, and a new pending node."""

import operator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .._engine import loops
from .._engine.defer import defer
from .._engine.dtypes import WEAK, canonical, kind, needs_fp64
from .._engine.graph import Node
from .._engine.layout import (
    CACHED,
    Layout,
    axis_order,
    broadcast,
    broadcast_shapes,
    dense_strides,
    layout,
)
from .._engine.ops import OPS, WHOLE_POWER, Op
from .._engine.trace import MANY_COPIES
from .._runtime.device import Device
from .._runtime.discovery import default_device
from .convert import as_array, as_mask, cast_edge, common_device, filled
from .fallback import fallback
from .ndarray import alias, ndarray, node_of, wrap
from .registry import IMPLEMENTATIONS, implements
from .transfer import host_array
from .values import constant, edge_of, obstacle
from .write import check_writeable, deliver, write_edge

_POWER, _WHERE = OPS[np.power], OPS[np.where]
_SHORTCUTS = {2: OPS[np.square], 0.5: OPS[np.sqrt], -1: OPS[np.reciprocal]}
_WHOLE_EXPONENTS = frozenset(range(-16, 17)) - {0}
_WORTH_PACKING, _LONG_ROW = 1 << 19, 16  # elements in a result, and along its innermost axis
_COMPARISONS = {
    OPS[np.equal]: operator.eq,
    OPS[np.not_equal]: operator.ne,
    OPS[np.less]: operator.lt,
    OPS[np.less_equal]: operator.le,
    OPS[np.greater]: operator.gt,
    OPS[np.greater_equal]: operator.ge,
}


@dataclass(frozen=True, slots=True)
class _Call:
    """What an operation makes of operands of certain layouts and types."""

    loop: loops.Loop | None
    result: Layout
    dtypes: tuple[np.dtype, ...]  # to which the operands are cast
    views: tuple[Layout | None, ...]  # of arrays that serve as they are, broadcast to the result
    needs_fp64: bool


@lru_cache(CACHED)
def _signature(op: Op, dtype: Any, casting: Any, *types: Any) -> tuple[np.dtype, ...]:
    """Return the dtypes of an operation's inputs and result, by NumPy's rules."""
    if op.signature:
        return tuple(map(canonical, op.signature(*types)))
    twin: Any = op.twin
    if all(t is int for t in types):  # NumPy would compare these as Python objects
        types = (np.dtype(int),) * len(types)
    wanted = {} if dtype is None else {"signature": (None,) * len(types) + (dtype,)}
    return tuple(map(canonical, twin.resolve_dtypes((*types, None), casting=casting, **wanted)))


def _is_worth_packing(x: Layout, result: Layout) -> bool:
    """Say whether a broadcast would gather the same scattered elements again and again."""
    if result.size < max(_WORTH_PACKING, MANY_COPIES["cpu"] * x.size):
        return False
    steps = [abs(step) for step in broadcast(x, result.shape).strides]
    inner = max(range(len(steps)), key=lambda axis: (result.strides[axis] == 1, result.shape[axis]))
    return result.shape[inner] >= _LONG_ROW and 1 < steps[inner] == min(filter(None, steps))


@lru_cache(CACHED)
def _resolve(op: Op, dtype: Any, casting: Any, *operands: Any) -> _Call | None:
    """Each operand is an array's layout, or another object's class. None if that is no scalar."""
    types = []
    for x in operands:
        if isinstance(x, Layout):
            types.append(x.dtype)
        elif x is bool or issubclass(x, np.generic):
            types.append(canonical(x))
        elif x in WEAK:
            types.append(x)
        else:
            return None
    *inputs, result = _signature(op, dtype, casting, *types)
    arrays = [x for x in operands if isinstance(x, Layout)]
    shape = broadcast_shapes(*(x.shape for x in arrays))
    order = axis_order(*(broadcast(x, shape).strides for x in arrays)) if shape else None
    whole = layout(result, shape, dense_strides(shape, order))
    views = [
        broadcast(x, shape)
        if isinstance(x, Layout) and x.dtype is wanted and not _is_worth_packing(x, whole)
        else None
        for x, wanted in zip(operands, inputs)
    ]
    return _Call(
        loops.bind(op, tuple(inputs), result),
        whole,
        tuple(inputs),
        tuple(views),
        any(map(needs_fp64, (*inputs, result, *(x.dtype for x in arrays)))),
    )


def _plain(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return operands as arrays and scalars."""
    device = common_device(*operands)

    def simplify(x: Any) -> Any:
        if x.__class__ in (ndarray, bool, *WEAK):
            return x
        host = host_array(x)
        return as_array(host, device) if host.ndim else host[()]

    return tuple(map(simplify, operands))


@lru_cache(CACHED)
def _direct(op: Op, device: Device, *operands: Any) -> _Call | None:
    """Return what `_resolve` does, if the call needs no cast, no check and no fallback."""
    call = _resolve(op, None, "same_kind", *operands)
    if not call or not call.loop or op is _POWER or device.is_host:
        return None
    casts = [isinstance(x, Layout) and not view for x, view in zip(operands, call.views)]
    return None if any(casts) or (call.needs_fp64 and not device.fp64) else call


def _compute(op: Op, operands: tuple[Any, ...], dtype: Any, casting: Any) -> Node | ndarray:
    """Return a new node without an owner, or an array if the result came another way."""
    x = operands[0]
    is_usual = x.__class__ is ndarray and dtype is None and casting == "same_kind"
    if is_usual and len(operands) == 1 and x._base is None:
        here = x._node.device
        if direct := _direct(op, here, x._layout):
            return defer(here, direct.result, direct.loop, ((x._node, 0, direct.views[0]),))  # type: ignore[arg-type]
    elif is_usual and len(operands) == 2 and (quick := operate(op, x, operands[1], False, False)):
        return quick
    call = _resolve(
        op,
        dtype,
        casting,
        *[x._layout if x.__class__ is ndarray else x.__class__ for x in operands],
    )
    if call is None:
        return _compute(op, _plain(operands), dtype, casting)
    loop, result, dtypes = call.loop, call.result, call.dtypes

    device = None
    for x in operands:
        if x.__class__ is ndarray:
            here = (x._node if x._base is None else x._base._node).device
            if here is not device:
                device = here if device is None else common_device(*operands)
    device = device or default_device()
    if loop is None or device.is_host or (call.needs_fp64 and not device.fp64):
        reason = obstacle(
            device, result.dtype, *dtypes, *(x.dtype for x in operands if x.__class__ is ndarray)
        )
        keywords = {} if dtype is None else {"dtype": dtype, "casting": casting}
        return _on_host(
            op, operands, keywords, reason or f"it has no kernel for {dtypes[0]}", device
        )
    if op is _POWER and (special := _power(operands[0], operands[1], result)):
        return _compute(special, operands[: 2 if special is WHOLE_POWER else 1], None, casting)

    args: list[Any] = []
    for x, wanted, view in zip(operands, dtypes, call.views):
        if view is not None and x._base is None:
            args.append((x._node, 0, view))
        elif x.__class__ is ndarray:
            packs = view is None and x._layout.dtype is wanted and device.kind == "cpu"
            node, offset, own = cast_edge(device, edge_of(x.copy("K") if packs else x), wanted)
            is_same = view is not None and own is x._layout
            args.append((node, offset, view if is_same else broadcast(own, result.shape)))
        else:
            try:
                args.append(constant(device, x, wanted, result.shape))
            except OverflowError:
                if op not in _COMPARISONS or kind(wanted) not in "iu":
                    raise
                # An integer beyond the dtype's range compares with every element as with 0.
                answer = _COMPARISONS[op](*(x if y is x else 0 for y in operands))
                return filled(device, result, answer)
    return defer(device, result, loop, tuple(args))


def _on_host(op: Op, operands: Any, keywords: dict[str, Any], reason: str, device: Any) -> ndarray:
    result = fallback(op.twin, operands, keywords, reason, device)
    is_shared = result._base is not None or any(result is x for x in operands)
    return result.copy("K") if is_shared else result


def _power(base: Any, exponent: Any, result: Layout) -> Op | None:
    """Check an exponent, and return a cheaper operation that serves for it, if any."""
    if kind(result.dtype) == "i" and result.size:
        if exponent.__class__ is not ndarray:
            negative = exponent < 0
        else:
            negative = kind(exponent.dtype) == "i" and IMPLEMENTATIONS[np.min](exponent) < 0
        if negative:
            raise ValueError("Integers to negative integer powers are not allowed.")
    if (
        base.__class__ is ndarray
        and base.dtype is result.dtype
        and exponent.__class__ in (int, float)
    ):
        is_whole = kind(result.dtype) == "f" and exponent in _WHOLE_EXPONENTS
        return _SHORTCUTS.get(exponent, WHOLE_POWER if is_whole else None)
    return None


@implements("apply")
def apply(op: Op, *operands: Any, dtype: Any = None, casting: Any = "same_kind") -> ndarray:
    """Return a row of the op table applied to arrays, scalars or host data."""
    result = _compute(op, operands, dtype, casting)
    if result.__class__ is Node:
        return wrap(result, None, not result.layout.shape and op is not _WHERE)
    return result  # type: ignore[return-value]


@implements("operate")
def operate(op: Op, x: ndarray, other: Any, reflected: bool, wraps: bool = True) -> Any:
    """Return `apply(op, x, other)`, or if `reflected`, `apply(op, other, x)`.

    The commonest case takes half the time here. Unless it `wraps`, this returns the node for that
    case, and None for any other.
    """
    node = x._node if x._base is None else x._base._node
    device, own = node.device, x._layout
    call = edge = None
    if own.dtype is not node.layout.dtype:
        pass
    elif other.__class__ is ndarray:
        second = other._node if other._base is None else other._base._node
        key = other._layout
        if second.device is device and key.dtype is second.layout.dtype:
            call = _direct(op, device, key, own) if reflected else _direct(op, device, own, key)
            if call:
                edge = second, other._offset, call.views[not reflected]
    else:
        key = other.__class__
        call = _direct(op, device, key, own) if reflected else _direct(op, device, own, key)
        if call:
            try:  # noqa: SIM105 (which would be slower)
                edge = constant(device, other, call.dtypes[not reflected], call.result.shape)
            except OverflowError:
                pass
    if call is None or edge is None:
        return (apply(op, other, x) if reflected else apply(op, x, other)) if wraps else None
    first = node, x._offset, call.views[reflected]
    node = defer(device, call.result, call.loop, (edge, first) if reflected else (first, edge))  # type: ignore[arg-type]
    return wrap(node, None, not call.result.shape) if wraps else node


@implements("apply_into")
def apply_into(
    out: Any,
    op: Op,
    *operands: Any,
    dtype: Any = None,
    casting: Any = "same_kind",
    where: Any = True,
) -> Any:
    """Write an operation's result to `out` wherever `where` is true, and return `out`."""
    if not isinstance(out, (ndarray, np.ndarray)):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if out.__class__ is ndarray:
        check_writeable(out)
    result = _compute(op, operands, dtype, casting)
    if isinstance(result, Node):
        # A node without an owner is not stored for its own sake when `out` is among its inputs.
        view = result.layout
        if where is True and out.__class__ is ndarray and node_of(out).device is result.device:
            wanted = out._layout
            if view.dtype is wanted.dtype and view.shape == wanted.shape:
                write_edge(out, result.whole)
                return out
        result = wrap(result)
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(
            f"cannot cast the result of {op.name} from {result.dtype} to {out.dtype} "
            f"by the rule {casting!r}"
        )
    if out.__class__ is ndarray and not any(x.__class__ is ndarray for x in operands):
        result = result.to_device(out.device)
    result = alias(result, result._offset, broadcast(result._layout, out.shape))
    if where is not True:
        mask = as_mask(where, result.device)
        result = apply(_WHERE, mask, result.astype(out.dtype, copy=False), out)
    return deliver(result, out, "unsafe")
