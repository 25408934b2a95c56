"""Makes other libraries accept clarray's arrays, without importing any of them.

Each file here is named after a library, and is loaded once both that library and clarray are, in
whichever order. It changes nothing for other kinds of array.
"""

import sys
import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The module to wait for, and the file to load after it.
_waiting = {
    "dask.array": "dask_array",
    "dask.sizeof": "dask_sizeof",
    "distributed": "distributed",
    "einops": "einops",
    "xarray": "xarray",
}


def _adapt(library: str) -> None:
    if name := _waiting.pop(library, None):
        try:
            import_module(f"{__name__}.{name}")
        except Exception as error:  # the library must stay usable for other arrays
            message = f"clarray's arrays may misbehave in this version of {library}: {error!r}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)


class _Loader:
    """Stands in for a library's loader until the library has run."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        module.__loader__ = spec.loader = self._loader
        self._loader.exec_module(module)
        _adapt(spec.name)


class _Finder:
    """Notices that a library is about to be imported. The usual finders still find it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _waiting or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


def install() -> None:
    """Adapt the libraries that are loaded now, and the others when they are."""
    sys.meta_path.insert(0, _Finder())
    for library in list(_waiting):
        if sys.modules.get(library):
            _adapt(library)
