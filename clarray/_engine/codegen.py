"""OpenCL C for a list of steps: the `Args` struct, and a `compute` function for one chunk."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from .._runtime.programs import Macros, define
from .._runtime.resources import folder, kernel_text
from .dtypes import CTYPES, is_half, kind, part
from .loops import COPY, Loop, finds_position, is_draw
from .ops import OPERAND_NAMES
from .space import ALIGNED, CONTIGUOUS, CPU_WIDTH, SCATTERED, SPLAT, Divisor, Fields, Form
from .steps import CONSTANT, LOAD, POSITION, STORE, TABLE, Step

_MATH_FOLDERS = {"b": "integer", "i": "integer", "u": "integer", "f": "real", "c": "complex"}
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}


def type_macros(dtype: np.dtype) -> Macros:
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


def _with_macros(macros: Macros, code: str) -> str:
    return define(macros) + code + "".join(f"\n#undef {m.split('(')[0]}" for m in macros) + "\n"


def in_scope(dtype: np.dtype, code: str) -> str:
    """Return code between the definitions of a dtype's macros and their removal."""
    return _with_macros(type_macros(dtype), code)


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


def accumulator(fold: Loop, number: int, path: str) -> str:
    """Return a file under `kernels/reduce/` for one reduction. Its names end in `number`."""
    assert fold.combine is not None
    macros: Macros = {
        "OWN(name)": f"name##_{number}",
        "FINDS_POSITION": finds_position(fold),
        "COMBINE": function_name(fold.combine),
        "IDENTITY": fold.code,
    }
    return in_scope(fold.scope, _with_macros(macros, kernel_text(path)))


def function_name(loop: Loop) -> str:
    return "_".join(("op", loop.name, *(CTYPES[dtype].name for dtype in loop.inputs)))


def call(loop: Loop, *operands: str) -> str:
    """Return the expression that applies a loop."""
    return operands[0] if loop is COPY else f"{function_name(loop)}({', '.join(operands)})"


def library(
    dtypes: Iterable[np.dtype], loops: Sequence[Loop], width: int = CPU_WIDTH
) -> Iterator[str]:
    """Yield the types, and a function for each loop."""
    used = {*dtypes, *(d for loop in loops for d in (*loop.inputs, loop.result, loop.scope))}
    used |= set(map(part, used))
    yield kernel_text("fusion/lanes.h")
    yield kernel_text("math/prelude.h")
    if width > CPU_WIDTH:
        yield kernel_text("fusion/wide.h")
    if any(map(is_half, used)):
        yield kernel_text("fusion/halves.h")
    for dtype in sorted(used, key=lambda d: CTYPES[d].name):
        yield in_scope(dtype, kernel_text("fusion/access.h"))
    done: set[tuple[np.dtype, str]] = set()
    for loop in {(function_name(loop), loop.code): loop for loop in loops}.values():
        yield from _math_files(loop.scope, loop.code, done)
        types = [CTYPES[dtype].name for dtype in loop.inputs]
        if loop.name == "gather":
            types[-1] = f"global const stored_{types[-1]} *"
        operands = ", ".join(f"{ctype} {name}" for ctype, name in zip(types, OPERAND_NAMES))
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


def coordinates(form: Form) -> Iterator[str]:
    """Yield the statements that find where `chunk` and `other` lie on each axis."""
    yield "indices_t lanes = positions(args, chunk);"
    for letter, rank, position in zip("xyz", form.ranks, ("lanes", "chunk.row", "other")):
        yield from _coordinates(letter, rank, position)


def _access(form: Form, number: int, step: Step, in_rows: bool, access: str, strides: int) -> str:
    """Return the statement of a step that has a place in the walk."""
    action, name = step[0], CTYPES[step[1]].name
    row, lanes = _address(form, access, strides)
    start = f"p{number} + args.o{number} + ({row})"
    if action is POSITION:
        return f"i64 v{number} = args.o{number} + CONVERT(long, {row} + {lanes});"
    if action is STORE:
        if access == SPLAT and in_rows:
            return f"store_first_{name}({start} + row.segment, v{step[2]});"
        if access in (ALIGNED, CONTIGUOUS):
            return f"store_{access}_{name}({start} + chunk.first, v{step[2]}, chunk.count);"
        return f"scatter_{name}({start}, {lanes}, v{step[2]}, chunk.count);"
    if access == SPLAT:
        return f"{name} v{number} = load_splat_{name}({start});"
    some = f"gather_{name}({start}, {lanes})"
    if access in (ALIGNED, CONTIGUOUS):
        whole = f"load_{access}_{name}({start} + chunk.first)"
        return f"{name} v{number} = IS_PADDED || chunk.count == W ? {whole} : {some};"
    return f"{name} v{number} = {some};"


def statements(steps: Sequence[Step], form: Form, in_rows: bool = False) -> list[str]:
    """Return a statement for each step. Here and below, steps have dtypes in place of layouts."""
    lines, accesses = [], iter(form.accesses)
    for number, step in enumerate(steps):
        action = step[0]
        if isinstance(action, Loop):
            value = call(action, *(f"v{i}" for i in step[1:]))
            lines.append(f"{CTYPES[action.result].name} v{number} = {value};")
            continue
        name = CTYPES[step[1]].name
        if action is CONSTANT:
            lines.append(f"{name} v{number} = splat_{name}(args.c{number});")
        elif action is TABLE:
            lines.append(f"global const stored_{name} *v{number} = p{number} + args.o{number};")
        else:
            lines.append(_access(form, number, step, in_rows, *next(accesses)))
    return lines


def _draws_whole_runs(steps: Sequence[Step], form: Form) -> bool:
    """Say whether every random draw is of W consecutive elements, from a multiple of W on."""
    walked = [i for i, step in enumerate(steps) if step[0] in (LOAD, POSITION, STORE)]
    accesses = {i: access for i, (access, _) in zip(walked, form.accesses)}
    numbers = [step[1] for step in steps if is_draw(step[0])]
    return all(steps[i][0] is POSITION and accesses[i] == ALIGNED for i in numbers)


def declarations(
    steps: Sequence[Step],
    form: Form,
    fields: Fields,
    loops: Sequence[Loop],
    dtypes: Sequence[np.dtype],
) -> str:
    """Return the types, functions and `Args` for some steps, and for other loops and dtypes."""
    loops = [step[0] for step in steps if isinstance(step[0], Loop)] + [*loops]
    loops = [loop for loop in loops if loop.combine is None and loop is not COPY]
    data = [(i, step[0], step[1]) for i, step in enumerate(steps) if not isinstance(step[0], Loop)]
    members = [f"long o{i};" for i, action, _ in data if action is not CONSTANT]
    members += [f"scalar_{CTYPES[d].name} c{i};" for i, action, d in data if action is CONSTANT]
    buffers = [
        f"global {'' if action is STORE else 'const '}stored_{CTYPES[dtype].name} *p{i}"
        for i, action, dtype in data
        if action in (LOAD, TABLE, STORE)
    ] or ["global const char *unused"]
    macros: Macros = {
        "W": form.width,
        "STEP": form.step,
        "GPU_STYLE": form.gpu,
        "INDEX": "long" if form.wide else "int",
        "WIDE_INDEX": form.wide,
        "HAS_ROWS": form.ranks[1] > 0,
        "TILE_ROWS": form.tile[0],
        "TILE_CHUNKS": form.tile[1],
        "WHOLE_RUNS": _draws_whole_runs(steps, form),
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
            *library([*dtypes, *(dtype for _, _, dtype in data)], loops, form.width),
            "typedef struct {\n  "
            + "\n  ".join([*fixed, "long boundary;", *members])
            + "\n} Args;\n",
            kernel_text("fusion/chunks.h"),
        ]
    )


def generate(
    steps: Sequence[Step],
    form: Form,
    fields: Fields,
    combine: Loop | None = None,
    written: Sequence[np.dtype] = (),
) -> str:
    """Return everything that comes before a kernel's loop, which calls `compute` for each chunk.

    If that loop is to `combine` chunks, `compute` returns the last value that is no store.
    """
    body, returns = [*coordinates(form), *statements(steps, form)], "void"
    if combine:
        returns = CTYPES[combine.inputs[0]].name
        body.append(f"return v{max(i for i, step in enumerate(steps) if step[0] is not STORE)};")
    return "\n".join(
        [
            declarations(steps, form, fields, [combine] if combine else [], written),
            f"INLINE {returns} compute(BUFFERS, Args args, Chunk chunk, index_t other) {{",
            *(f"  {statement}" for statement in body),
            "}\n",
        ]
    )
