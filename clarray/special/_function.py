"""The type of the special functions: SciPy's dtypes, and the keywords of a ufunc."""

from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_arrays, convert
from .._array.ndarray import ndarray
from .._array.registry import IMPLEMENTATIONS
from .._engine.dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, WEAK, canonical, kind
from .._engine.ops import Op
from .._engine.special_ops import special_rows
from .._namespace.ufunc import call_with_keywords


def _type_of(x: Any) -> Any:
    """Return an operand's dtype, or its class if it is a Python number."""
    if x.__class__ in WEAK:
        return x.__class__
    return canonical(x.dtype) if hasattr(x, "dtype") else as_arrays(x)[0].dtype


class SpecialFunction:
    """An elementwise function that stands for the SciPy ufunc of the same name.

    SciPy has two rules for dtypes. With `narrow`, the result is float32 if that holds every operand
    safely. Otherwise it is so only if every operand is float32, Python numbers not excepted.
    """

    nout = 1

    def __init__(
        self,
        name: str,
        nin: int,
        doc: str,
        *,
        narrow: bool = False,
        takes_complex: bool = False,
        iterative: bool = False,
    ) -> None:
        self.__name__, self.__module__, self.__doc__, self.nin = name, "clarray.special", doc, nin
        self._narrow = narrow
        rows = special_rows(name, nin, iterative)
        self._rows = {d: op for d, op in rows.items() if takes_complex or kind(d) == "f"}
        self._chosen: dict[tuple[Any, ...], Op] = {}
        IMPLEMENTATIONS[f"scipy.special.{name}"] = self

    def __repr__(self) -> str:
        return f"<clarray special function {self.__name__!r}>"

    def __reduce__(self) -> str:
        """Pickle by name."""
        return self.__name__

    def _row(self, dtype: np.dtype) -> Op:
        if dtype not in self._rows:
            raise TypeError(f"{self.__name__} does not support {dtype}")
        return self._rows[dtype]

    def _choose(self, types: tuple[Any, ...]) -> Op:
        dtypes = [t for t in types if not isinstance(t, type)]
        kinds = {kind(dtype) for dtype in dtypes}
        if "c" in kinds or any(t is complex for t in types):
            return self._row(COMPLEX64 if all(t is COMPLEX64 for t in types) else COMPLEX128)
        if self._narrow:  # a Python number adapts only to an array of its own kind or a higher one
            adapts = {int: kinds - {"b"}, float: "f" in kinds}
            fits = all(adapts[t] if t in adapts else np.can_cast(t, FLOAT32) for t in types)
        else:
            fits = all(t is FLOAT32 for t in types)
        return self._rows[FLOAT32 if fits else FLOAT64]

    def __call__(
        self,
        *operands: Any,
        out: Any = None,
        where: Any = True,
        casting: Any = "same_kind",
        order: str = "K",
        dtype: Any = None,
        subok: bool = True,
    ) -> ndarray:
        if len(operands) != self.nin:
            if len(operands) != self.nin + 1 or out is not None:
                raise TypeError(f"{self.__name__} takes {self.nin} operands and an optional output")
            operands, out = operands[:-1], operands[-1]
        if dtype is None:
            types = tuple([x.dtype if x.__class__ is ndarray else _type_of(x) for x in operands])
            op = self._chosen.get(types) or self._chosen.setdefault(types, self._choose(types))
            if out is None and where is True and order == "K" and casting == "same_kind":
                return apply(op, *operands)
            dtype = next(key for key, row in self._rows.items() if row is op)
        dtype = canonical(dtype)
        op = self._row(dtype)
        for given in map(_type_of, operands):
            if not (given is int or given is float or np.can_cast(given, dtype, casting)):
                raise TypeError(
                    f"cannot cast an operand of {self.__name__} from {np.dtype(given)} to {dtype} "
                    f"by the rule {casting!r}"
                )
        operands = tuple(convert(x, dtype) for x in as_arrays(*operands))
        return call_with_keywords(op, operands, out, where, casting, order, None)
