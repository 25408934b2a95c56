"""Roots of unity, and the tables of them that kernels read. These depend on lengths alone."""

import math
from collections.abc import Sequence

import numpy as np

FINE = 32  # entries in the first level of a two-level table

_FEW = 1 << 15  # roots, for which extended precision takes no time worth saving
_QUARTER_TURNS = np.array([1, -1j, -1, 1j])


def unit_roots(powers: np.ndarray, n: int, less_one: bool = False) -> np.ndarray:
    """Return exp(-2 pi i powers / n), or that less one, as complex128.

    Whole quarter turns are taken out in integers, so no angle exceeds pi / 4.
    """
    quarters = (4 * powers + n // 2) // n
    real = np.longdouble if powers.size <= _FEW else np.float64
    angle = (quarters * n - 4 * powers).astype(real) * (np.arctan(real(1)) * 2 / n)
    roots = np.empty(powers.shape, np.complex128)
    roots.real, roots.imag = np.cos(angle), np.sin(angle)
    roots *= _QUARTER_TURNS[quarters & 3]
    if less_one:
        roots.real = np.where(quarters & 3, roots.real - 1, -2 * np.sin(angle / 2) ** 2)
    return roots


def first_roots(count: int, n: int) -> np.ndarray:
    return unit_roots(np.arange(count), n)


def stage_roots(*rounds: Sequence[int]) -> np.ndarray:
    """Return the twiddles of each stage but the first of a round, as `sized.cl` reads them."""
    tables = [np.ones(1)]
    for radices in rounds:
        for stage, radix in enumerate(radices[1:], 1):
            span = math.prod(radices[:stage])
            powers = np.outer(np.arange(1, radix), np.arange(span))
            tables.append(unit_roots(powers, span * radix).ravel())
    return np.concatenate(tables)


def two_level_pitch(count: int) -> int:
    return FINE + count // FINE + 1


def two_level_roots(bases: range, count: int, n: int) -> np.ndarray:
    """Return a row for each base, from which `twiddled` makes that root's powers up to `count`."""
    fine = unit_roots(np.outer(bases, np.arange(FINE)), n, less_one=True)
    return np.hstack([fine, unit_roots(np.outer(bases, np.arange(0, count + 1, FINE)), n)])


def chirp(n: int) -> np.ndarray:
    """Return exp(-pi i k^2 / n) for k below n. The second half mirrors the first."""
    half = unit_roots(np.arange(n // 2 + 1) ** 2 % (2 * n), 2 * n)
    return np.concatenate([half, half[(n - 1) // 2 : 0 : -1] * (-1) ** n])


def chirp_response(n: int, outputs: int, length: int) -> np.ndarray:
    """Return the cyclic sequence with which Bluestein's algorithm convolves."""
    values, response = chirp(n).conj(), np.zeros(length, np.complex128)
    response[:outputs], response[length - n + 1 :] = values[:outputs], values[:0:-1]
    return response
