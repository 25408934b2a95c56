"""Which clarray function stands for which NumPy function.

The layers above fill this in. The array's methods and NumPy's protocols read it, and so need not
import those layers.
"""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Keys are NumPy's functions and ufuncs, functions of `operator`, or names of the array's own parts.
# SciPy's ufuncs go by name, as in "scipy.special.erf", so that clarray need not import them.
IMPLEMENTATIONS: dict[Any, Any] = {}

NO_KERNEL = "it has no device implementation"  # as the reason for a fallback

# NumPy's marker for an omitted argument, which wrappers pass on. It is true as a boolean.
_NOT_GIVEN = inspect.signature(np.sum).parameters["keepdims"].default

# These come to us only through `like=`, whose array says where the result should be.
_TAKE_LIKE: set[Any] = {
    *(np.array, np.asarray, np.asanyarray, np.ascontiguousarray, np.asfortranarray, np.require),
    *(np.arange, np.empty, np.eye, np.full, np.identity, np.ones, np.tri, np.zeros),
    *(np.frombuffer, np.fromfile, np.fromfunction, np.fromiter, np.fromstring),
    *(np.genfromtxt, np.loadtxt),
}


def implements(*twins: Any) -> Callable[[Function], Function]:
    """Register a function. It must take positional arguments in the order that its twins do."""

    def register(function: Function) -> Function:
        IMPLEMENTATIONS.update(dict.fromkeys(twins, function))
        return function

    return register


@cache
def _leading_keywords(
    twin: Any, function: Callable[..., Any], positional: int, keywords: tuple[str, ...]
) -> tuple[str, ...] | None:
    """Return the keywords to pass by position instead, or None if `function` can't take the call.

    NumPy names some arguments that the Array API leaves positional, as in `np.sum(a=x)`.
    """
    signature = inspect.signature(function)
    moved: list[str] = []
    while True:
        rest = dict.fromkeys(name for name in keywords if name not in moved)
        with suppress(TypeError):
            signature.bind(*[None] * (positional + len(moved)), **rest)
            return tuple(moved)
        try:
            following = list(inspect.signature(twin).parameters.values())[positional + len(moved)]
        except (IndexError, TypeError, ValueError):
            return None
        if following.kind is not following.POSITIONAL_OR_KEYWORD or following.name not in rest:
            return None
        moved.append(following.name)


def _for_scipy(twin: Any) -> Any:
    """Return clarray's version of a ufunc from `scipy.special`, if it has one."""
    if not isinstance(twin, np.ufunc):
        return None
    name = twin.__name__
    public = getattr(sys.modules.get("scipy.special"), name, None)
    if getattr(public, "__wrapped__", public) is not twin:  # SCIPY_ARRAY_API wraps them
        return None
    return IMPLEMENTATIONS.get(f"scipy.special.{name}")


def dispatch(twin: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call clarray's version of a NumPy function, or the fallback if it can't take the call."""
    function = IMPLEMENTATIONS.get(twin) or _for_scipy(twin)
    if function is None:
        return IMPLEMENTATIONS["fallback"](twin, args, kwargs, NO_KERNEL)
    moved = _leading_keywords(twin, function, len(args), tuple(kwargs))
    if moved is None:
        reason = f"the device implementation does not take these arguments {tuple(kwargs) or ''}"
        return IMPLEMENTATIONS["fallback"](twin, args, kwargs, reason.strip())
    if moved:
        args = (*args, *(kwargs[name] for name in moved))
        kwargs = {name: value for name, value in kwargs.items() if name not in moved}
    return function(*args, **kwargs)


def dispatch_function(twin: Any, args: tuple[Any, ...], kwargs: dict[str, Any], device: Any) -> Any:
    """Handle `__array_function__` for an array on a device."""
    if kwargs:
        kwargs = {name: value for name, value in kwargs.items() if value is not _NOT_GIVEN}
    if twin not in _TAKE_LIKE:
        return dispatch(twin, args, kwargs)
    if twin in IMPLEMENTATIONS:
        return dispatch(twin, args, {**kwargs, "device": kwargs.get("device") or device})
    return IMPLEMENTATIONS["fallback"](twin, args, kwargs, "it reads host data", device)
