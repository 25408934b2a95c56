"""The `kernels/` and `tuning/` folders, in a wheel or in a checkout."""

import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def folder(name: str) -> Path:
    """Return a data folder: inside the installed package, or beside it in a checkout."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name


@cache
def kernel_text(path: str) -> str:
    """Return a file under `kernels/`, with each `#include "family/file.h"` expanded.

    Drivers disagree about include paths, and the compile cache must see the whole text.
    """
    text = (folder("kernels") / path).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: kernel_text(match[1]), text)
