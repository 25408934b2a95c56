"""What a generated kernel does, in two spellings.

A *code* is what tracing a graph gives, and is quick to make and to look up: a flat tuple, in which
each operation comes before its operands. *Steps* are what plans and source are made from.
"""

from collections.abc import Sequence
from typing import Any

from .layout import Layout, Table
from .loops import COPY, Loop

# The items of a code:
#   a Loop, and then its operands       a Layout, to load       an int: the value at that place
#   CONSTANT, layout                    POSITION, layout        STORE, layout, a value's place
Code = tuple[Any, ...]

# Later steps refer to a step's value by its number. One of:
#   (loop, *numbers)   (LOAD | POSITION | TABLE | CONSTANT, layout)   (STORE, layout, number)
Step = tuple[Any, ...]
LOAD, POSITION, TABLE, CONSTANT, STORE = "load", "position", "table", "constant", "store"


def decode(code: Sequence[Any]) -> tuple[list[Step], dict[int, int]]:
    """Return the steps of a code, and the number of the step for each place that has a value."""
    steps: list[Step] = []
    numbers: dict[int, int] = {}
    waiting: list[tuple[int, Loop, list[int]]] = []  # operations that lack some operands
    items = enumerate(code)
    for place, item in items:
        if isinstance(item, Loop):
            waiting.append((place, item, []))
            continue
        if item is STORE:
            steps.append((STORE, next(items)[1], numbers[next(items)[1]]))
            continue
        if isinstance(item, Layout):
            steps.append((TABLE if item.__class__ is Table else LOAD, item))
        elif isinstance(item, str):
            steps.append((item, next(items)[1]))
        value = numbers[place] = numbers[item] if isinstance(item, int) else len(steps) - 1
        while waiting:
            start, loop, operands = waiting[-1]
            operands.append(value)
            if len(operands) < len(loop.inputs):
                break
            waiting.pop()
            if loop is not COPY:
                value = len(steps)
                steps.append((loop, *operands))
            numbers[start] = value
    return steps, numbers


def steps_of(code: Code, casts: Sequence[Loop] = ()) -> list[Step]:
    """Return the steps of a code, and then `casts` of its first value."""
    steps, numbers = decode(code)
    value = numbers[0]
    for cast in casts:
        if cast is not COPY:
            steps.append((cast, value))
            value = len(steps) - 1
    return steps


def without_shapes(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Return steps with dtypes in place of layouts: what a kernel's source depends on."""
    return tuple([s if isinstance(s[0], Loop) else (s[0], s[1].dtype, *s[2:]) for s in steps])


def operands(
    steps: Sequence[Step], alignments: Sequence[int]
) -> tuple[list[Layout], list[int], list[Layout]]:
    """Return the layouts and alignments of what a kernel walks over, and its tables' layouts."""
    addressed = [step for step in steps if step[0] in (LOAD, POSITION, STORE, TABLE)]
    pairs = zip(addressed, alignments or [0] * len(addressed))
    walked = [(step[1], alignment) for step, alignment in pairs if step[0] is not TABLE]
    tables = [step[1] for step in addressed if step[0] is TABLE]
    return [view for view, _ in walked], [alignment for _, alignment in walked], tables
