"""The work that candidates are timed on, and what its results must be.

Operands repeat a short run of random numbers. So the device can make large ones by itself, and the
host can work out any element of a result without holding them.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

import clarray as xp

from .._engine.dtypes import widened
from .._engine.rounding import ceil_div

_PERIOD = 65537  # a prime, so that rows differ
_SAMPLES = 256  # rows or columns of a result that are compared


@cache
def _numbers(dtype: str, seed: int) -> np.ndarray:
    real, imaginary = np.random.default_rng(seed).uniform(-0.125, 0.125, (2, _PERIOD))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


@cache
def _two_wide_periods(dtype: str, seed: int) -> np.ndarray:
    return np.tile(_numbers(dtype, seed).astype(np.promote_types(dtype, np.float64)), 2)


class Matrix(NamedTuple):
    """An operand."""

    dtype: str
    seed: int
    rows: int
    columns: int
    transposed: bool = False

    def on_device(self) -> xp.ndarray:
        size, numbers = self.rows * self.columns, xp.asarray(_numbers(self.dtype, self.seed))
        periods = xp.broadcast_to(numbers, (size // _PERIOD + 2, _PERIOD)).copy()
        return self._shaped(periods.reshape(-1)[:size])

    def blank(self) -> xp.ndarray:
        """Return an array with the same layout, at no work for the device."""
        return self._shaped(xp.empty(self.rows * self.columns, dtype=self.dtype))

    def _shaped(self, flat: xp.ndarray) -> xp.ndarray:
        if self.transposed:
            return flat.reshape(self.columns, self.rows).T
        return flat.reshape(self.rows, self.columns)

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the elements where some rows and columns cross, with 64 bits a part."""
        down, across = (1, self.rows) if self.transposed else (self.columns, 1)
        places = (rows * down % _PERIOD)[:, None] + columns * across % _PERIOD
        return _two_wide_periods(self.dtype, self.seed)[places]


class Expected(NamedTuple):
    """The values where some rows and columns of a result cross, and how far off they may be."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    bounds: Any = 0


def _sample(length: int) -> np.ndarray:
    """Return positions along an axis: both of its ends, and some at random."""
    if length <= _SAMPLES:
        return np.arange(length)
    end, middle = np.arange(_SAMPLES // 4), np.random.default_rng(0).integers(0, length, 128)
    return np.concatenate([end, middle, length - 1 - end])


def _terms(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct terms of a sum along an operand, and how often each occurs."""
    terms = np.arange(min(count, _PERIOD))
    return terms, (count - 1 - terms) // _PERIOD + 1


@dataclass(frozen=True)
class Case:
    """One call. Its `sizes` are rows and columns, unless a subclass says otherwise."""

    dtype: str
    sizes: tuple[int, ...]
    transposed: bool = False  # whether the operands of a product are

    def operands(self) -> list[Matrix]:
        return [Matrix(self.dtype, 0, self.sizes[0], self.sizes[1])]

    def run(self, *operands: xp.ndarray) -> xp.ndarray:
        """Return the result, as a matrix."""
        raise NotImplementedError

    def expected(self) -> Expected:
        raise NotImplementedError

    @property
    def kind(self) -> tuple[Any, ...]:
        """Cases of one kind differ only in size, so that one's time forecasts another's."""
        return type(self), self.transposed, *(n == 1 for n in self.sizes)

    @property
    def work(self) -> int:
        return math.prod(self.sizes)

    @property
    def flops(self) -> int:
        """The arithmetic, if that sets the pace, and otherwise 0."""
        return 0

    @property
    def nbytes(self) -> int:
        """The least memory traffic."""
        return sum(x.rows * x.columns for x in self.operands()) * np.dtype(self.dtype).itemsize

    def rate(self, seconds: float) -> str:
        amount, unit = (self.flops, "GFLOP/s") if self.flops else (self.nbytes, "GB/s")
        return f"{amount / seconds / 1e9:,.1f} {unit}"

    def smaller(self) -> Self:
        """Return a case with about a sixteenth of the work."""
        sizes = list(self.sizes)
        for _ in range(4):
            sizes[sizes.index(max(sizes))] = ceil_div(max(sizes), 2)
        return replace(self, sizes=tuple(sizes))

    def ragged(self, by: int = 3) -> Self:
        """Return a case that fills no tile or work-group."""
        return replace(
            self, sizes=tuple(n - by if n >= 32 and n % 16 == 0 else n for n in self.sizes)
        )

    def _bounds(self, values: np.ndarray, magnitudes: np.ndarray) -> np.ndarray:
        """Allow for sums at the dtype's full precision, and for rounding the result."""
        own, summed = np.finfo(self.dtype), np.finfo(widened(np.dtype(self.dtype)))
        slack = 8 if own.eps == summed.eps else 64  # tensor cores truncate as they add
        rounding = float(own.eps) * abs(values) + float(own.smallest_subnormal)
        return rounding + slack * float(summed.eps) * magnitudes


class Product(Case):
    """`a @ b`, with sizes m, n and k. Where m or n is 1, it is a GEMV or a dot product."""

    def operands(self) -> list[Matrix]:
        m, n, k = self.sizes
        return [
            Matrix(self.dtype, 0, m, k, self.transposed),
            Matrix(self.dtype, 1, k, n, self.transposed),
        ]

    def run(self, *operands: xp.ndarray) -> xp.ndarray:
        return operands[0] @ operands[1]

    def expected(self) -> Expected:
        (m, n, k), (a, b) = self.sizes, self.operands()
        rows, columns, (terms, counts) = _sample(m), _sample(n), _terms(k)
        left, right = a.at(rows, terms) * counts, b.at(terms, columns)
        values = left @ right
        return Expected(rows, columns, values, self._bounds(values, abs(left) @ abs(right)))

    @property
    def flops(self) -> int:
        return (min(self.sizes[:2]) > 1) * self.work * (8 if "complex" in self.dtype else 2)

    def smaller(self) -> Self:
        m, n, k = self.sizes
        if self.flops and k > 64:  # a smaller result would get smaller tiles than the candidate's
            return replace(self, sizes=(m, n, max(64, k // 8)))
        return super().smaller()


class Sums(Case):
    """The sum of each row, or if `transposed` of rows that lie in memory as columns."""

    def operands(self) -> list[Matrix]:
        return [Matrix(self.dtype, 0, self.sizes[0], self.sizes[1], self.transposed)]

    def run(self, *operands: xp.ndarray) -> xp.ndarray:
        return xp.sum(operands[0], axis=1, keepdims=True)

    def expected(self) -> Expected:
        rows, (terms, counts) = _sample(self.sizes[0]), _terms(self.sizes[1])
        elements = self.operands()[0].at(rows, terms) * counts
        values, magnitudes = (x.sum(1, keepdims=True) for x in (elements, abs(elements)))
        return Expected(rows, np.arange(1), values, self._bounds(values, magnitudes))


class Axpy(Case):
    """`2 * x + y`, which must have exactly the bits of the rounded true value."""

    def operands(self) -> list[Matrix]:
        return [Matrix(self.dtype, seed, self.sizes[0], self.sizes[1]) for seed in (0, 1)]

    def run(self, *operands: xp.ndarray) -> xp.ndarray:
        return 2 * operands[0] + operands[1]

    def expected(self) -> Expected:
        rows, columns = map(_sample, self.sizes)
        x, y = (operand.at(rows, columns) for operand in self.operands())
        return Expected(rows, columns, 2 * x + y)

    @property
    def nbytes(self) -> int:
        return super().nbytes * 3 // 2


class Transpose(Case):
    """A transposed copy."""

    def run(self, *operands: xp.ndarray) -> xp.ndarray:
        return operands[0].T.copy()

    def expected(self) -> Expected:
        rows, columns = map(_sample, self.sizes)
        return Expected(columns, rows, self.operands()[0].at(rows, columns).T)

    @property
    def nbytes(self) -> int:
        return super().nbytes * 2


class Solve(Case):
    """A lower triangular solve with a unit diagonal. The sizes are those of the right-hand side."""

    def operands(self) -> list[Matrix]:
        n, columns = self.sizes
        return [Matrix(self.dtype, 0, n, n), Matrix(self.dtype, 1, n, columns)]

    def run(self, *operands: xp.ndarray) -> xp.ndarray:
        return xp.blas.trsm(operands[0], operands[1], lower=True, unit_diagonal=True)

    def expected(self) -> Expected:
        (a, b), rows, columns = self.operands(), np.arange(self.sizes[0]), _sample(self.sizes[1])
        x = b.at(rows, columns[::8])
        for i in rows:
            x[i] -= a.at(rows[i : i + 1], rows[:i])[0] @ x[:i]
        sizes = np.maximum.accumulate(abs(x).max(1, keepdims=True))
        return Expected(rows, columns[::8], x, self._bounds(x, 16 * sizes))

    @property
    def work(self) -> int:
        return self.sizes[0] * super().work

    @property
    def flops(self) -> int:
        return self.work * (4 if "complex" in self.dtype else 1)
