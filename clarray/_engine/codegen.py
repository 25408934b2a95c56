"""OpenCL C for a list of steps: the `Args` struct, and a `compute` function for one chunk."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from .._runtime.programs import define
from .._runtime.resources import folder, kernel_text
from .dtypes import CTYPES, is_half, kind, part
from .loops import Loop
from .space import ALIGNED, CONTIGUOUS, SCATTERED, SPLAT, Divisor, Fields, Form
from .trace import CONSTANT, LOAD, POSITION, STORE, TABLE, Step

_MATH_FOLDERS = {"b": "integer", "i": "integer", "u": "integer", "f": "real", "c": "complex"}
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}


class Ending(NamedTuple):
    """What a reduction or a scan adds to the steps of its input."""

    combine: Loop
    written: tuple[np.dtype, ...]
    along: bool
    name: str = "reduce"  # differs between loops that the other members don't tell apart


def type_macros(dtype: np.dtype) -> dict[str, int | str]:
    """Return the macros under which code for one dtype is compiled."""
    ctype = CTYPES[dtype]
    size = 4 if is_half(dtype) else part(dtype).itemsize
    return {
        "T": ctype.name,  # a chunk of values
        "F(name)": f"name##_{ctype.name}",  # a function for this dtype
        "R": CTYPES[part(dtype)].name,  # a chunk of real parts
        "PART(name)": f"name##_{CTYPES[part(dtype)].name}",  # a function for those
        "S": ctype.scalar,  # one value, or one part
        "STORED": ctype.stored,
        "MASK": _INTEGERS[size],  # what comparing two of S gives
        "UNSIGNED": "u" + _INTEGERS[size],
        "BITS": 8 * size,
        "IS_BOOL": ctype.kind == "b",
        "IS_SIGNED": ctype.kind == "i",
        "IS_HALF": is_half(dtype),
        "IS_COMPLEX": ctype.kind == "c",
    }


def in_scope(dtype: np.dtype, code: str) -> str:
    """Return code between the definitions of a dtype's macros and their removal."""
    macros = type_macros(dtype)
    return define(macros) + code + "".join(f"\n#undef {m.split('(')[0]}" for m in macros) + "\n"


@cache
def _math_index(group: str) -> dict[str, str]:
    """Return the file that defines each function of a folder under `kernels/math/`."""
    paths = [
        f"math/{group}/{path.name}" for path in (folder("kernels") / "math" / group).glob("*.h")
    ]
    definition = re.compile(r"^\w[^=;\n]*?\bF\((\w+)\)", re.MULTILINE)
    return {name: path for path in sorted(paths) for name in definition.findall(kernel_text(path))}


def _math_files(dtype: np.dtype, code: str, done: set[tuple[np.dtype, str]]) -> Iterator[str]:
    """Yield the files that `code` needs and that are not yet `done`, each after those it needs."""
    for macro, name in re.findall(r"\b(F|PART)\((\w+)\)", code):
        scope = dtype if macro == "F" else part(dtype)
        path = _math_index(_MATH_FOLDERS[kind(scope)]).get(name)
        if path and (scope, path) not in done:
            done.add((scope, path))
            yield from _math_files(scope, kernel_text(path), done)
            yield in_scope(scope, kernel_text(path))


def function_name(loop: Loop) -> str:
    return "_".join(("op", loop.name, *(CTYPES[dtype].name for dtype in loop.inputs)))


def library(dtypes: Iterable[np.dtype], loops: Sequence[Loop]) -> Iterator[str]:
    """Yield the types, and a function for each loop."""
    used = {*dtypes, *(d for loop in loops for d in (*loop.inputs, loop.result, loop.scope))}
    used |= set(map(part, used))
    yield kernel_text("fusion/lanes.h")
    yield kernel_text("math/prelude.h")
    if any(map(is_half, used)):
        yield kernel_text("fusion/halves.h")
    for dtype in sorted(used, key=lambda d: CTYPES[d].name):
        yield in_scope(dtype, kernel_text("fusion/access.h"))
    done: set[tuple[np.dtype, str]] = set()
    for loop in dict.fromkeys(loops):
        yield from _math_files(loop.scope, loop.code, done)
        types = [CTYPES[dtype].name for dtype in loop.inputs]
        if loop.name == "gather":
            types[-1] = f"global const stored_{types[-1]} *"
        operands = ", ".join(f"{ctype} {name}" for ctype, name in zip(types, "abcdefghijklmnop"))
        head = f"INLINE {CTYPES[loop.result].name} {function_name(loop)}({operands})"
        yield in_scope(loop.scope, f"{head} {{ return {loop.code}; }}")


def _coordinates(letter: str, rank: int, position: str) -> Iterator[str]:
    """Yield statements that take a position apart into x0, x1, ... Only x differs between lanes."""
    ctype, divide = ("indices_t", "DIVIDE_LANES") if letter == "x" else ("index_t", "DIVIDE")
    if rank:
        yield f"{ctype} {letter}{rank - 1} = {position};"
    for axis in range(rank - 1, 0, -1):
        this, outer = f"{letter}{axis}", f"{letter}{axis - 1}"
        yield f"{ctype} {outer} = {divide}({this}, args.{this});"
        yield f"{this} -= {outer} * args.{this}.size;"


def _address(form: Form, access: str, strides: int) -> tuple[str, str]:
    """Return the offset of an operand's row, and the offsets of a chunk's lanes within the row."""

    def dot(letter: str, rank: int) -> list[str]:
        return [f"{letter}{axis} * args.s{strides}_{letter}{axis}" for axis in range(rank)]

    inner, outer, other = form.ranks
    row = " + ".join(dot("y", outer) + dot("z", other)) or "0"
    if access == SCATTERED:
        return row, " + ".join(dot("x", inner))
    return row, f"lanes * args.s{strides}_x{inner - 1}"


def _statements(steps: Sequence[Step], form: Form) -> tuple[list[str], list[str], list[str]]:
    """Return the body of `compute`, its buffer parameters, and its members of `Args`."""
    body = ["indices_t lanes = positions(args, chunk);"]
    for letter, rank, position in zip("xyz", form.ranks, ("lanes", "chunk.row", "other")):
        body += _coordinates(letter, rank, position)
    buffers, offsets, constants = [], [], []
    accesses = iter(form.accesses)
    for number, (action, *rest) in enumerate(steps):
        if isinstance(action, Loop):
            call = f"{function_name(action)}({', '.join(f'v{i}' for i in rest)})"
            body.append(f"{CTYPES[action.result].name} v{number} = {call};")
            continue
        name = CTYPES[rest[0]].name
        if action is CONSTANT:
            constants.append(f"scalar_{name} c{number};")
            body.append(f"{name} v{number} = splat_{name}(args.c{number});")
            continue
        offsets.append(f"long o{number};")
        pointer = f"global {'' if action is STORE else 'const '}stored_{name} *"
        if action is not POSITION:
            buffers.append(f"{pointer}p{number}")
        if action is TABLE:
            body.append(f"{pointer}v{number} = p{number} + args.o{number};")
            continue
        access, strides = next(accesses)
        row, lanes = _address(form, access, strides)
        start = f"p{number} + args.o{number} + ({row})"
        if action is POSITION:
            body.append(f"i64 v{number} = args.o{number} + CONVERT(long, {row} + {lanes});")
        elif access in (ALIGNED, CONTIGUOUS) and action is LOAD:
            whole = f"load_{access}_{name}({start} + chunk.first)"
            some = f"gather_{name}({start}, {lanes})"
            body.append(f"{name} v{number} = IS_PADDED || chunk.count == W ? {whole} : {some};")
        elif access in (ALIGNED, CONTIGUOUS):
            body.append(f"store_{access}_{name}({start} + chunk.first, v{rest[1]}, chunk.count);")
        elif action is STORE:
            body.append(f"scatter_{name}({start}, {lanes}, v{rest[1]}, chunk.count);")
        elif access == SPLAT:
            body.append(f"{name} v{number} = load_splat_{name}({start});")
        else:
            body.append(f"{name} v{number} = gather_{name}({start}, {lanes});")
    return body, buffers, offsets + constants


def generate(
    steps: Sequence[Step], form: Form, fields: Fields, ending: Ending | None = None
) -> str:
    """Return everything that comes before a kernel's loop. In `steps`, dtypes replace layouts.

    With an `ending`, `compute` returns a chunk for a reduction: the last value that is no store.
    """
    body, buffers, members = _statements(steps, form)
    returns = "void"
    loops = [step[0] for step in steps if isinstance(step[0], Loop)]
    dtypes = [step[1] for step in steps if not isinstance(step[0], Loop)]
    if ending:
        returns = CTYPES[ending.combine.inputs[0]].name
        body.append(f"return v{max(i for i, step in enumerate(steps) if step[0] is not STORE)};")
        loops.append(ending.combine)
        dtypes += ending.written
    buffers = buffers or ["global const char *unused"]
    macros: dict[str, int | str] = {
        "W": form.width,
        "STEP": form.step,
        "GPU_STYLE": form.gpu,
        "INDEX": "long" if form.wide else "int",
        "WIDE_INDEX": form.wide,
        "HAS_ROWS": form.ranks[1] > 0,
        "TILE_ROWS": form.tile[0],
        "TILE_CHUNKS": form.tile[1],
        "BUFFERS": ", ".join(buffers),
        "BUFFER_NAMES": ", ".join(buffer.split("*")[1] for buffer in buffers),
    }
    fixed = [
        f"{'Divisor' if isinstance(v, Divisor) else 'index_t'} {k};" for k, v in fields.items()
    ]
    return "\n".join(
        [
            *dict.fromkeys(loop.definition for loop in loops if loop.definition),
            define(macros),
            *library(dtypes, loops),
            "typedef struct {\n  "
            + "\n  ".join([*fixed, "long boundary;", *members])
            + "\n} Args;\n",
            kernel_text("fusion/chunks.h"),
            f"INLINE {returns} compute(BUFFERS, Args args, Chunk chunk, index_t other) {{",
            *(f"  {statement}" for statement in body),
            "}\n",
        ]
    )
