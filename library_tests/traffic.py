"""What leaves the device during a test, and which public function or estimator is responsible."""

import inspect
import sys
import traceback
from contextlib import contextmanager
from functools import cache
from unittest import mock

import clarray

MODULES = [
    *("scipy.cluster.hierarchy", "scipy.cluster.vq", "scipy.differentiate", "scipy.fft"),
    *("scipy.integrate", "scipy.optimize", "scipy.optimize.elementwise", "scipy.signal"),
    *("scipy.signal.windows", "scipy.special", "scipy.stats"),
    *("sklearn.calibration", "sklearn.covariance", "sklearn.decomposition"),
    *("sklearn.discriminant_analysis", "sklearn.kernel_approximation", "sklearn.linear_model"),
    *("sklearn.metrics", "sklearn.metrics.pairwise", "sklearn.mixture", "sklearn.model_selection"),
    *("sklearn.naive_bayes", "sklearn.pipeline", "sklearn.preprocessing"),
]


def _package(module):
    return tuple(module.split(".")[:2])


@cache
def _public():
    """Return the public names, by package and name, and for decorated functions by closure."""
    named, decorated = {}, {}
    for module in filter(sys.modules.__contains__, MODULES):
        members = vars(sys.modules[module])
        for name in members.get("__all__") or [name for name in members if name[0] != "_"]:
            member = members.get(name)
            if _package(getattr(member, "__module__", None) or module) != _package(module):
                continue  # imported from elsewhere
            if getattr(member, "__closure__", None):  # many of these share one code object
                cells = tuple(id(cell.cell_contents) for cell in member.__closure__)
                decorated.setdefault(member.__code__, {}).setdefault(cells, f"{module}:{name}")
            elif callable(member):
                named.setdefault((_package(module), name), f"{module}:{name}")
    return named, decorated


def _is_switched_on(name):
    """Say whether a call counts: scikit-learn's tests also make some with its dispatch off."""
    return name.startswith("scipy") or sys.modules["sklearn"].get_config()["array_api_dispatch"]


def _name(frame):
    """Return the public function that a frame runs, or the public class of its `self`."""
    named, decorated = _public()
    code = frame.f_code
    if code in decorated:
        cells = tuple(id(frame.f_locals.get(name)) for name in code.co_freevars)
        return decorated[code].get(cells)
    if code.co_varnames[:1] in (("self",), ("estimator",)) and "." in code.co_qualname:
        owner = type(frame.f_locals.get(code.co_varnames[0]))
        return named.get((_package(owner.__module__), owner.__name__))
    return named.get((_package(frame.f_globals.get("__name__", "")), code.co_qualname))


def _responsible(frames):
    """Return the public name that the test called, given frames from the innermost outwards."""
    found = None
    for frame, _ in frames:
        if ".tests." in frame.f_globals.get("__name__", ""):
            break
        found = _name(frame) or found
    return found


@contextmanager
def watch():
    """Yield a dictionary that collects, for each public name that is called:

    given      the bytes in its largest array
    read       the bytes in its largest copy to the host
    converts   whether it asked for a NumPy array
    writes     whether it then failed to write to that array
    fallbacks  clarray's own
    """
    calls = {}
    methods = dict(vars(clarray.ndarray))

    def entry(frames=None):
        name = _responsible(frames or traceback.walk_stack(inspect.currentframe()))
        blank = {"given": 0, "read": 0, "converts": False, "writes": False, "fallbacks": []}
        return calls.setdefault(name, blank) if name and _is_switched_on(name) else blank

    def namespace(x, **keywords):  # both libraries ask for this on entry to a function
        call = entry()
        call["given"] = max(call["given"], x.nbytes)
        return methods["__array_namespace__"](x, **keywords)

    def array(x, *args, **keywords):
        entry()["converts"] = True
        return methods["__array__"](x, *args, **keywords)

    class Events(list):
        def append(self, event):
            if event.kind == "fallback":
                call = entry()
                call["fallbacks"] = sorted({*call["fallbacks"], event.name})
            elif event.kind == "transfer" and event.name == "to the host":
                call = entry()
                call["read"] = max(call["read"], event.nbytes)

    spies = mock.patch.multiple(clarray.ndarray, __array_namespace__=namespace, __array__=array)
    with spies, clarray.profile() as profile:
        profile.events = Events()
        try:
            yield calls
        except ValueError as error:
            if "read-only" in str(error):
                entry([*traceback.walk_tb(error.__traceback__)][::-1])["writes"] = True
            raise
