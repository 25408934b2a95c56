"""On a Dask worker: sending arrays, and finishing each task's work inside that task."""

import functools
import gc
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from distributed import worker
from distributed.protocol import dask_deserialize, dask_serialize

from .._array.export import describe, rebuild
from .._array.ndarray import ndarray
from .._array.transfer import to_host
from .._engine.graph import named_pending
from .._namespace.timing import synchronize
from .._runtime import memory
from .._runtime.device import opened
from . import spilling

_MOST_OBJECTS = 100_000  # that are searched for the arrays inside one result


@dask_serialize.register(ndarray)
def serialize(x: ndarray) -> tuple[dict[str, Any], list[Any]]:
    fields, data = describe(x)
    return {"fields": fields}, [data.view(np.uint8).data]


@dask_deserialize.register(ndarray)
def deserialize(header: dict[str, Any], frames: list[Any]) -> ndarray:
    return rebuild(spilling.land, *header["fields"], *frames)


def _arrays_inside(result: Any) -> Iterator[ndarray]:
    """Yield the arrays that any object holds, such as a tuple or one of xarray's datasets."""
    todo, seen = [result], {id(result)}
    for value in todo:
        if value.__class__ is ndarray:
            yield value
        elif len(todo) < _MOST_OBJECTS and not isinstance(value, type | ModuleType | FunctionType):
            new = {id(item): item for item in gc.get_referents(value) if id(item) not in seen}
            seen.update(new)
            todo += new.values()


def _finish(result: Any) -> Any:
    """Compute a task's result and wait for it, so that the time and any error are the task's."""
    if opened:
        synchronize(list(_arrays_inside(result)) if named_pending() else [])
        for device in opened:
            spilling.make_room(device, share=spilling.TARGET)
    return result


def _joins_for_the_client(task: Any, data: dict[Any, Any]) -> bool:
    """Recognise the last task of `compute`, which only puts an array's chunks side by side."""
    core = sys.modules.get("dask.array.core")
    if len(data) < 2 or getattr(task, "func", None) is not getattr(core, "finalize", False):
        return False
    return all(chunk.__class__ is ndarray for chunk in data.values()) and bool(spilling.workers())


def _run(task: Any, data: dict[Any, Any]) -> Any:
    if _joins_for_the_client(task, data):  # the whole is about to be sent, and may fit no device
        return spilling.parked(task({key: to_host(chunk) for key, chunk in data.items()}))
    with spilling.on_device(data.values() if opened else ()):
        return _finish(task(data))


async def _run_coroutine(task: Any, data: dict[Any, Any]) -> Any:
    with spilling.on_device(data.values() if opened else ()):
        return _finish(await task(data))


def _run_tasks_through(name: str, run: Any) -> None:
    """Dask has no hook that runs in a task's own thread, inside its timer and its `try`."""
    original = getattr(worker, name)

    @functools.wraps(original)
    def wrapper(task: Any, *args: Any, **kwargs: Any) -> Any:
        return original(functools.partial(run, task), *args, **kwargs)

    setattr(worker, name, wrapper)


_run_tasks_through("_run_task_simple", _run)
_run_tasks_through("_run_task_async", _run_coroutine)
memory.reclaimers.append(spilling.make_room)
