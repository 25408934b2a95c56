"""Counts and times of launches, compiles, transfers and fallbacks."""

import json
import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

Kind = Literal["launch", "compile", "transfer", "fallback"]


class Event(NamedTuple):
    kind: Kind
    name: str
    seconds: float
    nbytes: int
    start: float  # on the clock of `time.perf_counter`
    place: str  # the device that ran a kernel, or else the thread that did the work
    source: str  # of a kernel


class Profile:
    """What happened inside a `with clarray.profile()` block. Print it for the details."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._start = time.perf_counter()

    def _count(self, kind: Kind) -> int:
        return sum(event.kind == kind for event in self.events)

    @property
    def launches(self) -> int:
        """Kernels run."""
        return self._count("launch")

    @property
    def compiles(self) -> int:
        """Programs built from source. Loading one from the disk cache does not count."""
        return self._count("compile")

    @property
    def transfers(self) -> int:
        """Copies between the host and a device."""
        return self._count("transfer")

    @property
    def fallbacks(self) -> int:
        """Results that NumPy computed on the host."""
        return self._count("fallback")

    def _kernel_names(self) -> dict[tuple[str, str], str]:
        """Tell apart, by a number, the kernels that have one name but different sources."""
        names, seen = {}, Counter[str]()
        for name, source in dict.fromkeys((e.name, e.source) for e in self.events if e.source):
            seen[name] += 1
            names[name, source] = name if seen[name] == 1 else f"{name} #{seen[name]}"
        return names

    @property
    def sources(self) -> dict[str, str]:
        """The OpenCL C of each kernel that ran, by its name."""
        return {name: source for (_, source), name in self._kernel_names().items()}

    def export_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events in Chrome's JSON trace format, which https://ui.perfetto.dev opens."""
        names, tracks = self._kernel_names(), dict[str, int]()
        slices: list[dict[str, Any]] = [
            {
                "ph": "X",
                "name": names.get((event.name, event.source), f"{event.kind} {event.name}"),
                "cat": event.kind,
                "ts": round((event.start - self._start) * 1e6, 3),
                "dur": round(event.seconds * 1e6, 3),
                "pid": 1,
                "tid": tracks.setdefault(event.place, len(tracks) + 2),
                "args": {"bytes": event.nbytes} if event.nbytes else {},
            }
            for event in sorted(self.events, key=lambda event: event.start)
        ]
        titles = [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "clarray"}}]
        titles += [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": track, "args": {"name": place}}
            for place, track in tracks.items()
        ]
        Path(path).write_text(json.dumps({"traceEvents": titles + slices}), encoding="utf-8")

    def __repr__(self) -> str:
        groups = defaultdict(list)
        for event in self.events:
            groups[event.kind, event.name].append(event)
        lines = [
            f"{self.launches} launches, {self.compiles} compiles, "
            f"{self.transfers} transfers, {self.fallbacks} fallbacks"
        ]
        totals = {key: sum(event.seconds for event in group) for key, group in groups.items()}
        for kind, name in sorted(totals, key=lambda key: -totals[key]):
            group = groups[kind, name]
            nbytes = sum(event.nbytes for event in group)
            size = f" ({nbytes:,} bytes)" if nbytes else ""
            lines.append(
                f"{totals[kind, name] * 1e3:10.3f} ms {len(group):6} x {kind:8} {name}{size}"
            )
        return "\n".join(lines)


active: list[Profile] = []


def record(
    kind: Kind, name: str, seconds: float, nbytes: int = 0, device: str = "", source: str = ""
) -> None:
    """Add an event that has just ended to every open profile."""
    for open_profile in active:
        start, place = time.perf_counter() - seconds, device or threading.current_thread().name
        open_profile.events.append(Event(kind, name, seconds, nbytes, start, place, source))


@contextmanager
def profile() -> Iterator[Profile]:
    """Record what all threads do inside a `with` block.

    Work is deferred, so end the block with `synchronize`. Kernels are timed one at a time, which
    makes the block itself slower.
    """
    result = Profile()
    active.append(result)
    try:
        yield result
    finally:
        active.remove(result)
