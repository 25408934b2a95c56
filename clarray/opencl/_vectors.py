"""Recognising expressions that mean the same for vectors as for scalars.

A CPU driver runs those several times faster on whole vectors than lane by lane.
"""

import re
from collections.abc import Iterable

from .._runtime.device import POCL, Device
from ._source import without_comments

_FUNCTIONS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil clamp copysign cosh erf erfc exp exp2 exp10
    expm1 fabs floor fma fmax fmin fmod hypot log log2 log10 log1p max min pow rint round rsqrt sinh
    sqrt tanh trunc
"""
_TRIGONOMETRIC = "sin cos tan"  # PoCL's vector versions are wrong beside a large lane

# A true comparison of vectors is -1, not 1, so it may only be the condition of a choice.
_SIDE = r"(?:[\w.+\-*/\s]|\([\w.+\-*/\s,]*\))+"
_COMPARISON = rf"({_SIDE})(?:[<>]=?|[=!]=)({_SIDE})"
_CONDITIONS = [rf"(?:^|(?<=[(,?:])){c}\?" for c in (_COMPARISON, rf"\s*\({_COMPARISON}\)\s*")]
_TOKEN = re.compile(r"[A-Za-z_]\w*|\.?\d(?:[eE][+-]|[\w.])*|\+\+|--|\S")


def suits_vectors(device: Device, code: str, inputs: Iterable[str], scalar: str) -> bool:
    """Say so for code whose inputs and result are all of the floating-point type `scalar`."""
    if device.style != "cpu" or device.kind != "cpu":  # elsewhere the width varies between kernels
        return False
    code = without_comments(code)
    for condition in _CONDITIONS:
        code = re.sub(condition, r"\1,\2,", code)
    if "T" not in inputs:
        code = re.sub(r"\(\s*T\s*\)\s*-?[\d.]+(?:[eE][+-]?\d+)?f?", "1", code)
    known = {
        *inputs,
        *"+-*/(),:",
        *_FUNCTIONS.split(),
        *([] if device.platform == POCL else _TRIGONOMETRIC.split()),
    }
    literal = r"\d+|.*\d\.?f" if scalar == "float" else r"[\d.].*[\d.]|\d"
    return all(
        token in known or (token[0] in ".0123456789" and re.fullmatch(literal, token))
        for token in _TOKEN.findall(code)
    )
