"""What the routines share: their operands, and `out = alpha * x + beta * y`."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, common_device, convert, filled
from .._array.ndarray import ndarray, node_of
from .._array.products import product_dtype
from .._array.values import edge_of, obstacle
from .._array.write import check_writeable, deliver, write_edge
from .._engine.dtypes import COMPLEX64, FLOAT32, canonical, kind, part, widened
from .._engine.layout import Shape, layout
from .._engine.ops import OPS

ADD, MULTIPLY, WHERE = OPS[np.add], OPS[np.multiply], OPS[np.where]


def operands(name: str, out: Any, *given: Any) -> tuple[list[ndarray], np.dtype]:
    """Return arrays on the device of `out`, and their common dtype."""
    device = common_device(out, *given)
    arrays = [as_array(x, device) for x in given]
    dtype = reduce(product_dtype, [x._layout.dtype for x in arrays])
    if kind(dtype) not in "fc":
        raise TypeError(f"{name} takes floating-point or complex arrays, not {dtype}")
    return arrays, dtype


def factor(name: str, value: Any) -> Any:
    """Return `alpha` or `beta` as a Python number, or as an array without axes."""
    if value.__class__ in (float, int, complex):
        return value
    if shape := value.shape if value.__class__ is ndarray else np.shape(value):
        raise ValueError(f"{name} must be a scalar, not an array of shape {shape}")
    if value.__class__ is ndarray:
        return value
    number = np.asarray(value).item()
    if not isinstance(number, int | float | complex):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return number


def equals(value: Any, number: int) -> bool:
    """Say whether a factor is known, without asking the device, to be a number."""
    return value.__class__ is not ndarray and value == number


def with_factors(dtype: np.dtype, *factors: Any) -> np.dtype:
    """Return the dtype of an array after scaling, which only a complex factor changes."""
    for value in factors:
        if isinstance(value, complex) or (value.__class__ is ndarray and kind(value.dtype) == "c"):
            return product_dtype(widened(dtype), COMPLEX64)
    return dtype


def check_out(name: str, out: Any, shape: Shape, dtype: np.dtype) -> np.dtype:
    """Return the dtype of the result, having made sure that `out` can take it."""
    if out is None:
        return dtype
    if out.__class__ is ndarray:
        check_writeable(out)
    elif not isinstance(out, np.ndarray):
        raise TypeError(f"{name} writes to an array, not to {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"{name} writes a result of shape {shape}, not {out.shape}")
    own = canonical(out.dtype)
    if kind(own) not in ("c", kind(dtype)):
        raise TypeError(f"{name} cannot write a {dtype} result to an array of {own}")
    return own


def times(value: Any, x: ndarray) -> ndarray:
    """Return an array times a factor, in at least float32."""
    dtype = widened(x._layout.dtype)
    if equals(value, 1):
        return convert(x, dtype)
    if value.__class__ is ndarray:
        value = convert(value, with_factors(part(dtype), value))
    return apply(MULTIPLY, value, convert(x, dtype))


def _term(value: Any, x: ndarray) -> ndarray:
    """As `times`, but a factor of zero on the device hides infinities and NaN too."""
    if value.__class__ is not ndarray:
        return times(value, x)
    return apply(WHERE, apply(OPS[np.equal], value, 0), 0, times(value, x))


def combination(alpha: Any, x: ndarray, beta: Any, y: Any) -> ndarray:
    """Return `alpha * x + beta * y`, unrounded. A term whose factor is zero is left out."""
    pairs = [(value, z) for value, z in ((alpha, x), (beta, y)) if not equals(value, 0)]
    terms = [_term(value, as_array(z, x.device)) for value, z in pairs]
    if not terms:
        return filled(x.device, layout(FLOAT32, x.shape), 0)
    return apply(ADD, *terms) if len(terms) == 2 else terms[0]


def store(make: Callable[[], ndarray], out: Any, dtype: np.dtype) -> Any:
    """Round what `make` returns to a dtype, and return that, through a checked `out` if any.

    The value is made here because only one that nobody else holds can be computed straight into
    the memory that it reads.
    """
    value = make()
    if out.__class__ is not ndarray or obstacle(node_of(out).device, value.dtype, dtype):
        return deliver(convert(value, dtype), out, "unsafe")
    if value is not out:
        edge = edge_of(convert(value, dtype))
        del value
        write_edge(out, edge)
    return out
