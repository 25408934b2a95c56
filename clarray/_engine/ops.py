"""The op table: every elementwise operation, with its NumPy twin and its OpenCL C.

A row maps kinds of dtype (b, i, u, f, c) to an expression in the operands `a`, `b` and `c`, which
are whole chunks. A key may list several kinds; a dtype's own name, such as "f16", wins over its
kind. Operands have already been cast as NumPy would cast them. A kind that has no entry goes to the
host fallback. Expressions may use the macros of `kernels/fusion/lanes.h`, `kernels/math/prelude.h`
and `codegen.type_macros`. `F(name)` is a function from `kernels/math/<integer|real|complex>/`,
whose file is included when it is needed. 16-bit floats use the float32 code, and round the result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .dtypes import BOOL, COMPLEX64, INT64, part

OPERAND_NAMES = "abcdefghijklmnop"

# Rough costs in additions, for deciding between storing a result and computing it again.
CHEAP, DIVISION, TRANSCENDENTAL = 1, 4, 16


@dataclass(frozen=True, eq=False)
class Op:
    twin: Callable[..., Any]
    code: dict[str, str]
    cost: int = CHEAP
    exact: bool = False  # the result fits the operands' dtype without rounding
    # For twins that are not ufuncs: from the operands' dtypes to those of the inputs and result.
    signature: Callable[..., tuple[np.dtype, ...]] | None = None
    typed_by: int = 0  # the operand whose dtype selects the code
    definition: str = ""  # a user's C, which the code calls
    alias: str = ""  # a name in kernels, for a row whose twin is another row's too

    @property
    def name(self) -> str:
        return self.alias or self.twin.__name__


def _comparison(symbol: str, for_complex: str) -> dict[str, str]:
    return {
        "b": f"-a {symbol} -b",
        "i u f": f"BOOL(a {symbol} b)",
        "i64,u64": f"BOOL(a < 0 ? (i64)-(0 {symbol} 1) : AS(ulong, a) {symbol} b)",
        "u64,i64": f"BOOL(b < 0 ? (i64)-(1 {symbol} 0) : a {symbol} AS(ulong, b))",
        "c": for_complex,
    }


def _logical(symbol: str) -> dict[str, str]:
    return {
        "b i u f": f"BOOL((a != (S)0) {symbol} (b != (S)0))",
        "c": f"BOOL(((a.re != 0) | (a.im != 0)) {symbol} ((b.re != 0) | (b.im != 0)))",
    }


def _function(twin: np.ufunc, kinds: str, name: str = "") -> Op:
    """Return the row of a costly function from `kernels/math/`."""
    call = f"F({name or twin.__name__})({', '.join('ab'[: twin.nin])})"
    return Op(twin, {kinds: call}, TRANSCENDENTAL)


def _rounding(twin: np.ufunc) -> Op:
    return Op(twin, {"b i u": "a", "f": f"{twin.__name__.upper()}(a)"}, exact=True)


def _output(twin: np.ufunc, index: int, code: str) -> Op:
    """Return the row of one result of a ufunc that has two."""

    def on_host(x: Any) -> Any:
        return twin(x)[index]

    def signature(dtype: Any) -> tuple[np.dtype, ...]:
        operand, *results = twin.resolve_dtypes((dtype, None, None))
        return operand, results[index]

    on_host.__name__ = f"{twin.__name__}_{index}"
    return Op(on_host, {"f": code}, DIVISION, exact=True, signature=signature)


def _promoted(*dtypes: Any) -> np.dtype:
    """Promote dtypes, among which Python's number types stand for weak scalars."""
    return np.result_type(*(d(0) if isinstance(d, type) else d for d in dtypes))


def _where_signature(condition: Any, a: Any, b: Any) -> tuple[np.dtype, ...]:
    return BOOL, *[_promoted(a, b)] * 3


def _part_signature(dtype: np.dtype) -> tuple[np.dtype, ...]:
    return dtype, part(dtype)


def _complex_signature(re: Any, im: Any) -> tuple[np.dtype, ...]:
    result = _promoted(re, im, COMPLEX64)
    return part(result), part(result), result


def make_complex(re: Any, im: Any) -> np.ndarray:
    """The host's way to join two parts; `re + 1j * im` would spoil infinities."""
    result = np.empty(np.broadcast(re, im).shape, np.result_type(re, im, COMPLEX64))
    result.real, result.imag = re, im
    return result


def squared_magnitude(z: Any) -> Any:
    return z.real * z.real + z.imag * z.imag


def step(start: Any, place: Any, limit: Any, below: Any, beyond: Any) -> Any:
    """Add one of two numbers, by whether a place is below a limit. This makes offsets wrap."""
    return start + np.where(place < limit, below, beyond)


_TO_RADIANS = "a * (2 * HALF_PI / 180)"
_TO_DEGREES = "a * (90 / HALF_PI)"

# fmt: off
_ROWS = [
    Op(np.add, {"b": "a | b", "i u": "F(add)(a, b)", "f": "a + b",
                "c": "F(make)(a.re + b.re, a.im + b.im)"}),
    Op(np.subtract, {"i u": "F(subtract)(a, b)", "f": "a - b",
                     "c": "F(make)(a.re - b.re, a.im - b.im)"}),
    Op(np.multiply, {"b": "a & b", "i u c": "F(multiply)(a, b)", "f": "a * b"}),
    Op(np.divide, {"f c": "F(divide)(a, b)"}, DIVISION),
    _function(np.floor_divide, "i u f"),
    _function(np.remainder, "i u f"),
    _function(np.fmod, "i u f"),
    _function(np.power, "i u f c"),
    _function(np.float_power, "f c", "power"),
    _function(np.gcd, "i u"),
    _function(np.lcm, "i u"),
    Op(np.negative, {"i u": "F(negative)(a)", "f": "-a", "c": "F(make)(-a.re, -a.im)"}, exact=True),
    Op(np.positive, {"i u f c": "a"}, exact=True),
    Op(np.absolute, {"b u": "a", "i": "F(absolute)(a)", "f": "fabs(a)",
                     "c": "PART(hypot)(a.re, a.im)"}, exact=True),
    Op(np.fabs, {"f": "fabs(a)"}, exact=True),
    Op(np.sign, {"i u": "AS(S, (a < (S)0) - (a > (S)0))", "c": "F(sign)(a)",
                 "f": "a == 0 ? (T)0 : a == a ? WITH_SIGN((T)1, a) : a",
                 "bf16": "fabs(a) > 0 ? WITH_SIGN((T)1, a) : a"}, exact=True),
    Op(np.copysign, {"f": "WITH_SIGN(a, b)"}, exact=True),
    Op(np.heaviside, {"f": "a == 0 ? b : a < 0 ? (T)0 : a > 0 ? (T)1 : a"}, exact=True),
    Op(np.square, {"i u c": "F(multiply)(a, a)", "f": "a * a"}),
    Op(np.sqrt, {"f c": "F(sqrt)(a)"}, DIVISION),
    Op(np.reciprocal, {"i u": "F(reciprocal)(a)", "f": "F(divide)((T)1, a)",
                       "c": "F(reciprocal)(a)"}, DIVISION),
    Op(np.conjugate, {"i u f": "a", "c": "F(make)(a.re, -a.im)"}, exact=True),
    Op(np.real, {"c": "a.re"}, signature=_part_signature),
    Op(np.imag, {"c": "a.im"}, signature=_part_signature),
    Op(make_complex, {"c": "F(make)(a, b)"}, signature=_complex_signature, typed_by=-1),
    Op(squared_magnitude, {"c": "a.re * a.re + a.im * a.im"}, 3 * CHEAP, signature=_part_signature),
    Op(step, {"i": "F(add)(a, b < c ? d : e)"}, 3 * CHEAP, signature=lambda *_: (INT64,) * 6),

    Op(np.equal, _comparison("==", "F(equal)(a, b)")),
    Op(np.not_equal, _comparison("!=", "~F(equal)(a, b)")),
    Op(np.less, _comparison("<", "F(less)(a, b)")),
    Op(np.less_equal, _comparison("<=", "F(less_equal)(a, b)")),
    Op(np.greater, _comparison(">", "F(less)(b, a)")),
    Op(np.greater_equal, _comparison(">=", "F(less_equal)(b, a)")),
    Op(np.maximum, {"b": "a | b", "i u": "max(a, b)", "f c": "F(maximum)(a, b)"}, exact=True),
    Op(np.minimum, {"b": "a & b", "i u": "min(a, b)", "f c": "F(minimum)(a, b)"}, exact=True),
    Op(np.fmax, {"b": "a | b", "i u": "max(a, b)", "f c": "F(fmax)(a, b)"}, exact=True),
    Op(np.fmin, {"b": "a & b", "i u": "min(a, b)", "f c": "F(fmin)(a, b)"}, exact=True),
    Op(np.where, {"b i u f c": "F(choose)(a, b, c)"}, exact=True, signature=_where_signature,
       typed_by=1),
    Op(np.isnan, {"b i u": "(b8)0", "f": "BOOL(a != a)", "c": "F(isnan)(a)"}),
    Op(np.isinf, {"b i u": "(b8)0", "f": "BOOL(IS_INFINITE(a))",
                  "c": "BOOL(IS_INFINITE(a.re) | IS_INFINITE(a.im))"}),
    Op(np.isfinite, {"b i u": "(b8)-1", "f": "BOOL(IS_FINITE(a))",
                     "c": "BOOL(IS_FINITE(a.re) & IS_FINITE(a.im))"}),
    Op(np.signbit, {"f": "BOOL(BITS_OF(a) < 0)"}),

    Op(np.logical_and, _logical("&")),
    Op(np.logical_or, _logical("|")),
    Op(np.logical_xor, _logical("^")),
    Op(np.logical_not, {"b i u f": "BOOL(a == (S)0)", "c": "BOOL((a.re == 0) & (a.im == 0))"}),
    Op(np.bitwise_and, {"b i u": "a & b"}),
    Op(np.bitwise_or, {"b i u": "a | b"}),
    Op(np.bitwise_xor, {"b i u": "a ^ b"}),
    Op(np.invert, {"b i u": "~a"}),
    Op(np.left_shift, {"i u": "F(left_shift)(a, b)"}),
    Op(np.right_shift, {"i u": "F(right_shift)(a, b)"}),
    Op(np.bitwise_count, {"i u": "F(bitwise_count)(a)"}, DIVISION),

    _rounding(np.floor),
    _rounding(np.ceil),
    _rounding(np.trunc),
    Op(np.rint, {"f": "RINT(a)", "c": "F(make)(RINT(a.re), RINT(a.im))"},
       exact=True),
    Op(np.ldexp, {"f": "F(ldexp)(a, JOIN(VECTOR(convert_int), _sat)(b))"}, DIVISION),
    Op(np.nextafter, {"f": "F(nextafter)(a, b)", "f16": "F(next_float16)(a, b)",
                      "bf16": "F(next_bfloat16)(a, b)"}),
    # NumPy's float16 steps upwards, and its other types away from zero.
    Op(np.spacing, {"f": "F(spacing)(a)",
                    "f16": "rounded_f16(F(next_float16)(a, (T)INFINITY)) - a + 0 * a",
                    "bf16": "F(next_bfloat16)(a, WITH_SIGN((T)INFINITY, a)) - a"}),

    *(_function(twin, "f c") for twin in (np.exp, np.exp2, np.expm1, np.log, np.log1p)),
    *(_function(twin, "f c") for twin in (np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh)),
    *(_function(twin, "f c", "a" + twin.__name__[3:])
      for twin in (np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arccosh, np.arctanh)),
    *(_function(twin, "f") for twin in (np.cbrt, np.hypot, np.logaddexp, np.logaddexp2)),
    _function(np.arctan2, "f", "atan2"),
    Op(np.log2, {"f": "F(log2)(a)", "c": "F(scale)(F(log)(a), (R)LOG2_E)"}, TRANSCENDENTAL),
    Op(np.log10, {"f": "F(log10)(a)", "c": "F(scale)(F(log)(a), (R)LOG10_E)"}, TRANSCENDENTAL),
    *(Op(twin, {"f": _TO_RADIANS}) for twin in (np.deg2rad, np.radians)),
    *(Op(twin, {"f": _TO_DEGREES}) for twin in (np.rad2deg, np.degrees)),
]

OPS: dict[Callable[..., Any], Op] = {op.twin: op for op in _ROWS}

# `x ** n` for a small, whole Python number `n`.
WHOLE_POWER = Op(np.power, {"f": "F(whole_power)(a, b)"}, DIVISION, alias="whole_power")

# Ufuncs with two results have a row for each.
PAIRS: dict[np.ufunc, tuple[Op, Op]] = {
    np.divmod: (OPS[np.floor_divide], OPS[np.remainder]),
    np.frexp: (_output(np.frexp, 0, "F(mantissa)(a)"),
               _output(np.frexp, 1, "CONVERT(int, F(exponent)(a))")),
    np.modf: (_output(np.modf, 0, "WITH_SIGN(IS_INFINITE(a) ? (T)0 : a - TRUNC(a), a)"),
              _output(np.modf, 1, "TRUNC(a)")),
}

# What argmax and argmin reduce with: is `a` strictly better than `b`? NaN is best of all.
ARGMAX = Op(np.argmax, {
    "b": "a & ~b", "i u": "BOOL(a > b)", "f": "BOOL(~(a <= b) & (b == b))",
    "c": "F(less)(b, a) | (F(isnan)(a) & ~F(isnan)(b))"})
ARGMIN = Op(np.argmin, {
    "b": "b & ~a", "i u": "BOOL(a < b)", "f": "BOOL(~(a >= b) & (b == b))",
    "c": "F(less)(a, b) | (F(isnan)(a) & ~F(isnan)(b))"})
# fmt: on
