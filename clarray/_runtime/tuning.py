"""Kernel parameters for a device, from the files in `tuning/`.

A file looks like this. Every entry of "match" must be part of the device's attribute of that name.

    {"format": 1,
     "match": {"kind": "gpu", "vendor": "NVIDIA", "name": "H100"},
     "parameters": {"gemm_tiled": {"float32": {"TILE_M": 128, "TILE_N": 128}}}}
"""

import json
from functools import cache
from typing import Any

from .device import Device
from .resources import folder


@cache
def _files(device: Device) -> list[dict[str, Any]]:
    """Return the files that fit a device, from the most general to the most specific."""
    files = [json.loads(path.read_bytes()) for path in sorted(folder("tuning").glob("*.json"))]
    fitting = [
        file
        for file in files
        if all(text.lower() in getattr(device, key).lower() for key, text in file["match"].items())
    ]
    return sorted(fitting, key=lambda file: len(file["match"]))


@cache
def tuned(device: Device, family: str, variant: str) -> dict[str, int]:
    """Return the stored parameters of a kernel family, such as `("gemm_tiled", "float32")`.

    Callers lay them over defaults that they derive from the device's limits.
    """
    found: dict[str, int] = {}
    for file in _files(device):
        found |= file["parameters"].get(family, {}).get(variant, {})
    return {name: int(value) for name, value in found.items()}
