"""Kernels for reductions whose lanes run along the reduced axes, and for the work around them.

Such a kernel takes one row at a time: all that goes into one output. It makes a pass over the row
for each layer of reductions, while the row stays in the cache. A softmax becomes:

    pass 1   m = max(x)
    pass 2   s = sum(exp(x - m))
    pass 3   store exp(x - m) / s

Values that are the same for a whole row are computed between the passes.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from .._runtime.device import Device
from .._runtime.programs import define
from .._runtime.resources import kernel_text
from .codegen import accumulator, call, coordinates, declarations, statements
from .dtypes import BOOL, CTYPES, INT64
from .layout import CACHED
from .loops import COPY, Loop, cast, finds_position
from .ops import DIVISION
from .plan import Plan
from .rounding import ceil_div, power_of_two_from
from .schedule import BLOCK, Schedule, is_per_row
from .space import SHORT_BODY, Divisor, Fields, Form
from .steps import CONSTANT, STORE, TABLE, Code, Step, operands, steps_of

_MOST_KEPT = 2  # rows of values, which share the first cache with the operands


def _casts(fold: Loop) -> tuple[Loop, Loop]:
    """Return the loops to the dtype of the total, and from that to the result's."""
    after = COPY if finds_position(fold) else cast(fold.scope, fold.result)
    return cast(fold.inputs[0], fold.scope), after


def _stops(fold: Loop) -> bool:
    """Say whether the first term that differs from the identity settles a reduction."""
    return fold.scope is BOOL and fold.twin not in (np.logical_xor, np.bitwise_xor)


class _Writer:
    """Writes the `compute` function, which does all that a kernel does for one row."""

    def __init__(self, steps: Sequence[Step], form: Form, per_row: Sequence[int], unroll: int):
        self.steps, self.form, self.per_row, self.unroll = steps, form, per_row, unroll
        self.lines = statements(steps, form, in_rows=True)
        self.ready: list[int] = []  # for each step, the passes that come before its value
        self.folds: dict[int, Loop] = {}
        for number, step in enumerate(steps):
            is_fold = isinstance(step[0], Loop) and step[0].combine is not None
            self.ready.append(max((self.ready[i] for i in _sources(step)), default=0) + is_fold)
            if is_fold:
                self.folds[number] = step[0]
        self.kinds = list(dict.fromkeys(self.folds.values()))
        # Chunks of narrow types are so quick that a CPU's time goes into finding them.
        self.is_narrow = all(fold.inputs[0].itemsize <= 2 for fold in self.kinds)
        self.stores = [i for i, s in enumerate(steps) if s[0] is STORE and i not in per_row]
        # Elements are stored in the last pass only, since they may replace those that are read.
        self.passes = max(
            [self.ready[i] for i in self.folds] + [self.ready[i] + 1 for i in self.stores]
        )

        self.kept: dict[int, int] = {}  # values that later passes read back, and the pass of each
        self.work: list[list[int]] = []
        for done in range(self.passes):
            self.work.append(self._work_of(done))

    def _work_of(self, done: int) -> list[int]:
        """Return the steps of a pass. On a CPU, costly values of earlier passes are kept for it."""
        needed = {self.steps[i][1] for i in self.folds if self.ready[i] == done + 1}
        needed.update(self.stores if done == self.passes - 1 else ())
        for i in reversed(range(len(self.steps))):
            if i in needed and i not in self.per_row and i not in self.kept:
                earlier = [number for number, work in enumerate(self.work) if i in work]
                has_room = not self.form.gpu and len(self.kept) < _MOST_KEPT
                if earlier and has_room and self._cost(i) >= DIVISION:
                    self.kept[i] = earlier[0]
                else:
                    needed.update(_sources(self.steps[i]))
        return sorted(needed.difference(self.per_row))

    def _cost(self, number: int) -> int:
        """Return the cost of an element's value, counting only its last two layers of work."""
        loops = [
            self.steps[i][0]
            for i in (number, *_sources(self.steps[number]))
            if i not in self.per_row
        ]
        return sum(loop.cost for loop in loops if isinstance(loop, Loop))

    def _type(self, number: int) -> str:
        return CTYPES[self.steps[number][0].result].name

    def body(self) -> Iterator[str]:
        yield "index_t other = row.output;"
        yield "Chunk chunk = locate(args, 0);"
        yield from coordinates(self.form)
        for done in range(self.passes + 1):
            for i in self.per_row:
                if self.ready[i] == done and i not in self.folds and self.steps[i][0] is not STORE:
                    yield self._for_the_row(i)
            if done < self.passes:
                yield from self._pass(done)
        for i in self.per_row:
            if self.steps[i][0] is STORE:
                yield f"if (row.stores) {self.lines[i]}"

    def _for_the_row(self, number: int) -> str:
        """Return a statement between passes. A user's code may loop, so it sees only totals."""
        line, action, done = self.lines[number], self.steps[number][0], self.ready[number]
        if not (self.form.gpu and done and action.definition):
            return line
        has_total = "row.stores" if done == self.passes else "row.end"
        return line.replace(" = ", f"; if ({has_total}) v{number} = ", 1)

    def _pass(self, done: int) -> Iterator[str]:
        is_last = done == self.passes - 1
        folds = {i: self.kinds.index(f) for i, f in self.folds.items() if self.ready[i] == done + 1}
        lines = [
            self.lines[i]
            if self.kept.get(i, done) >= done
            else f"{self._type(i)} v{i} = kept{i}[TURN_NUMBER];"
            for i in self.work[done]
        ]
        lines += [f"kept{i}[TURN_NUMBER] = v{i};" for i in self.kept if self.kept[i] == done]
        is_short = not done and len(lines) < SHORT_BODY

        for i in self.kept:
            if self.kept[i] == done:
                yield f"{self._type(i)} kept{i}[BLOCK * BLOCK];"
        yield from (f"Total_{kind} total{i} = nothing_{kind}();" for i, kind in folds.items())
        yield "EACH_BLOCK {"
        yield from (f"  Total_{kind} block{i} = nothing_{kind}();" for i, kind in folds.items())
        lines[:0] = coordinates(self.form)
        for i, kind in folds.items():
            value = call(_casts(self.folds[i])[0], f"v{self.steps[i][1]}")
            lines.append(f"block{i} = append_{kind}(block{i}, term_{kind}({value}, args, chunk));")
        if has_quick_loop := is_short and self.is_narrow and not self.form.gpu:
            yield from ("  EACH_WHOLE_STEP {", *(f"    {line}" for line in lines), "  } else {")
        yield f'  _Pragma("unroll {self.unroll if is_short else 1}") EACH_STEP {{'
        yield "    Chunk chunk = locate(args, STEP_NUMBER);"
        yield from (f"    {line}" for line in lines)
        yield "  }}" if has_quick_loop else "  }"
        yield from (f"  total{i} = append_{k}(total{i}, block{i});" for i, k in folds.items())
        has_other_work = (is_last and self.stores) or done in self.kept.values()
        if not (self.form.gpu or has_other_work) and all(_stops(self.folds[i]) for i in folds):
            yield f"  if ({' && '.join(f'has_hit_{k}(total{i})' for i, k in folds.items())}) break;"
        yield "}"
        for i, kind in folds.items():
            more = int(not is_last or i != max(folds))
            total = f"outcome_{kind}(total{i}, row, slots, {int(not is_last)}, {more})"
            yield f"{self._type(i)} v{i} = {call(_casts(self.folds[i])[1], total)};"

    def source(self, fields: Fields, group: int) -> str:
        loops = [x for fold in self.kinds for x in (fold.combine, *_casts(fold)) if x is not None]
        slot = max(fold.scope.itemsize + 8 * finds_position(fold) for fold in self.kinds)
        sizes = {"GROUP": group, "BLOCK": BLOCK, "SLOT_BYTES": power_of_two_from(slot)}
        return "\n".join(
            [
                declarations(self.steps, self.form, fields, loops, [f.result for f in self.kinds]),
                define(sizes),
                kernel_text("reduce/row.h"),
                *(accumulator(f, kind, "reduce/along.h") for kind, f in enumerate(self.kinds)),
                "INLINE void compute(BUFFERS, Args args, Row row, Slots slots) {",
                *(f"  {line}" for line in self.body()),
                "}\n",
                kernel_text("reduce/along.cl"),
            ]
        )


def _sources(step: Step) -> Sequence[int]:
    return step[1:] if isinstance(step[0], Loop) else step[2:]


def _per_row(steps: Sequence[Step], rows: Schedule) -> tuple[int, ...]:
    """Return the steps whose value is the same for a whole row."""
    found: list[int] = []
    for number, (action, *rest) in enumerate(steps):
        if isinstance(action, Loop):
            is_same = action.combine is not None or all(source in found for source in rest)
        else:
            is_same = action in (CONSTANT, TABLE) or is_per_row(rows, rest[0])
        if is_same:
            found.append(number)
    return tuple(found)


@lru_cache(CACHED)
def plan_along(rows: Schedule, device: Device, code: Code, alignments: tuple[int, ...]) -> Plan:
    """Return the plan for a code that has reductions on this schedule, and ends in stores."""
    steps = steps_of(code)
    views, offsets, tables = operands(steps, alignments)
    layouts = [rows.per_element(INT64), *views, *tables]
    form, fields = rows.space(views).describe(rows.gpu, rows.width, offsets, layouts)
    tasks = rows.outputs * rows.segments
    fields |= {"outputs": rows.outputs, "steps": rows.steps, "span": rows.span}
    fields["segments"] = Divisor(rows.segments)
    group, unroll = rows.group, rows.unroll
    if rows.gpu:
        fields["team_shift"] = rows.team.bit_length() - 1
        per_group = group // rows.team
    else:
        per_group = fields["run"] = max(
            rows.parameters["TASK"] // min(rows.steps + 4, rows.span), 1
        )
    per_row = _per_row(steps, rows)

    def source(bare: Sequence[Step]) -> str:
        return _Writer(bare, form, per_row, unroll).source(fields, group)

    launch = ceil_div(tasks, per_group), group
    return Plan(device, steps, form, fields, launch, source, (per_row, unroll))
