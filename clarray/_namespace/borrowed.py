"""NumPy's own functions under clarray's names. Each call goes through the counted fallback."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array.registry import dispatch


def _borrowed(twin: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return dispatch(twin, args, kwargs)

    call.__name__ = call.__qualname__ = twin.__name__
    call.__doc__ = f"Run `numpy.{twin.__name__}` on the host, and return clarray arrays."
    call.__signature__ = inspect.signature(twin)  # type: ignore[attr-defined]
    return call


apply_along_axis = _borrowed(np.apply_along_axis)
polyder = _borrowed(np.polyder)
polyint = _borrowed(np.polyint)
roots = _borrowed(np.roots)
