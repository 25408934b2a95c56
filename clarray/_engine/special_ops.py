"""The op table's rows for special functions, whose twins are SciPy's ufuncs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, kind
from .ops import TRANSCENDENTAL, Op

_ITERATIVE = 16 * TRANSCENDENTAL


def scipy_twin(name: str) -> Callable[..., Any]:
    """Return a function that calls SciPy's, which is imported only then."""

    def on_host(*operands: Any, **keywords: Any) -> Any:
        try:
            from scipy import special
        except ImportError:
            raise ImportError(f"{name} needs SciPy to run on the host: pip install scipy") from None
        return getattr(special, name)(*operands, **keywords)

    on_host.__name__ = name
    return on_host


def special_rows(name: str, nin: int, iterative: bool) -> dict[np.dtype, Op]:
    """Return a function's row for each dtype of its result. Complex ones have no code.

    An `iterative` function computes in float64 whatever its result is.
    """
    twin, call = scipy_twin(name), f"F({name})({', '.join('abc'[:nin])})"

    def row(result: np.dtype) -> Op:
        if kind(result) == "c":
            return Op(twin, {}, signature=lambda *_: (result,) * (nin + 1))
        inputs = (FLOAT64 if iterative else result,) * nin
        code = call if inputs[0] is result else f"CONVERT(float, {call})"
        cost = _ITERATIVE if iterative else 2 * TRANSCENDENTAL
        return Op(twin, {"f": code}, cost, signature=lambda *_: (*inputs, result))

    return {dtype: row(dtype) for dtype in (FLOAT32, FLOAT64, COMPLEX64, COMPLEX128)}
