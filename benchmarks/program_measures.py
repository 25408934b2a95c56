"""What whole_programs.py measures of one program. Each measure runs in a fresh process."""

import gc
import importlib
import time
import tracemalloc
from functools import partial

import everyday_programs
import numpy as np
import programs
from array_api_compat import array_namespace

import clarray
from clarray._bench.timing import let_numpy_settle, peers, seconds, to_numpy, waiter

SETS = {"standard": programs.PROGRAMS, "everyday": everyday_programs.PROGRAMS}
PROGRAMS = programs.PROGRAMS | everyday_programs.PROGRAMS

# The others mutate arrays, branch on data or make shapes that depend on it.
JITTABLE = (
    "black_scholes",
    "transformer_f32",
    "transformer_f16",
    "kmeans",
    "nbody_f32",
    "mandelbrot",
    "backtest",
)

# Imported before a first run is timed, since importing is not compiling.
IMPORTS = {
    "scipy_stats": ["scipy.stats"],
    "scipy_audio": ["scipy.signal"],
    "sklearn_pipeline": ["sklearn.decomposition", "sklearn.linear_model", "sklearn.pipeline"],
}
CUPY_IMPORTS = {"scipy_stats": ["cupyx.scipy.special"], "scipy_audio": ["cupyx.scipy.signal"]}


def device():
    return clarray.empty(0).device


def peer():
    return peers(device())[-1]


def host_inputs(name, scale):
    on_gpu = device().kind == "gpu"  # where the program that is small for NumPy's sake needn't be
    return PROGRAMS[name][0](np, scale * 32 if name == "transformer_f16" and on_gpu else scale)


def bind(name, library, inputs):
    """Copy the inputs to a library's device, and return a call of the program on them."""
    xp = library
    if library.__name__ == "cupy" and name in SETS["standard"]:
        xp = array_namespace(library.empty(0))  # CuPy's own namespace lacks parts of the Array API
    placed = [library.asarray(x) for x in inputs]
    waiter(library)(placed)
    return partial(PROGRAMS[name][1], xp, *placed)


def bind_jit(name, inputs):
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")  # as accurate as the others
    compiled = jax.jit(partial(PROGRAMS[name][1], jax.numpy))
    return partial(compiled, *map(jax.numpy.asarray, inputs)), jax.block_until_ready


def on_host(result):
    return [to_numpy(x) for x in (result if isinstance(result, tuple) else [result])]


def agree(name, ours, theirs):
    def close(got, want):
        got, want = got.astype(float, copy=False), want.astype(float, copy=False)
        allowed = PROGRAMS[name][2] * abs(want).max()
        return got.shape == want.shape and abs(got - want).max() <= allowed

    return all(close(got, want) for got, want in zip(ours, theirs, strict=True))


def peak_bytes(library, call, inputs):
    """Return the most that an emptied pool holds, inputs included: in one call, and in four."""
    gc.collect()
    if library is np:
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [peak + sum(x.nbytes for x in inputs)] * 2
    if library is clarray:
        clarray.synchronize()
        pool = device().context.pool
        pool.free_held()
    else:
        pool = library.get_default_memory_pool()
        pool.free_all_blocks()
    peaks = []
    for _ in range(4):
        waiter(library)(call())
        is_ours = library is clarray
        peaks.append(max(pool.peak_bytes, pool.managed_bytes) if is_ours else pool.total_bytes())
    return peaks[0], max(peaks)


def _ready_to_run(name, scale, library):
    extra = CUPY_IMPORTS.get(name, []) if library.__name__ == "cupy" else []
    for module in IMPORTS.get(name, []) + extra:
        importlib.import_module(module)
    return bind(name, library, host_inputs(name, scale))


def first_run(name, scale, label):
    """Time the first run in this process, in clarray or in the peer."""
    library = clarray if label == "clarray" else peer()
    call = _ready_to_run(name, scale, library)
    start = time.perf_counter()
    waiter(library)(call())
    return {"seconds": time.perf_counter() - start}


def count_compiles(name, scale):
    with clarray.profile() as profile:
        clarray.synchronize(_ready_to_run(name, scale, clarray)())
    return {"compiles": profile.compiles}


def warm_run(name, scale, with_jit, budget):
    """Measure warm time and peak memory in clarray and its peers, and compare the results."""
    inputs, calls, figures = host_inputs(name, scale), {}, {}
    for label, library in (("peer", peer()), ("clarray", clarray)):
        call, wait = calls[label] = bind(name, library, inputs), waiter(library)
        for _ in range(0 if library is np else 2):
            wait(call())
        figures[label] = dict(zip(("bytes", "bytes in a loop"), peak_bytes(library, call, inputs)))
    if with_jit and name in JITTABLE:
        calls["jit"], figures["jit"] = bind_jit(name, inputs), {}
    with clarray.profile() as profile:
        clarray.synchronize(calls["clarray"][0]())
    figures["clarray"] |= {
        "launches": profile.launches,
        "fallbacks": profile.fallbacks,
        "profile": str(profile).splitlines()[1:13],
    }
    expected = on_host(calls["peer"][0]())
    for label in list(calls)[1:]:
        got = on_host(calls[label][0]())
        figures[label]["right"] = agree(name, got, expected) or (
            peer() is not np  # CuPy departs from NumPy too, as in p-values near 1
            and agree(name, got, on_host(bind(name, np, inputs)()))
        )
    yield
    for label, (call, wait) in calls.items():
        let_numpy_settle(device())
        figures[label]["seconds"] = seconds(call, wait, budget)[0]
    yield figures
