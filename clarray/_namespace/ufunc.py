"""The type of clarray's elementwise functions."""

from typing import Any

import numpy as np

from .._array.apply import apply, apply_into
from .._array.convert import convert
from .._array.ndarray import ndarray
from .._array.registry import IMPLEMENTATIONS
from .._engine.dtypes import canonical
from .._engine.ops import OPS


class ufunc:
    """An elementwise function that takes the keywords of NumPy's ufuncs."""

    def __init__(self, twin: np.ufunc, doc: str) -> None:
        self._twin, self._op = twin, OPS[twin]
        self.__name__, self.__doc__ = twin.__name__, doc
        IMPLEMENTATIONS[twin] = self

    def __repr__(self) -> str:
        return f"<clarray ufunc {self.__name__!r}>"

    def _call(
        self, operands: tuple[Any, ...], out: Any, where: Any, casting: Any, order: Any, dtype: Any
    ) -> Any:
        dtype = None if dtype is None else canonical(dtype)
        if isinstance(out, tuple):
            (out,) = out
        if out is not None:
            return apply_into(out, self._op, *operands, dtype=dtype, casting=casting, where=where)
        # Without `out`, NumPy leaves undefined the elements that `where` skips.
        result = apply(self._op, *operands, dtype=dtype, casting=casting)
        return result if order == "K" else convert(result, result.dtype, order)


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
    ) -> ndarray:
        return self._call((x,), out, where, casting, order, dtype)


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
    ) -> ndarray:
        return self._call((x1, x2), out, where, casting, order, dtype)
