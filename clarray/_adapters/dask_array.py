"""clarray's arrays as the chunks of `dask.array`."""

from typing import Any, NoReturn

import dask
import dask.array as da
import numpy as np
from dask.array import backends, dispatch
from dask.tokenize import normalize_token
from dask.utils import Dispatch

import clarray as xp

da.register_chunk_type(xp.ndarray)
dispatch.empty_lookup.register(xp.ndarray, xp.empty)
dispatch.numel_lookup.register(xp.ndarray, backends._numel_arraylike)
dispatch.percentile_lookup.register(xp.ndarray, backends.percentile)
dispatch.to_numpy_dispatch.register(xp.ndarray, xp.asnumpy)

_to_clarray = Dispatch("to_clarray")
_to_clarray.register(object, xp.asarray)


@normalize_token.register(xp.ndarray)
def token_of(x: xp.ndarray) -> Any:
    """Depend on the dtype, shape and values, and not on the layout, the device or the process."""
    return "clarray", x.dtype.name, x.shape, normalize_token(np.asarray(x).ravel().view(np.uint8))


def _creator(name: str, keyword: str) -> Any:
    def create(*args: Any, **kwargs: Any) -> da.Array:
        if kwargs.get(keyword) is None:
            kwargs[keyword] = xp.empty(0)
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(da, name)(*args, **kwargs)

    create.__name__ = name
    return staticmethod(create)


class Backend(backends.ArrayBackendEntrypoint):
    """What `to_backend("clarray")` and the setting `array.backend` refer to."""

    empty = _creator("empty", "meta")
    full = _creator("full", "meta")
    ones = _creator("ones", "meta")
    zeros = _creator("zeros", "meta")
    arange = _creator("arange", "like")

    @classmethod
    def to_backend_dispatch(cls) -> Dispatch:
        return _to_clarray

    @classmethod
    def to_backend(cls, data: da.Array, **kwargs: Any) -> da.Array:
        if isinstance(data._meta, xp.ndarray):
            return data
        meta = xp.empty((0,) * data.ndim, dtype=data.dtype)  # raises for dtypes that clarray lacks
        return data.map_blocks(xp.asarray, meta=meta, **kwargs)

    @property
    def RandomState(self) -> NoReturn:
        raise NotImplementedError(
            "dask.array.random cannot draw on a device: draw with the 'numpy' backend, "
            "and call to_backend('clarray') on the result"
        )

    default_bit_generator = RandomState


backends.array_creation_dispatch.register_backend("clarray", Backend())
