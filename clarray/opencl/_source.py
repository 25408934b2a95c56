"""A user's OpenCL C: reading its declarations, keeping it apart from ours, and its errors."""

import re
from collections.abc import Mapping

import numpy as np

from .._engine.dtypes import CTYPES, canonical
from .._runtime.compiler import BuildError
from .._runtime.device import Device
from .._runtime.programs import Program

C_TYPES: dict[str, np.dtype] = {
    ctype.scalar: dtype for dtype, ctype in CTYPES.items() if ctype.kind in "iuf"
} | {"half": canonical("float16"), "float": canonical("float32"), "bool": canonical(bool)}

_OUR_MACROS = r"\b(?:JOIN_?|UNROLL|PLAIN_LOOP|INLINE|(?:HAS|IS|READS)_[A-Z0-9_]+)\b"
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)


def without_comments(code: str) -> str:
    """Return code without its comments, strings and characters."""
    pattern = r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    return re.sub(pattern, " ", code, flags=re.DOTALL)


def _macros(code: str) -> list[str]:
    return re.findall(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", code, re.MULTILINE)


def declared_names(code: str) -> list[str]:
    """Return the functions, constants and types that some code declares at file scope."""
    code = without_comments(code)
    text, count = _DIRECTIVE.sub("", code), 1
    while count:  # what is in brackets becomes one character
        text, count = re.subn(r"\([^(){}]*\)|\{[^(){}]*\}|\[[^\[\]]*\]", "@", text)
    names = re.findall(r"\b([A-Za-z]\w*)\s*[@;,]", re.sub(r"=[^,;]*", "", text))
    return sorted(set(names) - {"struct", "union", "enum", *_macros(code)})


def fenced(code: str, macros: Mapping[str, str]) -> str:
    """Return code that sees `macros` and none of ours, and whose own macros end with it."""
    plain = without_comments(code)
    names = dict.fromkeys([*macros, *_macros(plain), *re.findall(_OUR_MACROS, plain)])
    lines = [f'#pragma push_macro("{name}")\n#undef {name}' for name in names]
    lines += [f"#define {name} {value}" for name, value in macros.items()]
    lines += [code, '\n#line 1 "generated"']
    lines += [f'#undef {name}\n#pragma pop_macro("{name}")' for name in names]
    return "\n".join(lines) + "\n"


def numbered(title: str, code: str) -> str:
    """Return code whose lines the compiler counts from 1, under a title."""
    return f'\n#line 1 "{title}"\n{code}\n\n'


def built(device: Device, source: str, name: str, parts: Mapping[str, str]) -> Program:
    """Return a program. An error quotes from `parts`, the pieces that were `numbered`."""
    if ("user", source) not in (programs := device.context.programs):
        try:
            programs["user", source] = Program(device, source, name)
        except BuildError as error:
            raise BuildError(_with_quotes(str(error), parts)) from None
    return programs["user", source]


def _with_quotes(message: str, parts: Mapping[str, str]) -> str:
    texts = {title: code.splitlines() or [""] for title, code in parts.items()}
    named = re.findall(rf"\b({'|'.join(parts)})\W{{1,8}}(?:line )?(\d+)", message)
    places = [(title, max(1, min(int(n), len(texts[title])))) for title, n in named]
    everywhere = [(title, i + 1) for title in parts for i in range(len(texts[title]))]
    quotes = [f"{title}, line {n}: {texts[title][n - 1]}" for title, n in places or everywhere]
    return "\n".join([message.rstrip(), *dict.fromkeys(quotes)])
