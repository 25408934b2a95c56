"""Indexing with integer arrays and masks."""

import operator
from typing import Any

from .fallback import fallback
from .ndarray import ndarray

_REASON = "indexing with arrays has no device implementation"


def read(x: ndarray, key: tuple[Any, ...]) -> ndarray:
    return fallback(operator.getitem, (x, key), {}, _REASON)


def assign(x: ndarray, key: tuple[Any, ...], value: Any) -> None:
    fallback(operator.setitem, (x, key, value), {}, _REASON)
