"""What the kernels share that move elements as bits, whatever their dtype."""

import struct

from .._runtime.device import Device

# The C type that holds an element of each size.
RAW = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}

_SMALLEST_GROUP = 16


def longs(*values: int) -> bytes:
    """Return a kernel argument that is a struct of `long` members."""
    return struct.pack(f"{len(values)}q", *values)


def has_groups(device: Device) -> bool:
    """Say whether a device takes the kernels in which the members of a work-group cooperate."""
    return device.style == "gpu" and device.max_group_size >= _SMALLEST_GROUP
