"""The op table's rows for random numbers, with twins that give the same bits on the host.

A row's operands are the elements' numbers within a draw, the counter at which the draw starts, and
the key. `kernels/math/philox.h` and the `random.h` files explain the steps.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .dtypes import FLOAT32, FLOAT64, INT64, UINT64
from .ops import TRANSCENDENTAL, Op

_LOW = 0xFFFFFFFF
_PIECE = 1 << 13  # elements whose temporaries fit in a processor's cache

# fmt: off
_LOGARITHM = {
    FLOAT32: (0.090042025, -0.14257795, 0.1480646, -0.16575047, 0.19973105, -0.2500161, 0.3333366,
              -0.49999994),
    FLOAT64: (0.14617093237558204, 0.15331664799306263, 0.1818289100504977, 0.2222221110612709,
              0.28571428626173057, 0.39999999999899005, 0.666666666666667),
}
_SINE = {
    FLOAT32: (-0.004602163, 0.07968022, -0.6459635, 1.5707964),
    FLOAT64: (5.633936132273839e-08, -3.5986433706134926e-06, 0.00016044115074714992,
              -0.004681754132341619, 0.07969262624604304, -0.6459640975062443, 1.5707963267948966),
}
_COSINE = {
    FLOAT32: (0.0009067417, -0.020861529, 0.2536694, -1.2337005),
    FLOAT64: (-6.329398398038358e-09, 4.71067842090378e-07, -2.520203902846228e-05,
              0.0009192602745469008, -0.020863480763340776, 0.2536695079010478,
              -1.2337005501361697),
}
# fmt: on


def philox(counter: np.ndarray, upper: int, key: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the two words of the blocks of Philox4x32-10 whose counters have these halves."""
    a, b = counter & _LOW, counter >> 32
    c, d = np.full_like(a, upper & _LOW), np.full_like(a, upper >> 32)
    for i in range(10):
        left, right = a * 0xD2511F53, c * 0xCD9E8D57
        a = right >> 32 ^ b ^ (key + i * 0x9E3779B9) & _LOW
        c = left >> 32 ^ d ^ ((key >> 32) + i * 0xBB67AE85) & _LOW
        b, d = right & _LOW, left & _LOW
    return b << 32 | a, d << 32 | c


def _pairs(dtype: np.dtype, at: np.ndarray, start: int, key: int, attempt: int = 0) -> Any:
    """Return the words of the first and second members of each element's pair."""
    if dtype.itemsize == 8:
        return philox((at >> 1) + start, attempt, key)
    low, high = philox((at >> 2) + start, attempt, key)
    both = np.where(at & 2, high, low)
    return both.astype(np.uint32), (both >> 32).astype(np.uint32)


def _words(dtype: np.dtype, at: np.ndarray, start: int, key: int, attempt: int = 0) -> np.ndarray:
    first, second = _pairs(dtype, at, start, key, attempt)
    return np.where(at & 1, second, first)


def _high_product(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    middle = (x >> 32) * (y & _LOW) + ((x & _LOW) * (y & _LOW) >> 32)
    carried = (x & _LOW) * (y >> 32) + (middle & _LOW)
    return (x >> 32) * (y >> 32) + (middle >> 32) + (carried >> 32)


def _up_to(at: np.ndarray, start: int, key: int, top: np.ndarray, attempt: int = 0) -> np.ndarray:
    word, count = _words(UINT64, at, start, key, attempt), top + 1
    result = np.where(count, _high_product(word, count), word)
    if (again := word * count < ~top % np.maximum(count, 1)).any():
        result[again] = _up_to(at[again], start, key, top[again], attempt + 1)
    return result


def _multiply_add(x: np.ndarray, y: Any, z: Any) -> np.ndarray:
    """Return `x * y + z`, in float32 with one rounding: a float64 rounded to odd allows that."""
    if x.dtype == FLOAT64:
        return x * y + z
    product, z = x.astype(FLOAT64) * np.float32(y), np.float32(z).astype(FLOAT64)
    total = product + z
    added = total - product
    lost = product - (total - added) + (z - added)
    truncated = total.view(INT64) - (lost * total < 0)
    return (truncated | (lost != 0)).view(FLOAT64).astype(FLOAT32)


def _polynomial(x: np.ndarray, terms: dict[np.dtype, Any]) -> np.ndarray:
    return reduce(lambda total, term: _multiply_add(x, total, term), terms[x.dtype])


def _exponential_from(word: np.ndarray, dtype: np.dtype) -> np.ndarray:
    mantissa, n = np.frexp((word | 1).astype(dtype))
    is_low = mantissa < np.float32(0.70710678)
    f = np.where(is_low, 2 * mantissa, mantissa) - 1
    if dtype is FLOAT32:
        logarithm = _multiply_add(f * f, _polynomial(f, _LOGARITHM), f)
    else:
        s = f / (2 + f)
        logarithm = s * (2 + s * s * _polynomial(s * s, _LOGARITHM))
    halvings = (8 * dtype.itemsize - n + is_low).astype(dtype)
    return _multiply_add(halvings, 0.6931471805599453, -logarithm)


def _uniform(dtype: np.dtype, at: np.ndarray, start: int, key: int) -> np.ndarray:
    limits = np.finfo(dtype)
    return (_words(dtype, at, start, key) >> limits.nexp).astype(dtype) * limits.epsneg


def _exponential(dtype: np.dtype, at: np.ndarray, start: int, key: int) -> np.ndarray:
    return _exponential_from(_words(dtype, at, start, key), dtype)


def _normal(dtype: np.dtype, at: np.ndarray, start: int, key: int) -> np.ndarray:
    (first, second), bits = _pairs(dtype, at, start, key), 8 * dtype.itemsize
    r = (second << 2).view(f"int{bits}").astype(dtype) * 2.0**-bits
    sine = r * _polynomial(r * r, _SINE)
    cosine = _multiply_add(r * r, _polynomial(r * r, _COSINE), 1)
    radius = np.sqrt(2 * _exponential_from(first, dtype))
    radius = np.where(second >> bits - 1, -radius, radius)
    return radius * np.where((second >> bits - 2 ^ at) & 1, sine, cosine)


def _row(
    name: str, dtype: np.dtype, twin: Callable[..., np.ndarray], cost: int = 2, nin: int = 3
) -> Op:
    """Return a row that costs as much as `cost` transcendental functions."""

    def on_host(at: Any, start: Any, key: Any, *others: Any) -> np.ndarray:
        arrays = np.broadcast_arrays(*(np.asarray(x, UINT64) for x in (at, *others)))
        result = np.empty(arrays[0].shape, dtype)
        flat, *operands = (x.reshape(-1) for x in (result, *arrays))
        for i in range(0, flat.size, _PIECE):
            numbers, *rest = (x[i : i + _PIECE] for x in operands)
            flat[i : i + _PIECE] = twin(numbers, int(start), int(key), *rest)
        return result

    on_host.__name__ = name
    code = {"u f": f"F({name})({', '.join('abcd'[:nin])})"}
    dtypes = (INT64, *[UINT64] * (nin - 1), dtype)
    return Op(on_host, code, cost * TRANSCENDENTAL, signature=lambda *_: dtypes, typed_by=-1)


def _float_rows(name: str, twin: Callable[..., np.ndarray], cost: int) -> dict[np.dtype, Op]:
    return {dtype: _row(name, dtype, partial(twin, dtype), cost) for dtype in (FLOAT32, FLOAT64)}


BITS = _row("random_bits", UINT64, partial(_words, UINT64))
UP_TO = _row("random_up_to", UINT64, _up_to, nin=4)
UNIFORM = _float_rows("random_uniform", _uniform, 2)
EXPONENTIAL = _float_rows("random_exponential", _exponential, 3)
NORMAL = _float_rows("random_normal", _normal, 4)
