"""Kernel parameters for a device, from the user's tuning results and those in `tuning/`.

A file looks like this. Every entry of "match" must be part of the device's trait of that name.

    {"format": 1,
     "match": {"kind": "gpu", "vendor": "NVIDIA", "name": "H100"},
     "parameters": {"transpose": {"float32": {"TILE_ROWS": 16, "TILE_CHUNKS": 8}}}}
"""

import json
import os
import platform
import re
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .cache import cache_dir
from .device import Device
from .parameters import Values, validate
from .resources import folder

FORMAT = 1

Table = dict[str, dict[str, Values]]  # by family, then by variant

_imposed: dict[Device, Sequence[Table]] = {}
_skipped: set[Path] = set()


def user_folder() -> Path:
    """Return the folder of the user's own results."""
    return cache_dir() / "tuning"


def traits(device: Device) -> dict[str, str]:
    """Return what a file can match."""
    if device.sm:
        architecture = f"sm_{device.sm}"
    elif device.kind == "cpu":
        architecture = f"{platform.machine()} {32 * device.cl.native_vector_width_float}-bit"
    else:
        architecture = " ".join(re.findall(r"gfx\w+", device.name))
    names = ("kind", "style", "vendor", "platform", "name", "driver")
    return {name: getattr(device, name) for name in names} | {"architecture": architecture}


def _object(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be an object")
    return value


def _parse(path: Path, device: Device) -> dict[str, Any] | None:
    file = _object(json.loads(path.read_bytes()), "the file")
    if file.get("format") != FORMAT:
        raise ValueError(f"its format is {file.get('format')!r}, and only {FORMAT} can be read")
    own, match = traits(device), _object(file.get("match"), '"match"')
    if not all(key in own and isinstance(text, str) for key, text in match.items()):
        raise ValueError(f'"match" takes strings named {", ".join(own)}')
    if not all(text.strip().lower() in own[key].lower() for key, text in match.items()):
        return None
    for family, variants in _object(file.get("parameters"), '"parameters"').items():
        for variant, values in _object(variants, family).items():
            try:
                validate(device, family, variant, values)
            except ValueError as error:
                raise ValueError(f"{family} {variant!r}: {error}") from None
    return file


def read(path: Path, device: Device) -> dict[str, Any] | None:
    """Return a file's contents, or None if it is for another device. Warn once if it is unsound."""
    try:
        return _parse(path, device)
    except (OSError, ValueError, RecursionError) as error:
        if path not in _skipped:
            _skipped.add(path)
            warnings.warn(f"skipping the tuning file {path}: {error}", RuntimeWarning, stacklevel=2)
        return None


def tables_in(directory: Path, device: Device) -> list[Table]:
    """Return the parameters that a folder has for a device, the most specific last."""
    paths = sorted(directory.glob("[!.]*.json")) if os.path.isdir(directory) else []
    files = [file for path in paths if (file := read(path, device))]
    files.sort(key=lambda f: ("name" in f["match"], "architecture" in f["match"], len(f["match"])))
    return [file["parameters"] for file in files]


@cache
def _stored(device: Device) -> list[Table]:
    return tables_in(folder("tuning"), device) + tables_in(user_folder(), device)


def look_up(tables: Sequence[Table], family: str, variant: str) -> Values:
    """Return a variant's parameters. Later tables override earlier ones, and a variant "all"."""
    found: Values = {}
    for table in tables:
        variants = table.get(family, {})
        found |= variants.get("all", {}) | variants.get(variant, {})
    return found


def impose(device: Device, tables: Sequence[Table]) -> None:
    """Use these parameters in place of the stored ones. Plans that exist keep theirs."""
    _imposed[device] = tables
    tuned.cache_clear()


@cache
def tuned(device: Device, family: str, variant: str) -> Values:
    """Return the stored parameters of a kernel family, such as `("gemm_tiled", "float32")`.

    Callers lay them over defaults that they derive from the device's limits.
    """
    return look_up(_imposed[device] if device in _imposed else _stored(device), family, variant)
