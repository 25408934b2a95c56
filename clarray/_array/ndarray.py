"""The array type: a view of a node of the expression graph."""

import operator
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any
from weakref import ref

import numpy as np

from .._engine.graph import Node
from .._engine.layout import Layout, Shape, dense_strides
from .._runtime.device import Device
from .operators import PLAIN_OPERANDS, PRIORITY, arithmetic, binary, method, unary
from .registry import IMPLEMENTATIONS, dispatch, dispatch_function

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Flags:
    """How an array lies in memory, and whether it may be written."""

    __slots__ = ("_array",)
    _LETTERS = (("C", "c_contiguous"), ("F", "f_contiguous"), ("O", "owndata"), ("W", "writeable"))

    def __init__(self, array: "ndarray") -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return self._array._layout.is_c

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        view = self._array._layout
        return view.size == 0 or view.strides[::-1] == dense_strides(view.shape[::-1])

    @property
    def owndata(self) -> bool:
        return self._array._base is None

    @property
    def writeable(self) -> bool:
        return self._array._writeable

    @writeable.setter
    def writeable(self, value: bool) -> None:
        x = self._array
        if value and not x._writeable and x._base is not None and not x._base._writeable:
            raise ValueError("a view of a read-only array cannot be made writeable")
        x._writeable = bool(value)

    def __getitem__(self, name: str) -> bool:
        return getattr(self, dict(self._LETTERS).get(name, name.lower()))

    def __setitem__(self, name: str, value: bool) -> None:
        setattr(self, dict(self._LETTERS).get(name, name.lower()), value)

    def __repr__(self) -> str:
        return "\n".join(f"  {name.upper()} : {self[name]}" for _, name in self._LETTERS)


class ndarray:
    """An n-dimensional array on a device. Make one with `asarray`, `zeros` and their kin.

    Work is deferred until a result is needed, which never changes the result.
    """

    __slots__ = ("__weakref__", "_base", "_is_scalar", "_layout", "_node", "_offset", "_writeable")
    __module__ = "clarray"
    __array_priority__ = PRIORITY

    _base: "ndarray | None"  # the array that this one is a view of
    _node: Node  # the current value; set only where `_base` is None
    _offset: int
    _layout: Layout
    _is_scalar: bool  # NumPy would have returned a scalar: in-place operators rebind it
    _writeable: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("make arrays with clarray.asarray, clarray.empty and their kin")

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._layout.shape

    @property
    def dtype(self) -> np.dtype:
        """The NumPy dtype of the elements."""
        return self._layout.dtype

    @property
    def device(self) -> Device:
        """Where the elements are."""
        return node_of(self).device

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._layout.size

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self._layout.nbytes

    @property
    def strides(self) -> Shape:
        """The bytes between neighbours along each axis."""
        strides, step = [], 1
        for n, stride in zip(reversed(self.shape), reversed(self._layout.strides)):
            strides.append(step if n == 1 else stride)  # any stride would do for an axis of one
            step = strides[-1] * n
        return tuple(stride * self.itemsize for stride in reversed(strides))

    @property
    def base(self) -> "ndarray | None":
        """The array whose memory this one shares, if it is a view."""
        return self._base

    @property
    def flags(self) -> Flags:
        """Whether the array is contiguous, owns its memory, and may be written."""
        return Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        """Allow or forbid writing."""
        if write is not None:
            self.flags.writeable = write

    @property
    def T(self) -> "ndarray":
        """A view with the axes reversed."""
        return IMPLEMENTATIONS[np.transpose](self)

    @property
    def mT(self) -> "ndarray":
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"a matrix transpose needs at least 2 axes, not shape {self.shape}")
        return IMPLEMENTATIONS[np.swapaxes](self, -1, -2)

    @property
    def real(self) -> "ndarray":
        """A view of the real parts."""
        return IMPLEMENTATIONS[np.real](self)

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> "ndarray":
        """A view of the imaginary parts."""
        return IMPLEMENTATIONS[np.imag](self)

    @imag.setter
    def imag(self, value: Any) -> None:
        self.imag[...] = value

    # Indexing

    @property
    def flat(self) -> Any:
        """The elements in C order, to index, assign to or iterate over."""
        return IMPLEMENTATIONS[np.flatiter](self)

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[:] = values

    def __getitem__(self, key: Any, /) -> "ndarray":
        return IMPLEMENTATIONS[operator.getitem](self, key)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        IMPLEMENTATIONS[operator.setitem](self, key, value)

    def __delitem__(self, key: Any, /) -> None:
        raise ValueError("cannot delete array elements")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d array")
        return self.shape[0]

    def __iter__(self) -> Iterator["ndarray"]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        return (self[i] for i in range(self.shape[0]))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    # Leaving the device

    def _host(self) -> np.ndarray:
        return IMPLEMENTATIONS["to_host"](self)

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"only 0-d arrays can be converted to scalars, not shape {self.shape}")
        return self._host().item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Return a copy. It is read-only unless a copy was asked for, so that no write is lost."""
        if copy is False:
            raise ValueError("a clarray array cannot become a NumPy array without a copy")
        host = self._host()
        if copy or (dtype is not None and np.dtype(dtype) != host.dtype):
            return host.astype(host.dtype if dtype is None else dtype, copy=False)
        host.flags.writeable = self._is_scalar  # NumPy copies its scalars too
        return host

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous: use any or all"
            )
        return bool(self._host())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only integer arrays can be used as an index, not {self.dtype}")
        return self._number()

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._number()) if ndigits is None else self.round(ndigits)

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("unhashable type: 'clarray.ndarray'")
        return hash(self._number())

    def item(self, *index: Any) -> Any:
        """Return one element as a Python number."""
        if len(index) == 1 and not isinstance(index[0], tuple):
            index = np.unravel_index(range(self.size)[index[0]], self.shape)
        return (self[index[0] if len(index) == 1 else index] if index else self)._host().item()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers."""
        return self._host().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        """Return the bytes of the elements."""
        return self._host().tobytes(order)

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file: as bytes, or as text if there is a separator."""
        self._host().tofile(fid, sep, format)

    def __repr__(self) -> str:
        return IMPLEMENTATIONS[np.array_repr](self)

    def __str__(self) -> str:
        return IMPLEMENTATIONS[np.array_str](self)

    def __format__(self, spec: str) -> str:
        return format(self._host()[()], spec) if spec or not self.shape else str(self)

    # Protocols

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"clarray has Array API versions {API_VERSIONS}, not {api_version!r}")
        return sys.modules["clarray"]

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if types != _ONLY_OURS and not all(
            issubclass(kind, ndarray | np.ndarray) for kind in types
        ):
            return NotImplemented
        return dispatch_function(func, args, kwargs, node_of(self).device)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        for x in (*inputs, *kwargs.get("out", ())):
            if hasattr(x, "__array_ufunc__") and not isinstance(x, ndarray | np.ndarray):
                return NotImplemented
        return dispatch(ufunc if method == "__call__" else getattr(ufunc, method), inputs, kwargs)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Export a copy on the CPU. From DLPack 1 on, it is read-only unless `copy` is true."""
        return IMPLEMENTATIONS["dlpack"](self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        """Return DLPack's code for the kind of device, and the device's index."""
        return IMPLEMENTATIONS["dlpack_device"](self)

    def __reduce__(self) -> tuple[Any, ...]:
        return IMPLEMENTATIONS["pickle"](self)

    def __copy__(self) -> "ndarray":
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> "ndarray":
        return self.copy("K")

    # Methods whose arguments differ from those of NumPy's functions

    def to_device(self, device: Any, /, *, stream: Any = None) -> "ndarray":
        """Return this array on a device: itself if it is there already."""
        if stream is not None:
            raise ValueError("clarray has no streams: stream must be None")
        return self if device is self.device else IMPLEMENTATIONS[np.asarray](self, device=device)

    def astype(
        self,
        dtype: Any,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> "ndarray":
        """Return the elements converted to a dtype."""
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(
                f"cannot cast {self.dtype} to {np.dtype(dtype)} by the rule {casting!r}"
            )
        return IMPLEMENTATIONS["convert"](self, dtype, order, copy)

    def copy(self, order: str = "C") -> "ndarray":
        """Return a copy in a memory order."""
        return IMPLEMENTATIONS["convert"](self, self.dtype, order, True)

    def view(self, dtype: Any = None) -> "ndarray":
        """Return a view of the same bytes, read as another dtype."""
        return IMPLEMENTATIONS["reinterpret"](self, self.dtype if dtype is None else dtype)

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> "ndarray":
        """Return the same elements under a new shape: a view if possible."""
        wanted = shape[0] if len(shape) == 1 else shape
        return IMPLEMENTATIONS[np.reshape](self, wanted, order, copy=copy)

    def transpose(self, *axes: Any) -> "ndarray":
        """Return a view with the axes in the given order, or reversed."""
        single = len(axes) == 1 and not isinstance(axes[0], int | np.integer)
        return IMPLEMENTATIONS[np.transpose](self, axes[0] if single else axes or None)

    def flatten(self, order: str = "C") -> "ndarray":
        """Return a copy with one axis."""
        return self.ravel(order).copy()

    def fill(self, value: Any) -> None:
        """Set every element to a scalar."""
        if np.ndim(value):
            raise ValueError(f"fill takes a scalar, not shape {np.shape(value)}")
        self[...] = value

    def sort(self, *args: Any, **kwargs: Any) -> None:
        """Sort in place."""
        self[...] = dispatch(np.sort, (self, *args), kwargs)

    def partition(self, *args: Any, **kwargs: Any) -> None:
        """Partition in place."""
        self[...] = dispatch(np.partition, (self, *args), kwargs)

    def compress(self, condition: Any, *args: Any, **kwargs: Any) -> "ndarray":
        """Return the slices along an axis where `condition` is true."""
        return dispatch(np.compress, (condition, self, *args), kwargs)

    def conjugate(self) -> "ndarray":
        """Return the complex conjugates, or a real array itself."""
        return dispatch(np.conjugate, (self,), {}) if self.dtype.kind == "c" else self

    conj = conjugate

    all = method(np.all)
    any = method(np.any)
    argmax = method(np.argmax)
    argmin = method(np.argmin)
    argpartition = method(np.argpartition)
    argsort = method(np.argsort)
    choose = method(np.choose)
    clip = method(np.clip)
    cumprod = method(np.cumprod)
    cumsum = method(np.cumsum)
    diagonal = method(np.diagonal)
    dot = method(np.dot)
    max = method(np.max)
    mean = method(np.mean)
    min = method(np.min)
    nonzero = method(np.nonzero)
    prod = method(np.prod)
    put = method(np.put)
    ravel = method(np.ravel)
    repeat = method(np.repeat)
    round = method(np.round)
    searchsorted = method(np.searchsorted)
    squeeze = method(np.squeeze)
    std = method(np.std)
    sum = method(np.sum)
    swapaxes = method(np.swapaxes)
    take = method(np.take)
    trace = method(np.trace)
    var = method(np.var)

    # Operators

    __add__, __radd__, __iadd__ = arithmetic(np.add)
    __sub__, __rsub__, __isub__ = arithmetic(np.subtract)
    __mul__, __rmul__, __imul__ = arithmetic(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = arithmetic(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = arithmetic(np.floor_divide)
    __mod__, __rmod__, __imod__ = arithmetic(np.remainder)
    __pow__, __rpow__, __ipow__ = arithmetic(np.power)
    __matmul__, __rmatmul__, __imatmul__ = arithmetic(np.matmul)
    __and__, __rand__, __iand__ = arithmetic(np.bitwise_and)
    __or__, __ror__, __ior__ = arithmetic(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = arithmetic(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = arithmetic(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = arithmetic(np.right_shift)
    __divmod__, __rdivmod__ = binary(np.divmod), binary(np.divmod, reflected=True)
    __eq__ = binary(np.equal)  # type: ignore[assignment]
    __ne__ = binary(np.not_equal)  # type: ignore[assignment]
    __lt__ = binary(np.less)
    __le__ = binary(np.less_equal)
    __gt__ = binary(np.greater)
    __ge__ = binary(np.greater_equal)
    __neg__ = unary(np.negative)
    __pos__ = unary(np.positive)
    __abs__ = unary(np.absolute)
    __invert__ = unary(np.invert)


PLAIN_OPERANDS.add(ndarray)
_ONLY_OURS = (ndarray,)
_new = object.__new__


def node_of(x: ndarray) -> Node:
    """Return the node that holds an array's memory now."""
    return x._node if x._base is None else x._base._node


def is_fortran(x: ndarray) -> bool:
    """Say whether an array is contiguous in Fortran's order, and not in C's."""
    return not x._layout.is_c and x.flags.f_contiguous


def wrap(node: Node, view: Layout | None = None, scalar: bool = False) -> ndarray:
    """Return a new array that owns a node. `view` must cover all of it."""
    x = _new(ndarray)
    x._base = None
    x._node = node
    x._offset = 0
    x._layout = view or node.layout
    x._is_scalar = scalar
    x._writeable = True
    node.owner = ref(x)
    return x


def alias(of: ndarray, offset: int, view: Layout, writeable: bool = True) -> ndarray:
    """Return a view of an array's memory. The offset counts from the start of that memory."""
    x = _new(ndarray)
    x._base, x._offset, x._layout = of if of._base is None else of._base, offset, view
    x._is_scalar, x._writeable = False, writeable and of._writeable
    return x
