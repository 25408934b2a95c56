"""A backend for einops, which finds it among the subclasses of its own."""

from einops._backends import NumpyBackend

import clarray as xp


class ClarrayBackend(NumpyBackend):
    framework_name = "clarray"

    def __init__(self) -> None:
        self.np = xp

    def from_numpy(self, x: object) -> xp.ndarray:
        return xp.asarray(x)

    def to_numpy(self, x: xp.ndarray) -> object:
        return xp.asnumpy(x)

    def is_float_type(self, x: xp.ndarray) -> bool:
        return xp.isdtype(x.dtype, ("real floating", "complex floating"))
