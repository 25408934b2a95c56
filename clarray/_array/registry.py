"""Which clarray function stands for which NumPy function.

The layers above fill this in. The array's methods and NumPy's protocols read it, and so need not
import those layers.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# Keys are NumPy's functions and ufuncs, functions of `operator`, or names of the array's own parts.
IMPLEMENTATIONS: dict[Any, Any] = {}


def implements(*twins: Any) -> Callable[[Function], Function]:
    """Register a function. It must take positional arguments in the order that its twins do."""

    def register(function: Function) -> Function:
        IMPLEMENTATIONS.update(dict.fromkeys(twins, function))
        return function

    return register


@cache
def _accepts(function: Callable[..., Any], positional: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(function).bind(*[None] * positional, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def dispatch(twin: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call clarray's version of a NumPy function, or the fallback if it can't take the call."""
    function = IMPLEMENTATIONS.get(twin)
    if function is None:
        return IMPLEMENTATIONS["fallback"](twin, args, kwargs, "it has no device implementation")
    if not _accepts(function, len(args), tuple(kwargs)):
        reason = f"the device implementation does not take these arguments {tuple(kwargs) or ''}"
        return IMPLEMENTATIONS["fallback"](twin, args, kwargs, reason.strip())
    return function(*args, **kwargs)
