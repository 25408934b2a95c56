"""The operands of sweep_cases.py. They are made on a library's device, and are the same in all."""

import importlib
import math
from functools import lru_cache

import numpy as np

import clarray

DTYPES = ("float32", "float64", "int32", "int64", "float16", "uint8", "bool", "complex64")

# How matrices lie in memory. The last two are contiguous, and far from square.
LAYOUTS = ("contiguous", "strided", "transposed", "broadcast", "narrow", "wide")


@lru_cache(3)
def _noise(library, n):
    """Return 2n + 2000 numbers between 0 and 1."""
    return library.asarray(np.random.default_rng(0).random(2 * n + 2000))


class Operands(dict):
    """The names that a case can use. A method makes each when it is first needed."""

    def __init__(self, library, n, dtype, layout):
        self.library, self.n, self.dtype, self.layout = library, n, np.dtype(dtype), layout
        side = math.isqrt(n)
        self.shape = {"narrow": (n // 3, 3), "wide": (3, n // 3)}.get(layout, (side, side))
        super().__init__(n=n, side=side, dtype=self.dtype)

    def __missing__(self, name):
        self[name] = value = vars(Operands)[name](self)
        if isinstance(value, clarray.ndarray):
            clarray.synchronize(value)
        return value

    def _uniform(self, shape, start):
        return _noise(self.library, self.n)[start : start + math.prod(shape)].reshape(shape)

    def _below(self, limit, shape, start=11):
        return (self._uniform(shape, start) * limit).astype("int64")

    def _typed(self, shape, start):
        """Return floats between 0.25 and 1, or positive integers, up to a million if they fit."""
        u, dtype = self._uniform(shape, start), self.dtype
        if dtype.kind == "b":
            return u < 0.5
        if dtype.kind in "iu":
            return (1 + u * (min(np.iinfo(dtype).max, 10**6) - 1)).astype(dtype)
        imaginary = 1j * self._uniform(shape, start + 1) if dtype.kind == "c" else 0
        return (0.25 + 0.75 * u + imaginary).astype(dtype)

    def _laid_out(self, shape, start, repeated_axis=0):
        if self.layout == "strided":
            return self._typed((*shape[:-1], 2 * shape[-1]), start)[..., ::2]
        if self.layout == "transposed":
            return self._typed(shape[::-1], start).T
        if self.layout == "broadcast" and len(shape) > 1:
            one = tuple(1 if axis == repeated_axis else n for axis, n in enumerate(shape))
            return self.library.broadcast_to(self._typed(one, start), shape)
        return self._typed(shape, start)

    def _definite(self, *shape):
        a = self._typed(shape, 0)
        a = (a + a.swapaxes(-1, -2).conj()) / shape[-1] / 4 + self.library.eye(shape[-1])
        a = a.astype(self.dtype, order="C")
        return a.swapaxes(-1, -2) if self.layout == "transposed" else a

    def x(self):
        """A matrix of about n elements, as are `y`, the mask `k`, and the writable `out`."""
        return self._laid_out(self.shape, 0)

    def y(self):
        return self._laid_out(self.shape, 501, 1)

    def k(self):
        return self._uniform(self.shape, 7) < 0.5

    def out(self):
        return self._typed(self.shape, 3) if self.layout == "broadcast" else self.y()

    def v(self):
        """A vector of n, as are `w`, the masks `kv` and `rare`, and the writable `line`."""
        return self._laid_out((self.n,), 0)

    def w(self):
        return self._laid_out((self.n,), 501)

    def kv(self):
        return self._uniform((self.n,), 7) < 0.5

    def rare(self):
        return self._uniform((self.n,), 7) < 0.01

    def line(self):
        return self.w()

    def ordered(self):
        return self.library.sort(self["v"])

    def few(self):
        """A thousand sorted elements."""
        return self.library.sort(self._typed((1000,), 900))

    def fraction(self):
        return self._uniform(self.shape, 5).astype(self.dtype)

    def host(self):
        return Operands(np, self.n, self.dtype, self.layout).x()

    def tall(self):
        return self._laid_out((max(self.n // 16, 1), min(self.n, 16)), 0, 2)

    def s(self):
        """A positive definite matrix of n elements. `q` is one that takes n steps to factorise."""
        return self._definite(self["side"], self["side"])

    def q(self):
        return self._definite(*[round(self.n ** (1 / 3))] * 2)

    def stack(self):
        return self._definite(max(self.n // 64, 1), 8, 8)

    def i(self):
        """Random indices into `v`. In `order` none repeats, and `labels` are below 1000."""
        return self._below(self.n, (self.n,))

    def i32(self):
        return self["i"].astype("int32")

    def order(self):
        return self.library.argsort(self._uniform((self.n,), 13))

    def eighths(self):
        """Ascending indices into `v`: evenly spaced, and in `squares` unevenly."""
        return self.library.arange(0, self.n, 8)

    def squares(self):
        return self.library.arange(self["side"]) ** 2

    def labels(self):
        return self._below(min(self.n, 1000), (self.n,))

    def rows(self):
        """Random indices of the rows of `x`. `along` has indices of columns for each row."""
        return self._below(self.shape[0], self.shape[:1])

    def row_order(self):
        return self.library.argsort(self._uniform(self.shape[:1], 13))

    def columns(self):
        return self._below(self.shape[1], self.shape[1:])

    def along(self):
        return self._below(self.shape[1], self.shape)

    def rng(self):
        return self.library.random.default_rng(0)

    def near(self):
        """Test a sample's mean, given that its deviation is at most 1."""
        return lambda r, mean: abs(float(r.mean(dtype=float)) - float(mean)) < 6 / self.n**0.5

    def _scipy(self, name):
        return importlib.import_module(f"{'' if self.library is np else 'cupyx.'}scipy.{name}")

    def special(self):
        return self._scipy("special")

    def solve_triangular(self):
        return self._scipy("linalg").solve_triangular
