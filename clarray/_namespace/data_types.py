"""Functions about dtypes."""

from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.registry import implements


@implements(np.astype)
def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: Any = None) -> ndarray:
    """Return the elements converted to a dtype."""
    result = convert(as_array(x), dtype, "K", copy)
    return result if device is None else result.to_device(device)
