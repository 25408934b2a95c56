"""NumPy's objects that build arrays from slices: `mgrid`, `ogrid`, `r_` and `c_`."""

import math
from typing import Any

import numpy as np

from .._array.convert import as_array, common_device
from .._array.ndarray import ndarray
from .joining import column_stack, concatenate, stack
from .manipulation import atleast_1d
from .ranges import arange, linspace, meshgrid


def _bounds(item: slice) -> tuple[Any, Any, Any]:
    return 0 if item.start is None else item.start, item.stop, 1 if item.step is None else item.step


class _Grid:
    """Index this with slices to get coordinates. An imaginary step is a number of points."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice) and not np.iscomplexobj(key.step):
            return arange(*_bounds(key))
        ranges = [_bounds(item) for item in ((key,) if isinstance(key, slice) else key)]
        dtype = np.result_type(*(abs(value) for bounds in ranges for value in bounds))
        axes = []
        for start, stop, step in ranges:
            if np.iscomplexobj(step):
                count = int(abs(step))
                step = (stop - start) / max(count - 1, 1)
            else:
                count = math.ceil((stop - start) / step)
            axes.append(arange(count, dtype=dtype) * step + start)
        if isinstance(key, slice):
            return axes[0]
        grids = meshgrid(*axes, copy=False, sparse=self._sparse, indexing="ij")
        return grids if self._sparse else stack(grids)


class _Joiner:
    """Index this with arrays, scalars and slices to join them."""

    def __init__(self, join: Any) -> None:
        self._join = join

    def __getitem__(self, key: Any) -> ndarray:
        items = key if isinstance(key, tuple) else (key,)
        device = common_device(*items)

        def operand(item: Any) -> Any:
            if isinstance(item, str):
                raise TypeError(f"clarray's r_ and c_ take no directives such as {item!r}")
            if not isinstance(item, slice):
                return item if np.isscalar(item) else as_array(item, device)
            start, stop, step = _bounds(item)
            if np.iscomplexobj(step):
                return linspace(start, stop, int(abs(step)), device=device)
            return arange(start, stop, step, device=device)

        operands = [operand(item) for item in items]
        dtype = np.result_type(*operands)
        return self._join([as_array(x, device, dtype) for x in operands])


mgrid, ogrid = _Grid(sparse=False), _Grid(sparse=True)
r_ = _Joiner(lambda pieces: concatenate([atleast_1d(x) for x in pieces]))
c_ = _Joiner(column_stack)
