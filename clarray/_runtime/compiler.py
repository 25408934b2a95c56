"""From source to a built program, through the disk cache.

This uses pyopencl's low-level `_Program`, because the public one adds a second cache, of pickles.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import pyopencl as cl
from pyopencl._cl import _Program

from . import cache
from .context import Context

Patch = Callable[[bytes], bytes]


class BuildError(RuntimeError):
    """The driver refused a kernel's source."""

    @property
    def reason(self) -> str:
        """The message without the compiler's log."""
        return str(self).partition(":\n")[0]


def build(
    context: Context, source: str, label: str, patch: Patch | None = None
) -> tuple[Any, bool]:
    """Return a program, and whether it had to be compiled. `patch` edits the compiled binary."""
    key = "\0".join((context.identity, source))
    if refusal := context.refusals.get(hash(key)):
        raise BuildError(refusal)
    if binary := cache.load(key):
        with contextlib.suppress(BuildError, cl.Error):
            return _build(context, binary, label), False
    try:
        program = _build(context, source, label)
        binary = bytes(program.get_info(cl.program_info.BINARIES)[0])
        if patch or context.prefers_binaries:
            binary = patch(binary) if patch else binary
            program = _build(context, binary, label)
    except BuildError as error:
        context.refusals[hash(key)] = str(error)
        raise
    cache.save(key, binary)
    return program, True


def _build(context: Context, code: str | bytes, label: str) -> Any:
    device = context.queue.device
    program: Any = (
        _Program(context.cl, code)
        if isinstance(code, str)
        else _Program(context.cl, [device], [code])
    )
    try:
        program._build(options=context.options.encode(), devices=[device])
    except cl.Error as error:
        log = program.get_build_info(device, cl.program_build_info.LOG)
        failure = BuildError(f"{context.name} could not build {label}:\n{log or error}")
        if isinstance(code, str):
            failure.add_note("\n".join(f"{i:4} {t}" for i, t in enumerate(code.splitlines(), 1)))
        raise failure from None
    return program
