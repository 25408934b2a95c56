"""Settings that a thread or task can change for itself."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Literal, NamedTuple

_POLICIES = ("allow", "warn", "raise")
_SWITCHES = dict.fromkeys(("1", "true", "on"), True) | dict.fromkeys(("0", "false", "off"), False)


class FallbackError(RuntimeError):
    """A result had to be computed on the host, and `fallback="raise"` forbids that."""


class FallbackWarning(RuntimeWarning):
    """A result was computed on the host."""


class Options(NamedTuple):
    fallback: str
    fusion: bool


_overrides: ContextVar[Options | None] = ContextVar("clarray_options", default=None)


@cache
def _defaults() -> Options:
    fallback = os.environ.get("CLARRAY_FALLBACK", "").strip().lower() or "allow"
    fusion = os.environ.get("CLARRAY_FUSION", "").strip().lower() or "1"
    if fallback not in _POLICIES:
        raise ValueError(f"CLARRAY_FALLBACK must be one of {_POLICIES}, not {fallback!r}")
    if fusion not in _SWITCHES:
        raise ValueError(f"CLARRAY_FUSION must be one of {tuple(_SWITCHES)}, not {fusion!r}")
    return Options(fallback, _SWITCHES[fusion])


def current() -> Options:
    """Return the options in force for this thread or task."""
    return _overrides.get() or _defaults()


def permit_fallback(name: str, reason: str) -> None:
    """Raise or warn, if the options say so, before something runs on the host."""
    policy = current().fallback
    if policy == "raise":
        raise FallbackError(f"{name} would run on the host, because {reason}")
    if policy == "warn":
        warnings.warn(f"{name} ran on the host, because {reason}", FallbackWarning, stacklevel=4)


@contextmanager
def options(
    *, fallback: Literal["allow", "warn", "raise"] | None = None, fusion: bool | None = None
) -> Iterator[None]:
    """Change settings for this thread or task, inside a `with` block.

    `fallback` says what happens when NumPy has to compute a result on the host. With
    `fusion=False` every operation runs at once in a kernel of its own. The defaults come from
    `CLARRAY_FALLBACK` and `CLARRAY_FUSION`.
    """
    if fallback is not None and fallback not in _POLICIES:
        raise ValueError(f"fallback must be one of {_POLICIES}, not {fallback!r}")
    if fusion not in (None, True, False):
        raise TypeError(f"fusion must be True or False, not {fusion!r}")
    outer = current()
    token = _overrides.set(
        Options(fallback or outer.fallback, outer.fusion if fusion is None else bool(fusion))
    )
    try:
        yield
    finally:
        _overrides.reset(token)
