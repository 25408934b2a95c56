"""The type of clarray's elementwise functions."""

from functools import cache
from typing import Any

import numpy as np

from .._array.apply import apply, apply_into
from .._array.convert import as_array, as_arrays, common_device, convert, ordered_layout
from .._array.fallback import fallback
from .._array.fancy import apply_at
from .._array.ndarray import ndarray
from .._array.reduce import axes_of
from .._array.registry import IMPLEMENTATIONS
from .._array.scan import accumulate
from .._array.values import obstacle
from .._array.views import stretched
from .._array.write import deliver, single_out
from .._engine.dtypes import BOOL, INT64, canonical
from .._engine.loops import can_reduce
from .._engine.ops import OPS, PAIRS, Op
from .joining import concatenate
from .segments import reduce_at
from .statistics import reduce_with


def call_with_keywords(
    op: Op, operands: tuple[Any, ...], out: Any, where: Any, casting: Any, order: Any, dtype: Any
) -> Any:
    """Apply a row of the op table with the keywords of a ufunc."""
    dtype = None if dtype is None else canonical(dtype)
    if isinstance(out, tuple):
        if len(out) != 1:
            raise ValueError(f"{op.name} has one result, but out has {len(out)} entries")
        (out,) = out
    if out is not None and out is not ...:
        if order != "K":
            ordered_layout(BOOL, (), order)  # for its error; `out` has an order of its own
        return apply_into(out, op, *operands, dtype=dtype, casting=casting, where=where)
    result = apply(op, *operands, dtype=dtype, casting=casting)
    if where is not True:  # NumPy leaves skipped elements undefined, but the mask shapes the result
        result = apply_into(apply(OPS[np.where], where, result, result), op, *operands,
                            dtype=dtype, casting=casting, where=where)  # fmt: skip
    if order in ("A", "a"):
        fortran = all(x.flags.f_contiguous for x in operands if hasattr(x, "flags"))
        order = "F" if fortran else "C"
    result._is_scalar &= out is None
    return result if order == "K" else convert(result, result.dtype, order)


@cache
def _loop_dtype(twin: np.ufunc, source: np.dtype, dtype: Any, out: Any) -> np.dtype:
    """Ask NumPy in which dtype it would reduce, with an array that has no elements."""
    if out is not None and dtype is None:
        dtypes = twin.resolve_dtypes((out, source, None), reduction=True, casting="unsafe")
        return canonical(dtypes[0])
    return canonical(twin.reduce(np.empty((1, 0), dtype or source), dtype=dtype).dtype)


def _reduced_dtype(twin: np.ufunc, x: ndarray, dtype: Any, out: Any) -> np.dtype:
    wanted = None if dtype is None else canonical(dtype)
    return _loop_dtype(twin, x.dtype, wanted, getattr(out, "dtype", None))


class ufunc:
    """An elementwise function with the keywords, attributes and methods of NumPy's ufuncs.

    `subok` changes nothing, because the array type has no subclasses.
    """

    signature = None

    def __init__(self, twin: np.ufunc, doc: str) -> None:
        self._twin: Any = twin
        self._ops = PAIRS.get(twin) or (OPS[twin],)
        self._op = self._ops[0]
        self.__name__, self.__module__, self.__doc__ = twin.__name__, "clarray", doc
        self.nin, self.nout, self.nargs = twin.nin, twin.nout, twin.nargs
        self.identity, self.types, self.ntypes = twin.identity, twin.types, twin.ntypes
        IMPLEMENTATIONS[twin] = self
        for method in ("reduce", "accumulate", "reduceat", "outer", "at"):
            IMPLEMENTATIONS[getattr(twin, method)] = getattr(self, method)

    def __repr__(self) -> str:
        return f"<clarray ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        """Pickle by name."""
        return self.__name__

    def _require_binary(self, method: str, nout: int | None = 1) -> None:
        if self.nin != 2 or nout not in (None, self.nout):
            raise ValueError(f"{self.__name__}.{method} needs two operands and one result")

    def _on_host(self, method: str, *args: Any, **keywords: Any) -> Any:
        reason = "it has no device implementation for these arguments"
        return fallback(getattr(self._twin, method), args, keywords, reason)

    def reduce(
        self,
        array: Any,
        /,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> ndarray:
        """Combine the elements along some axes."""
        self._require_binary("reduce")
        x = as_array(array)
        if not x.ndim and axis in (0, -1):
            axis = None
        if initial is np._NoValue:
            initial = None
        out = single_out(out)
        axes, dtype = axes_of(x, axis), _reduced_dtype(self._twin, x, dtype, out)
        if can_reduce(self._op):
            return reduce_with(self._twin, x, axes, dtype, out, keepdims, initial, where)
        if len(axes) != 1 or where is not True or not x.size:
            start = {} if initial is None else {"initial": initial}
            return self._on_host("reduce", x, axes, dtype, out, keepdims, where=where, **start)
        # The order matters, so this is the last of the running results.
        before = (slice(None),) * axes[0]
        if initial is not None:
            first = stretched(as_array(initial, x.device, dtype), x[(*before, slice(1))].shape)
            x = concatenate((first, convert(x, dtype)), axes[0])
        running = accumulate(self._op, x, axes[0], dtype)
        last = running[(*before, slice(-1, None) if keepdims else -1)]
        return deliver(last.copy(), out, "unsafe")

    def accumulate(
        self, array: Any, /, axis: Any = 0, dtype: Any = None, out: Any = None
    ) -> ndarray:
        """Return the running results of `reduce` along an axis."""
        self._require_binary("accumulate")
        x = as_array(array)
        out = single_out(out)
        if x.ndim and (axis is None or isinstance(axis, tuple)):
            axis, *others = axes_of(x, axis)
            if others:
                raise ValueError("accumulate does not allow multiple axes")
        result = accumulate(self._op, x, axis, _reduced_dtype(self._twin, x, dtype, out))
        return deliver(result, out, "unsafe")

    def reduceat(
        self, array: Any, /, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None
    ) -> ndarray:
        """Reduce the slices of an axis that start at `indices`."""
        self._require_binary("reduceat")
        x, out = as_array(array, common_device(array, indices)), single_out(out)
        if not x.ndim:
            raise TypeError(f"{self.__name__}.reduceat needs an array with at least one axis")
        starts = as_array(indices, x.device, None if hasattr(indices, "dtype") else INT64)
        if not np.can_cast(starts.dtype, INT64):
            raise TypeError(f"indices of {starts.dtype} cannot safely be cast to int64")
        if starts.ndim != 1:
            raise ValueError(f"indices must be a vector, not of shape {starts.shape}")
        axes, dtype = axes_of(x, axis), _reduced_dtype(self._twin, x, dtype, out)
        if len(axes) != 1:
            raise ValueError("reduceat does not allow multiple axes")
        if not can_reduce(self._op) or obstacle(x.device, x.dtype, dtype):
            return self._on_host("reduceat", x, starts, axis=axes[0], dtype=dtype, out=out)
        result = reduce_at(self._twin, x, convert(starts, INT64), axes[0], dtype)
        return deliver(result, out, "unsafe")

    def outer(self, x1: Any, x2: Any, /, **keywords: Any) -> Any:
        """Apply the function to every pair of elements. The shape is `x1.shape + x2.shape`."""
        self._require_binary("outer", nout=None)
        x1, x2 = as_arrays(x1, x2)
        return IMPLEMENTATIONS[self._twin](x1[(..., *[None] * x2.ndim)], x2, **keywords)

    def at(self, x: Any, indices: Any, values: Any = None, /) -> None:
        """Apply the function in place at `indices`, once for each time that an index appears."""
        if self.nout != 1:
            raise ValueError(f"{self.__name__}.at needs a function with one result")
        if isinstance(x, ndarray):
            apply_at(self._op, x, indices, values)
        else:  # a NumPy array, with indices or values from a device
            self._on_host("at", x, indices, *([] if values is None else [values]))

    def _call_for_pair(
        self, operands: tuple[Any, ...], outs: tuple[Any, Any], out: Any, *keywords: Any
    ) -> tuple[ndarray, ndarray]:
        if out is not None:
            if not isinstance(out, tuple) or any(x is not None for x in outs):
                raise TypeError("give the outputs either by position, or as one tuple named out")
            if len(out) != 2:
                raise ValueError(f"{self.__name__} has two results, but out has {len(out)} entries")
            outs = out
        where, casting, order, dtype = keywords
        if dtype is not None and self.nin == 1:
            operands, dtype = (as_array(operands[0]).astype(dtype, casting=casting),), None
        if outs[0] is not None:  # writing the first result must not change the second
            operands = tuple(x.copy() if hasattr(x, "flags") else x for x in operands)
        first, second = (
            call_with_keywords(op, operands, target, where, casting, order, dtype)
            for op, target in zip(self._ops, outs)
        )
        return first, second


class UnaryUfunc(ufunc):
    def __call__(
        self,
        x: Any,
        /,
        out: Any = None,
        *,
        where: Any = True,
        casting: str = "same_kind",
        order: str = "K",
        dtype: Any = None,
        subok: bool = True,
    ) -> ndarray:
        if out is None and where is True and order == "K" and dtype is None:
            return apply(self._op, x, casting=casting)
        return call_with_keywords(self._op, (x,), out, where, casting, order, dtype)


class BinaryUfunc(ufunc):
    def __call__(
        self,
        x1: Any,
        x2: Any,
        /,
        out: Any = None,
        *,
        where: Any = True,
        casting: str = "same_kind",
        order: str = "K",
        dtype: Any = None,
        subok: bool = True,
    ) -> ndarray:
        if out is None and where is True and order == "K" and dtype is None:
            return apply(self._op, x1, x2, casting=casting)
        return call_with_keywords(self._op, (x1, x2), out, where, casting, order, dtype)


class UnaryPairUfunc(ufunc):
    def __call__(
        self,
        x: Any,
        /,
        out1: Any = None,
        out2: Any = None,
        *,
        out: Any = None,
        where: Any = True,
        casting: str = "same_kind",
        order: str = "K",
        dtype: Any = None,
        subok: bool = True,
    ) -> tuple[ndarray, ndarray]:
        return self._call_for_pair((x,), (out1, out2), out, where, casting, order, dtype)


class BinaryPairUfunc(ufunc):
    def __call__(
        self,
        x1: Any,
        x2: Any,
        /,
        out1: Any = None,
        out2: Any = None,
        *,
        out: Any = None,
        where: Any = True,
        casting: str = "same_kind",
        order: str = "K",
        dtype: Any = None,
        subok: bool = True,
    ) -> tuple[ndarray, ndarray]:
        return self._call_for_pair((x1, x2), (out1, out2), out, where, casting, order, dtype)
