"""The generator, with the methods and signatures of NumPy's."""

import math
import operator
from collections.abc import Callable, MutableSequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array.convert import as_array, common_device, convert
from .._array.extents import known_below
from .._array.fallback import fallback
from .._array.ndarray import ndarray
from .._array.registry import NO_KERNEL
from .._array.write import check_writeable, deliver
from .._engine import random_ops
from .._engine.dtypes import FLOAT64, INT64, canonical, kind
from .._engine.ops import Op
from .._namespace.indexing import take, take_along_axis
from .._runtime.device import Device
from .._runtime.discovery import default_device, find_device
from . import _sampling
from ._parameters import anywhere, float_dtype, integer_range, non_negative, real, shape_for, whole
from ._stream import Stream

_PICKLE_FORMAT = 1


def _seed_sequence(seed: Any) -> "np.random.SeedSequence":
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if isinstance(seed, np.random.Generator | np.random.BitGenerator | np.random.RandomState):
        seed = np.random.default_rng(seed).integers(1 << 32, size=4)
    return np.random.SeedSequence(seed.tolist() if isinstance(seed, ndarray | np.ndarray) else seed)


def _population(x: Any) -> Any:
    return x if x.__class__ is ndarray else np.asanyarray(x)


def _holds_numbers(x: Any) -> bool:
    """Say whether an array's elements can live on a device, as strings and objects cannot."""
    try:
        canonical(x.dtype)
    except TypeError:
        return False
    return not hasattr(x, "mask")


def _take(x: Any, indices: ndarray, axis: int) -> Any:
    if _holds_numbers(x):
        return take(as_array(x, indices.device), indices, axis)
    return x.take(np.asarray(indices), axis)


def _scaled(x: ndarray, scale: Any, offset: Any = 0.0) -> ndarray:
    if scale.__class__ is not float or scale != 1:
        x = x * scale
    return x if offset.__class__ is float and offset == 0 else x + offset


class Generator:
    """A source of random arrays, which threads may share. `default_rng` describes the arguments.

    NumPy's other distributions run on the host, as a counted fallback seeded from this generator.
    """

    __module__ = "clarray.random"

    def __init__(self, seed: Any = None, *, device: Any = None) -> None:
        self._device = None if device is None else find_device(device)
        self._seeds = _seed_sequence(seed)
        self._stream = Stream(*self._seeds.generate_state(2, np.uint64).tolist())

    def __repr__(self) -> str:
        return f"<clarray Generator on {self._device_for()}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return _PICKLE_FORMAT, dict(self._seeds.state), self._stream.key, self._stream.counter

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Like an array, a generator is unpickled on the default device."""
        if state[0] != _PICKLE_FORMAT:
            raise ValueError(f"this generator has format {state[0]}: upgrade clarray to load it")
        _, seeds, key, counter = state
        self._seeds, self._stream = np.random.SeedSequence(**seeds), Stream(key, counter)
        self._device = None

    def __deepcopy__(self, memo: Any) -> "Generator":
        twin = self.__copy__()
        twin._seeds, twin._stream = deepcopy((self._seeds, self._stream), memo)
        return twin

    def __copy__(self) -> "Generator":
        """As in NumPy, a shallow copy draws from the same stream."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or not callable(getattr(np.random.Generator, name, None)):
            raise AttributeError(f"clarray's Generator has no attribute {name!r}")

        def on_host(*args: Any, **keywords: Any) -> Any:
            host = np.random.default_rng([self._stream.key, self._stream.reserve(1)])
            return fallback(getattr(host, name), args, keywords, NO_KERNEL, self._device_for(*args))

        return on_host

    def _device_for(self, *parameters: Any) -> Device:
        for x in parameters:
            if x.__class__ is ndarray:
                return common_device(*parameters)
        return self._device or default_device()

    def _draw(self, op: Op, size: Any, *parameters: Any) -> ndarray:
        return self._stream.draw(op, self._device_for(*parameters), shape_for(size, *parameters))

    def _fill(self, rows: dict[np.dtype, Op], size: Any, dtype: Any, out: Any) -> ndarray:
        dtype = float_dtype(dtype)
        if out is None:
            return self._draw(rows[dtype], size)
        if not isinstance(out, ndarray | np.ndarray) or out.dtype != dtype:
            given = getattr(out, "dtype", type(out).__name__)
            raise TypeError(f"out must be an array of {dtype}, not {given}")
        if size is not None and shape_for(size) != out.shape:
            raise ValueError("size must match out.shape when used together")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        return deliver(self._draw(rows[dtype], out.shape, out), out)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Return new generators, independent of this one and of each other."""
        return [type(self)(s, device=self._device) for s in self._seeds.spawn(n_children)]

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> ndarray:
        """Return floats from [0, 1), which are multiples of 2**-53, or in float32 of 2**-24."""
        return self._fill(random_ops.UNIFORM, size, dtype, out)

    def standard_normal(
        self, size: Any = None, dtype: Any = np.float64, out: Any = None
    ) -> ndarray:
        """Return normal variates of mean 0 and variance 1."""
        return self._fill(random_ops.NORMAL, size, dtype, out)

    def standard_exponential(
        self, size: Any = None, dtype: Any = np.float64, method: str = "zig", out: Any = None
    ) -> ndarray:
        """Return exponential variates of mean 1. Both of NumPy's methods give the same here."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', not {method!r}")
        return self._fill(random_ops.EXPONENTIAL, size, dtype, out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> ndarray:
        """Return floats from [low, high)."""
        low, high = real(low, "low"), real(high, "high")
        span = high - low
        if anywhere((span != span) | (abs(span) == math.inf)):
            raise OverflowError("high - low range exceeds valid bounds")
        span = non_negative(span, "high - low")
        return _scaled(self._draw(random_ops.UNIFORM[FLOAT64], size, span), span, low)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> ndarray:
        """Return normal variates of mean `loc` and standard deviation `scale`."""
        loc, scale = real(loc, "loc"), non_negative(scale, "scale")
        return _scaled(self._draw(random_ops.NORMAL[FLOAT64], size, loc, scale), scale, loc)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> ndarray:
        """Return exponential variates of mean `scale`."""
        scale = non_negative(scale, "scale")
        return _scaled(self._draw(random_ops.EXPONENTIAL[FLOAT64], size, scale), scale)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> ndarray:
        """Return equally likely integers from [low, high), or from [0, low) without `high`."""
        dtype = canonical(dtype)
        if kind(dtype) not in "biu":
            raise TypeError(f"random integers cannot be {dtype}")
        low, high = (0, whole(low)) if high is None else (whole(low), whole(high))
        device, shape = self._device_for(low, high), shape_for(size, low, high)
        low, top = (0, 0) if 0 in shape else integer_range(low, high, dtype, endpoint)
        x = self._stream.draw(random_ops.UP_TO, device, shape, top)
        x = known_below(x, top + 1) if top.__class__ is int else x
        return convert(x if low.__class__ is int and low == 0 else x + low, dtype)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """Return the integers below `x` in a random order, or an array's slices along an axis."""
        x = _population(x)
        if not x.ndim and x.dtype.kind in "iu":
            return _sampling.orders(self._stream, self._device_for(x), (max(int(x), 0),))
        axis = normalize_axis_index(axis, x.ndim)
        return _take(x, _sampling.orders(self._stream, self._device_for(x), (x.shape[axis],)), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put an array's slices along an axis, or a list's items, in a random order in place."""
        if x.__class__ is ndarray and x.ndim:
            check_writeable(x)
            x[...] = self.permutation(x, axis)
        elif isinstance(x, np.ndarray) and x.ndim:
            order = self.permutation(x.shape[normalize_axis_index(axis, x.ndim)])
            x[...] = x.take(np.asarray(order), axis)
        elif not isinstance(x, MutableSequence):
            raise TypeError(f"shuffle needs an array with an axis, or a list, not {x!r:.80}")
        elif axis != 0:
            raise NotImplementedError("only arrays can be shuffled along another axis than 0")
        else:
            for i, item in enumerate([x[j] for j in self.permutation(len(x)).tolist()]):
                x[i] = item

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> ndarray:
        """Return an array with each vector along an axis, or all of it, in an order of its own."""
        x = as_array(x, self._device_for(x, out))
        if axis is None:
            return deliver(self.permutation(x.reshape(-1)).reshape(x.shape), out, "safe")
        order = _sampling.orders(
            self._stream, x.device, x.shape, normalize_axis_index(axis, x.ndim)
        )
        return deliver(take_along_axis(x, order, axis), out, "safe")

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Return a sample of the integers below `a`, or of an array's slices along an axis.

        `shuffle=False` allows any order, and the order here is always random.
        """
        a, device, shape = _population(a), self._device_for(a, p), shape_for(size)
        count = math.prod(shape)
        if a.ndim:
            population = a.shape[normalize_axis_index(axis, a.ndim)]
        elif a.dtype.kind in "iu":
            population = max(operator.index(a), 0)
        else:
            raise ValueError(f"a must be a sequence or an integer, not {a!r}")
        if population > np.iinfo(INT64).max:
            raise OverflowError(f"a population of {population} is too large for int64")
        if count and not population:
            raise ValueError("a must be positive, or not be empty, unless no samples are taken")
        if count > population and not replace:
            raise ValueError("Cannot take a larger sample than population when replace is False")
        if p is not None:
            p = _sampling.probabilities(p, device, population)

        if p is None and (replace or count <= 1):
            indices = _sampling.any_of(self._stream, device, population, shape)
        elif p is None:
            indices = _sampling.distinct(self._stream, device, population, count).reshape(shape)
        elif replace or count <= 1:
            indices = _sampling.weighted(self._stream, p, shape)
        else:
            indices = _sampling.weighted_distinct(self._stream, p, count).reshape(shape)
        return _take(a, indices, axis) if a.ndim else indices


def default_rng(seed: Any = None, *, device: Any = None) -> Generator:
    """Return a generator. Its values are the same on every device, but are not NumPy's.

    `seed` is None, an integer, a sequence of them, a `numpy.random.SeedSequence`, or one of NumPy's
    generators, from which a seed is drawn. One of clarray's generators is returned as it is.
    Arrays are made on the device of their parameters, and otherwise on `device` or the default one.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and find_device(device) is not seed._device_for():
        raise ValueError(f"the generator is on {seed._device_for()}, not on {device}")
    return seed
