"""Running, checking and timing one case of the sweep in clarray and in its peer."""

import ast
import gc
import itertools
import math
import time
import warnings
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from array_api_compat import array_namespace
from sweep_cases import Case
from sweep_operands import Operands

import clarray
from clarray._bench.timing import let_numpy_settle, peers, to_numpy, waiter

LONG = 0.5  # seconds
WRITABLE = ("out", "line")
TOLERANCES = {"float16": 2e-2, "float32": 2e-3, "complex64": 2e-3}  # of the largest element
REFUSALS = (AttributeError, TypeError, ValueError, OverflowError, RuntimeError)

operands = lru_cache(2)(Operands)


class Trial(NamedTuple):
    n: int
    dtype: str
    layout: str
    through: str  # "clarray" or "np": the module whose function is given clarray's arrays
    case: Case


def _function(code, compared, xp, names):
    """Return a call of a line of code, with new copies of the arrays that it changes."""
    used = {
        node.id for node in ast.walk(ast.parse(f"{code}; {compared}")) if isinstance(node, ast.Name)
    }
    changed = [name for name in WRITABLE if name in used]
    for name in changed:
        names.pop(name, None)
    scope = {name: names[name] for name in used if name in names or name in vars(Operands)}
    body = f"{code}; return {changed[0]}" if changed else f"return {code}"
    scope["xp"] = xp
    exec(f"def call({', '.join(changed)}): {body}", scope)
    return partial(scope["call"], *(scope[name] for name in changed)), scope


def _sample(result):
    """Return the shape and some elements of each part of a result, as NumPy arrays."""
    if isinstance(result, tuple | list):
        return [part for item in result for part in _sample(item)]
    shape = getattr(result, "shape", ())
    if not shape or 0 in shape:
        return [np.array(shape), to_numpy(result)]
    most = 4000 ** (1 / len(shape))
    some = to_numpy(result[tuple(slice(None, None, -(int(n / most) | 1)) for n in shape)])
    if some.dtype.kind in "fc":
        some = np.append(some, to_numpy(result[(slice(1),) * len(shape)]))
    return [np.array(shape), some]


def _first_call(trial, library, names):
    """Return a call of the case, a sample of its result, and its time. Peers try each spelling."""
    case, xp = trial.case, np if library is clarray and trial.through == "np" else library
    spellings = [(case.code, xp)]
    if library is not clarray:
        spellings.append((case.peer_code or case.code, xp))
        spellings.append((case.code, array_namespace(library.empty(0))))
    for number, (code, xp) in enumerate(spellings, 1):
        try:
            call, scope = _function(code, case.compared, xp, names)
            start = time.perf_counter()
            result = call()
            break
        except REFUSALS:
            if number == len(spellings):
                raise
    _waiter(library)(result)
    elapsed = time.perf_counter() - start
    return call, _sample(eval(case.compared, scope | {"r": result, "xp": library})), elapsed


def _waiter(library):
    def synchronize(result):
        parts = result if isinstance(result, tuple | list) else [result]
        clarray.synchronize([part for part in parts if isinstance(part, clarray.ndarray)])

    return synchronize if library is clarray else waiter(library)


def _comparable(sample):
    sample = sample.copy()
    if sample.dtype.kind == "c":  # which parts of an overflow are NaN depends on the order of work
        sample[~np.isfinite(sample)] = np.nan
    if sample.ndim:  # a transform's first element can set the size of its errors, and dwarf all
        sample[-1:] /= 1000
    return sample


def _agree(ours, theirs, dtype):
    def close(got, want):
        if got.shape != want.shape or got.dtype.kind not in "fc":
            return np.array_equal(got, want)
        got, want = _comparable(got), _comparable(want.astype(got.dtype))
        tolerance = max(TOLERANCES.get(str(name), 1e-9) for name in (dtype, got.dtype))
        largest = max(float(abs(want[np.isfinite(want)]).max(initial=0)), np.finfo(got.dtype).tiny)
        return np.allclose(got, want, 0, max(tolerance * largest, 1e-30), equal_nan=True)

    return len(ours) == len(theirs) and all(map(close, ours, theirs))


def is_defined(case, dtype):
    """Return whether NumPy takes a case in a dtype."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _first_call(Trial(400, dtype, "contiguous", "np", case), np, _tiny(dtype))
    except REFUSALS:
        return False
    return True


@lru_cache
def _tiny(dtype):
    return Operands(np, 400, dtype, "contiguous")


def _second_opinions(trial):
    """Yield NumPy's result, since CuPy departs from it, and one without long sums' rounding."""
    names = Operands(np, trial.n, trial.dtype, trial.layout)
    yield _first_call(trial, np, names)[1]
    if trial.dtype in TOLERANCES:
        wide = np.result_type(trial.dtype, float)
        wider = Operands(np, trial.n, wide, trial.layout)
        wider.update((k, x.astype(wide)) for k, x in names.items() if _is_typed(x, trial.dtype))
        yield _first_call(trial, np, wider)[1]


def check(trial, peer):
    """Run a trial in both libraries. Return their calls, and what was found."""
    setting = trial.n, trial.dtype, trial.layout
    ours, sample, _ = _first_call(trial, clarray, operands(clarray, *setting))
    try:
        theirs, expected, elapsed = _first_call(trial, peer, operands(peer, *setting))
    except (*REFUSALS, MemoryError):
        return {"clarray": ours}, {}
    opinions = itertools.chain([expected], _second_opinions(trial))
    right = any(_agree(sample, opinion, trial.dtype) for opinion in opinions)
    if peer is np and elapsed > LONG:  # NumPy compiles nothing, and a long call needs no repeats
        return {"clarray": ours}, {"right": right, "peer": elapsed}
    return {"clarray": ours, "peer": theirs}, {"right": right}


def _is_typed(x, dtype):
    return hasattr(x, "astype") and x.dtype == dtype


def _best_time(call, wait, budget):
    best, end = math.inf, time.perf_counter() + budget
    for repeats in range(30):
        start = time.perf_counter()
        wait(call())
        now = time.perf_counter()
        best = min(best, now - start)
        if now > end and (repeats or best > 5 * budget):  # the first may still grow a pool
            break
    return best


def _time(trial, peer, target):
    calls, figures = check(trial, peer)
    with clarray.profile() as profile:
        _waiter(clarray)(calls["clarray"]())
    figures |= {"launches": profile.launches, "fallbacks": profile.fallbacks}
    figures["profile"] = str(profile).splitlines()[1:7]
    budget = 0.02 if peer is np else 0.002
    for attempt in range(3):  # a miss is measured again, in case the machine was busy
        for label, call in calls.items():
            if attempt and label == "clarray":
                let_numpy_settle(clarray.empty(0).device)
            elapsed = _best_time(call, _waiter(clarray if label == "clarray" else peer), budget)
            figures[label] = min(elapsed, figures.get(label, math.inf))
        missed = figures.get("peer", math.inf) < target * figures["clarray"]
        if (
            not missed
            or profile.fallbacks
            or figures["clarray"] < 1e-4
            or (attempt and elapsed > 1)
        ):
            break
    return figures


def _release(peer, beyond=0):
    """Empty the pools, if they have grown beyond so many bytes. Large operands go too."""
    device = clarray.empty(0).device
    pool = device.context.pool
    if pool.active_bytes > device.memory // 7:  # the peer has as much, and both need room to work
        operands.cache_clear()
        gc.collect()  # each case's function and its scope refer to each other
    if pool.managed_bytes - pool.active_bytes > beyond:
        pool.free_held()
    if peer is not np and peer.get_default_memory_pool().free_bytes() > beyond:
        peer.fft.config.get_plan_cache().clear()
        peer.get_default_memory_pool().free_all_blocks()


def run(trials, target, compile_until, seconds_for_timing):
    """A task for `in_processes`: compile all that some trials need, then time them."""
    warnings.simplefilter("ignore")
    peer = peers(clarray.empty(0).device)[-1]

    def attempt(step, *arguments):
        try:
            try:
                return step(*arguments)
            finally:
                _release(peer, 1 << 30)
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"[:200]}

    compiled = 0
    while compiled < len(trials) and time.time() < compile_until:
        attempt(check, trials[compiled], peer)
        compiled += 1
    yield
    figures, time_until = [{} for _ in trials], time.time() + seconds_for_timing
    for number in range(compiled or len(trials)):
        if time.time() < time_until:
            figures[number] = attempt(_time, trials[number], peer, target)
    operands.cache_clear()
    _release(peer)
    yield {"figures": figures}
