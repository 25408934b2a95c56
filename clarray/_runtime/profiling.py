"""Counts and times of launches, compiles, transfers and fallbacks."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

Kind = Literal["launch", "compile", "transfer", "fallback"]


class Event(NamedTuple):
    kind: Kind
    name: str
    seconds: float
    nbytes: int


class Profile:
    """What happened inside a `with clarray.profile()` block. Print it for the details."""

    def __init__(self) -> None:
        self.events: list[Event] = []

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


def record(kind: Kind, name: str, seconds: float, nbytes: int = 0) -> None:
    """Add an event to every open profile."""
    for open_profile in active:
        open_profile.events.append(Event(kind, name, seconds, nbytes))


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
