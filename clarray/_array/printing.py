"""`repr` and `str`, which look like NumPy's and fetch only the elements that are shown."""

from typing import Any

import numpy as np

from .._engine.layout import layout
from .ndarray import alias, ndarray
from .registry import implements
from .transfer import to_host


def _shown(x: ndarray) -> np.ndarray:
    """Return a NumPy array that prints as `x` does. Elements that are elided may be missing."""
    settings = np.get_printoptions()
    edge = settings["edgeitems"]
    if x.size <= max(settings["threshold"], 1 << 16) or edge < 1:
        return to_host(x)
    # Each long axis becomes (head or tail, item). Untouched pages of zeros take no memory.
    shape, strides, targets = [], [], []
    for n, stride in zip(x.shape, x._layout.strides):
        elided = n > 2 * edge
        shape += [2, edge] if elided else [n]
        strides += [(n - edge) * stride, stride] if elided else [stride]
        targets.append([*range(edge), *range(n - edge, n)] if elided else list(range(n)))
    corners = to_host(alias(x, x._offset, layout(x.dtype, tuple(shape), tuple(strides))))
    host = np.zeros(x.shape, x.dtype)
    host[np.ix_(*targets)] = corners.reshape([len(target) for target in targets])
    return host


@implements(np.array_repr)
def array_repr(x: ndarray, *args: Any, **kwargs: Any) -> str:
    return np.array_repr(_shown(x), *args, **kwargs)


@implements(np.array_str)
def array_str(x: ndarray, *args: Any, **kwargs: Any) -> str:
    return np.array_str(_shown(x), *args, **kwargs)
