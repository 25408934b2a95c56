"""A user's C expression as a row of the op table."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array.apply import apply, apply_into
from .._array.convert import as_array, common_device
from .._array.ndarray import ndarray
from .._array.values import obstacle
from .._engine.dtypes import BOOL, CTYPES, WEAK, canonical, kind, optional_dtype
from .._engine.ops import OPERAND_NAMES, TRANSCENDENTAL, Op
from .._engine.space import CPU_WIDTH
from .._runtime.compiler import BuildError
from .._runtime.device import Device
from .._runtime.programs import UNPADDED, define
from ._source import C_TYPES, built, declared_names, fenced, numbered, without_comments
from ._vectors import suits_vectors


def _parameter(text: str) -> tuple[str, np.dtype | None]:
    if not (match := re.fullmatch(r"\s*(?:(\w+)\s+)?([A-Za-z_]\w*)\s*", text, re.ASCII)):
        raise ValueError(f"an input is a name, or a type and a name, not {text.strip()!r}")
    type_name, name = match.groups()
    if type_name is None or type_name in C_TYPES:
        return name, C_TYPES.get(type_name or "")
    return name, canonical(optional_dtype(type_name) if type_name == "bfloat16" else type_name)


def _c_type(dtype: np.dtype) -> str:
    return "bool" if dtype is BOOL else CTYPES[dtype].scalar + "2" * (kind(dtype) == "c")


def _lane(operand: str, dtype: np.dtype) -> str:
    if kind(dtype) == "c":
        return f"({_c_type(dtype)})({operand}.re.lane, {operand}.im.lane)"
    return f"{operand}.lane" + " != 0" * (dtype is BOOL)


def _lane_by_lane(function: str, inputs: list[np.dtype], result: np.dtype) -> tuple[str, str]:
    """Return an expression that calls a scalar function for each lane, and the macros it needs."""
    call = f"{function}({', '.join(map(_lane, OPERAND_NAMES, inputs))})"
    parts = [f"{call}.x", f"{call}.y"] if kind(result) == "c" else [call]
    name, _, scalar, *_ = CTYPES[result]
    macros = {
        f"{function}_{i}(number, lane)": f"({scalar}){'-' * (result is BOOL)}{part}"
        for i, part in enumerate(parts)
    }
    code = ", ".join(f"(VECTOR({scalar}))(LANES({function}_{i}))" for i in range(len(parts)))
    code = f"make_{name}({code})" if kind(result) == "c" else code
    # Unpadded, lanes past the end of an array repeat its last element. So the user's code, which
    # might divide by them or loop on them, sees only real ones.
    return code, define(macros) + UNPADDED


class Elementwise:
    """A function of array elements, written in OpenCL C, that broadcasts and fuses like a ufunc.

    `inputs` names the operands, as in `"x, y, int n"`. Those without a type are promoted to one,
    which the code knows as `T`, and which is the result's unless `dtype` is given. `code` is an
    expression, or statements that end in `return`. `helpers` holds other definitions. `host` is a
    NumPy function that does the same, for the host device and for devices without float64.
    """

    def __init__(
        self,
        inputs: str,
        code: str,
        *,
        dtype: Any = None,
        helpers: str = "",
        name: str = "custom",
        host: Callable[..., Any] | None = None,
    ) -> None:
        if not all(isinstance(text, str) for text in (inputs, code, helpers, name)):
            raise TypeError("inputs, code, helpers and name are strings")
        self._inputs = dict(map(_parameter, inputs.split(",")))
        if not inputs.count(",") < len(self._inputs) <= len(OPERAND_NAMES):
            raise ValueError(
                f"inputs takes up to {len(OPERAND_NAMES)} distinct names, not {inputs!r}"
            )
        if not without_comments(code).strip():
            raise ValueError("the code is empty")
        self._dtype = None if dtype is None else canonical(dtype)
        self._parts, self._host, self.name = {"helpers": helpers, "code": code}, host, name
        self._ops: dict[tuple[Any, ...], Op] = {}  # by the device and the operands' types

    def __call__(self, *operands: Any, out: Any = None) -> ndarray:
        """Return the result for arrays or scalars, or write it to `out`."""
        if len(operands) != len(self._inputs):
            raise TypeError(f"{self.name} takes {len(self._inputs)} operands, not {len(operands)}")
        device = common_device(*operands, out)
        arrays = [x if x.__class__ in WEAK else as_array(x, device) for x in operands]
        if not any(x.__class__ is ndarray for x in arrays):
            arrays[0] = as_array(arrays[0], device, self._signature(*map(type, arrays))[0])
        types = [x._layout.dtype if isinstance(x, ndarray) else type(x) for x in arrays]
        key = device, *types
        op = self._ops.get(key) or self._ops.setdefault(key, self._op(device, *types))
        return apply(op, *arrays) if out is None else apply_into(out, op, *arrays)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ops": {}}

    def _signature(self, *types: Any) -> tuple[np.dtype, ...]:
        """Return the dtypes of the inputs, of `T` and of the result."""
        samples = [t(0) if isinstance(t, type) else t for t in types]
        declared = self._inputs.values()
        for (name, wanted), sample in zip(self._inputs.items(), samples):
            given = sample if isinstance(sample, np.dtype) else np.result_type(sample, wanted)
            if wanted is not None and not np.can_cast(given, wanted, "same_kind"):
                raise TypeError(f"{self.name} cannot cast {name} from {given} to {wanted}")
        free = [sample for sample, wanted in zip(samples, declared) if wanted is None]
        common = canonical(np.result_type(*(free or declared)))
        dtypes = [*declared, None, self._dtype]
        return tuple(common if dtype is None else dtype for dtype in dtypes)

    def _op(self, device: Device, *types: Any) -> Op:
        *inputs, common, result = self._signature(*types)
        identity = repr((self._inputs, self._parts, inputs, common, result)).encode()
        tag = hashlib.sha256(identity).hexdigest()[:8]
        function, parameters = f"user_{tag}", list(map(_c_type, inputs))
        definition = self._definition(function, parameters, _c_type(common), _c_type(result))
        code, lanes = _lane_by_lane(function, inputs, result)
        if not obstacle(device, *inputs, common, result):
            # By itself first, so that an error comes from this call and is about this code.
            self._build(device, definition)
            if whole := self._for_vectors(device, function, {*inputs, common, result}):
                definition, lanes = whole, ""
                code = f"{function}({', '.join(OPERAND_NAMES[: len(inputs)])})"

        def on_host(*operands: Any) -> Any:
            if self._host is None:
                reason = obstacle(device, *inputs, result, *types) or "no kernel could be built"
                raise RuntimeError(f"{self.name} needs a `host` function, because {reason}")
            arrays = np.broadcast_arrays(*map(np.asarray, operands, inputs))
            return np.array(np.broadcast_to(self._host(*arrays), arrays[0].shape), result)[()]

        on_host.__name__ = f"{re.sub(r'[^A-Za-z0-9]+', '_', self.name)}_{tag}"
        key = ",".join(CTYPES[dtype].name for dtype in inputs)
        return Op(
            on_host,
            {key: code},
            TRANSCENDENTAL,
            signature=lambda *_: (*inputs, result),
            definition=definition + lanes,
        )

    def _build(self, device: Device, definition: str) -> None:
        built(device, definition + "kernel void run() {}", self.name, self._parts)

    def _for_vectors(self, device: Device, function: str, dtypes: set[np.dtype]) -> str | None:
        """Return the function for whole chunks, if it can be had."""
        helpers, code = self._parts.values()
        scalar, *others = set(map(_c_type, dtypes))
        if others or helpers or scalar not in ("float", "double"):
            return None
        if not suits_vectors(device, code, self._inputs, scalar):
            return None
        chunk = f"{scalar}{CPU_WIDTH}"
        definition = self._definition(function, [chunk] * len(self._inputs), chunk, chunk)
        try:
            self._build(device, definition)
        except BuildError:  # vectors are converted less freely than scalars
            return None
        return definition

    def _definition(self, function: str, inputs: list[str], common: str, result: str) -> str:
        """Return the function for C types. Helpers are renamed, to meet no others in a kernel."""
        helpers, code = self._parts.values()
        macros = {name: f"{function}_{name}" for name in declared_names(helpers)}
        if "T" not in (*self._inputs, *macros):
            macros["T"] = common
        parameters = ", ".join(f"{ctype} {name}" for name, ctype in zip(self._inputs, inputs))
        body = numbered("code", code)
        if not re.search(r"\breturn\b", without_comments(code)):
            body = f"return {body};"
        head = f"__attribute__((always_inline)) {result} {function}({parameters})"
        parts = numbered("helpers", helpers), numbered("generated", f"{head} {{"), body, "}"
        return fenced("".join(parts), macros)
