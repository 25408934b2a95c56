"""The search: each job climbs from its incumbent to a neighbour that clearly beats it."""

import json
import math
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._engine.gemm.grid import LAUNCH_WORK_LOG2
from .._runtime.device import Device
from .._runtime.parameters import Values
from .._runtime.tuning import Table, look_up
from . import worker
from .cases import Case
from .jobs import Job
from .processes import Compilers, Worker
from .records import Records
from .worker import Measurement, Rejected, Setting

_MARGINS = {"gpu": 0.02, "cpu": 0.04}  # by how much a candidate must win
_ROUNDS = 16  # of a duel
_LONGEST = {"gpu": 0.4, "cpu": 2.0}  # seconds for one call; Windows resets a GPU after two
_BRIEF = 0.001  # a call of fewer seconds is mostly overhead, and forecasts nothing
_HOPELESS = 2  # a candidate that is this many times slower does not go on to larger sizes
_ERROR_GROWTH = 1.2  # beyond the scatter of a sample of errors
_LAUNCH_SECONDS = 0.04  # for float32 products; the slowest dtypes take up to 16 times as long

# A candidate is marked before it runs, in case it takes the machine down. It gets a second chance.
_STARTED, _FATAL = "started", "stopped the tuner twice"
LOST, WON = "was not clearly faster", "was chosen"
_SOUND = (_STARTED, LOST, WON)


class _OutOfTime(Exception):
    pass


def is_clear_win(duels: Sequence[np.ndarray], margin: float) -> bool:
    """Judge a challenger from each case's two rows of times, the incumbent's first.

    It must be faster in nearly every round, in the typical round, and at its best, and it may be
    slower on no case. Noise on a busy machine can fake one of these, but hardly all.
    """
    times = np.log(duels)
    gains = times[:, 0] - times[:, 1]
    best_gains = times[:, 0].min(1) - times[:, 1].min(1)
    return bool(
        np.mean(gains.mean(0) > 0) >= 0.9
        and min(np.median(gains.mean(0)), best_gains.mean()) >= margin
        and np.median(gains, 1).min() >= -margin
    )


class Climb:
    """Where one job stands."""

    def __init__(self, job: Job, device: Device, tables: Sequence[Table], records: Records) -> None:
        self.job, self._device, self._tables = job, device, tables
        stored = look_up(tables, job.family, job.variant)
        self.start = self.best = {name: stored.get(name, n) for name, n in job.defaults.items()}
        self.tried = records.tried(f"{job} {[case.sizes for case in job.cases]}")
        if self.tried.get(_key(self.best)) not in (WON, _STARTED):
            self.tried.clear()  # they were compared with another incumbent
        self.tried[_key(self.best)] = WON
        self.rungs, self.cases = job.rungs(device), list(job.cases)
        self.errors: list[float] = []  # of the first incumbent, on each rung
        self.before = self.after = self.spent = 0.0  # seconds
        self.failure, self.has_just_moved = "", False

    def setting(self, values: Values) -> Setting:
        own = {self.job.family: {self.job.variant: values}}
        return Setting([*self._tables, own], self.job.portable)

    def awkward_case(self) -> Case:
        """Return the largest case with odd sizes and the other layout, for a winner to pass."""
        return replace(self.cases[-1].ragged(), transposed=not self.cases[-1].transposed)

    def untried(self) -> list[Values]:
        neighbours = self.job.neighbours(self._device, self.best)
        return [x for x in neighbours if self.tried.get(_key(x), _STARTED) == _STARTED]

    def contenders(self) -> list[Values]:
        """Return the candidates that await a duel, the most promising first."""
        neighbours = self.job.neighbours(self._device, self.best)
        waiting = [x for x in neighbours if isinstance(self.tried.get(_key(x)), float)]
        return sorted(waiting, key=lambda x: self.tried[_key(x)])

    def rejections(self) -> list[str]:
        """Return what was wrong with each unsound candidate."""
        return [x for x in self.tried.values() if isinstance(x, str) and x not in _SOUND]

    @property
    def is_finished(self) -> bool:
        return bool(self.failure) or not (self.untried() or self.contenders())


def _key(values: Values) -> str:
    return json.dumps(values)


class Search:
    """Tunes jobs until they are finished or the time is spent."""

    def __init__(
        self,
        device: Device,
        jobs: Sequence[Job],
        tables: Sequence[Table],
        records: Records,
        deadline: float,
    ) -> None:
        """Start from the parameters in `tables`. Each call has `deadline` seconds."""
        self.climbs = [Climb(job, device, tables, records) for job in jobs]
        self._device, self._tables, self._records = device, tables, records
        self._deadline, self._margin = deadline, _MARGINS[device.kind]
        self._worker = Worker()

    def run(self, seconds: float, compilers: int, report: Callable[[str], Any]) -> None:
        """`report` is called often, with the name of the job in hand."""
        self._end, self._report = time.monotonic() + seconds, report
        self._records.save_progress()  # so that an unwritable folder shows at once
        share = seconds / sum(climb.job.weight for climb in self.climbs)
        ahead = Compilers(compilers, self._deadline)
        try:
            unfinished = [climb for climb in self.climbs if not climb.is_finished]
            while unfinished and time.monotonic() < self._end:
                ready = [climb for climb in unfinished if self._is_ready(climb, ahead)]
                self._worker.start()
                if not ready:
                    report("compiling")
                    time.sleep(0.1)
                    continue
                climb = min(ready, key=lambda c: (not c.has_just_moved, c.spent / c.job.weight))
                start = time.monotonic()
                self._take_turn(climb, start + share * climb.job.weight)
                climb.spent += time.monotonic() - start
                if climb.is_finished:
                    unfinished.remove(climb)
        except _OutOfTime:
            pass
        finally:
            ahead.stop()
            self._worker.stop()

    def _is_ready(self, climb: Climb, ahead: Compilers) -> bool:
        """Have a job's next candidates compiled, and say whether they are."""
        rank = -1 if climb.has_just_moved else self.climbs.index(climb)

        def is_compiled(values: Values, cases: Sequence[Case]) -> bool:
            return ahead.is_ready((climb, _key(values)), rank, climb.setting(values), cases)

        # The incumbent goes alone, since its candidates share many of its kernels.
        return is_compiled(climb.best, [*climb.rungs, climb.awkward_case()]) and all(
            [is_compiled(values, climb.rungs) for values in climb.untried()]
        )

    def _call(self, climb: Climb, function: Callable[..., Any], *arguments: Any) -> Any:
        self._report(str(climb.job))
        self._worker.start()
        try:
            seconds = min(self._deadline, self._end - time.monotonic())
            return self._worker.call(seconds, function, *arguments)
        except Rejected:
            if time.monotonic() >= self._end:
                raise _OutOfTime from None
            raise

    def _take_turn(self, climb: Climb, until: float) -> None:
        """Try candidates, at least one, and then let the promising ones challenge the incumbent."""
        climb.has_just_moved = False
        try:
            pace = self._measure_incumbent(climb)
        except Rejected as failure:
            climb.failure = f"the present kernel {failure}"
            return
        for values in climb.untried():
            self._judge(climb, values, self._screen, pace)
            if time.monotonic() > until:
                break
        for values in climb.contenders():
            self._judge(climb, values, self._challenge)
            if climb.has_just_moved or time.monotonic() > until:
                break

    def _judge(self, climb: Climb, values: Values, test: Callable[..., Any], *more: Any) -> None:
        """Record a test's verdict on a candidate. An interruption leaves the record as it was."""
        key, tried = _key(values), climb.tried
        earlier = tried.get(key)
        tried[key] = _FATAL if earlier == _STARTED else _STARTED
        try:
            self._records.save_progress()
            tried[key] = test(climb, values, *more)
        except Rejected as failure:
            tried[key] = str(failure)
        except BaseException:
            del tried[key]
            tried |= {key: earlier} if earlier else {}
            raise
        finally:
            with suppress(OSError):
                self._records.save_progress()

    def _measure(self, climb: Climb, values: Values, rung: Case) -> Measurement:
        samples = 3 if rung in climb.cases else 1
        return self._call(climb, worker.measure, climb.setting(values), rung, samples)

    def _measure_incumbent(self, climb: Climb) -> list[float]:
        """Return its time on each rung."""
        if climb.errors:
            return [self._measure(climb, climb.best, rung).seconds for rung in climb.rungs]
        found: dict[Case, Measurement] = {}
        largest: dict[Any, Case] = {}  # of each kind
        for rung in climb.rungs:
            if (last := largest.get(rung.kind)) and found[last].seconds > _BRIEF:
                forecast = found[last].seconds * rung.work / last.work
                if forecast > _LONGEST[self._device.kind]:
                    continue  # the last one is timed in its place
            found[rung], largest[rung.kind] = self._measure(climb, climb.best, rung), rung
        climb.rungs, climb.errors = list(found), [x.error for x in found.values()]
        climb.cases = [x for x in found if x in climb.cases or x is largest[x.kind]]
        climb.before = climb.after = found[climb.cases[-1]].seconds
        self._keep(climb, None)
        return [x.seconds for x in found.values()]

    def _screen(self, climb: Climb, values: Values, pace: Sequence[float]) -> float | str:
        ratios = []
        for rung, incumbent, error in zip(climb.rungs, pace, climb.errors):
            found = self._measure(climb, values, rung)
            if found.error > _ERROR_GROWTH * error + 1e-3:
                raise Rejected("was less accurate")
            if found.seconds > _HOPELESS * incumbent + _BRIEF:
                return LOST
            if rung in climb.cases:
                ratios.append(found.seconds / incumbent)
        ratio = statistics.geometric_mean(ratios)
        return ratio if ratio < 1 - self._margin / 2 else LOST

    def _challenge(self, climb: Climb, values: Values) -> str:
        """Hold a duel, and make a winner the incumbent if it also gets awkward operands right."""
        sides = [climb.setting(climb.best), climb.setting(values)]
        duels = [np.zeros((2, 0)) for _ in climb.cases]
        for _ in range(_ROUNDS // 4):  # in stages, since most challengers soon fall behind
            for index, case in enumerate(climb.cases):
                more = self._call(climb, worker.duel, sides, case, 4)
                duels[index] = np.hstack([duels[index], more])
            times = np.log(duels).mean(0)
            if np.sum(times[1] >= times[0]) > _ROUNDS // 10:
                return LOST
        if not is_clear_win(duels, self._margin):
            return LOST
        self._measure(climb, values, climb.awkward_case())
        old, new = np.median(duels[-1], 1)
        climb.before = old if climb.best is climb.start else climb.before
        climb.tried[_key(climb.best)] = LOST
        climb.best, climb.after, climb.has_just_moved = values, new, True
        self._keep(climb, values)
        return WON

    def _keep(self, climb: Climb, values: Values | None) -> None:
        job, case = climb.job, climb.cases[-1]
        speed = f"{case.rate(climb.after)} at {'x'.join(map(str, case.sizes))}"
        self._records.keep(job.family, job.variant, values, speed)
        if str(job) == "gemm_tiled float32" and self._device.kind == "gpu":
            # A fast GPU can take longer launches, and loses less time between them.
            each = case.work / climb.after / self._device.compute_units
            log2 = min(int(math.log2(each * _LAUNCH_SECONDS)), 32)
            stored = look_up(self._tables, "gemm_launch", "all")
            if log2 > stored.get("WORK_LOG2", LAUNCH_WORK_LOG2):
                self._records.keep("gemm_launch", "all", {"WORK_LOG2": log2})
