"""Random numbers whose values depend on the seed and the calls alone, never on the device."""

from ._generator import Generator, default_rng

__all__ = ["Generator", "default_rng"]
