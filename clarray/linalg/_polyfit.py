"""Fitting polynomials by least squares."""

import warnings
from typing import Any

import numpy as np

from .._array.convert import as_array, as_arrays
from .._array.registry import implements
from .._engine.dtypes import part
from .._namespace.elementwise import sqrt
from .._namespace.matrices import vander
from ._rank import lstsq
from ._solvers import inv


@implements(np.polyfit)
def polyfit(
    x: Any, y: Any, deg: Any, rcond: Any = None, full: bool = False, w: Any = None, cov: Any = False
) -> Any:
    """Return the coefficients, from the highest power down, that best fit each column of `y`.

    `w` weights the residuals. `full` adds the rest of what `lstsq` gives and `rcond`, and `cov` the
    coefficients' covariance, which is scaled by the residuals unless `cov` is "unscaled".
    """
    x, y = (given + 0.0 for given in as_arrays(x, y))
    if deg < 0:
        raise ValueError(f"the degree cannot be negative, and is {deg}")
    if x.ndim != 1 or not x.size or y.ndim > 2 or y.shape[:1] != x.shape:
        raise TypeError(f"polyfit takes a vector and as many rows, not {x.shape} and {y.shape}")
    count, by_row = int(deg) + 1, (-1, *[1] * (y.ndim - 1))
    powers = vander(x, count)
    if w is not None:
        if (w := as_array(w, x.device) + 0.0).shape != x.shape:
            raise TypeError(f"the weights have shape {w.shape}, but x has {x.shape}")
        powers *= w[:, None]
        y *= w.reshape(by_row)
    rcond = x.size * np.finfo(part(x.dtype)).eps if rcond is None else rcond

    # Columns of one length make the problem as well conditioned as scaling can.
    lengths = sqrt((powers * powers).sum(0))
    powers /= lengths
    scaled, residuals, rank, values = lstsq(powers, y, rcond)
    coefficients = scaled / lengths.reshape(by_row)
    if full:
        return coefficients, residuals, rank, values, rcond
    if rank != count:
        warnings.warn("Polyfit may be poorly conditioned", np.exceptions.RankWarning, stacklevel=2)
    if not cov:
        return coefficients
    spread = inv(powers.T @ powers) / (lengths[:, None] * lengths)
    spread = spread if y.ndim == 1 else spread[..., None]
    if cov == "unscaled":
        return coefficients, spread
    if x.size <= count:
        raise ValueError(f"scaling the covariance takes more than {count} points, not {x.size}")
    return coefficients, spread * (residuals / (x.size - count))
