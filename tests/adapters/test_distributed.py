"""A real cluster of two worker processes on loopback, each with little device memory."""

import os
import signal
import sys
import types

import numpy as np
import pytest
from support import DEVICE, close, needs_opencl, random, same

import clarray as xp

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")

LIMIT = 6_000_000
SHAPE, CHUNKS = (4096, 1024), (512, 256)  # 17 MB in float32


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    import cloudpickle
    import dask

    from clarray.dask import LocalCluster

    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import it
    with (
        dask.config.set({"distributed.scheduler.worker-ttl": None}),
        LocalCluster(
            [DEVICE],
            n_workers=2,
            device_memory_limit=LIMIT,
            host="127.0.0.1",
            local_directory=str(tmp_path_factory.mktemp("workers")),
            env={"CLARRAY_FALLBACK": "raise" if DEVICE.fp64 else "allow"},
            silence_logs=50,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def block(block_id):
    return np.random.default_rng(block_id).standard_normal(CHUNKS, np.float32)


def checked(chunk):
    """Stop the computation unless a task is given a chunk on its worker's device."""
    assert isinstance(chunk, xp.ndarray) and chunk.device is xp.empty(0).device
    return chunk


def matrix():
    grid = [[(i, j) for j in range(SHAPE[1] // CHUNKS[1])] for i in range(SHAPE[0] // CHUNKS[0])]
    chunks = da.core.normalize_chunks(CHUNKS, SHAPE)
    lazy = da.map_blocks(block, chunks=chunks, meta=np.empty((0, 0), np.float32))
    return lazy.to_backend("clarray"), np.block([list(map(block, row)) for row in grid])


def test_each_worker_has_its_device_and_limit(client):
    found = client.run(lambda: (str(device := xp.empty(0).device), vars(device).get("memory")))
    assert list(found.values()) == [(str(DEVICE), None if DEVICE.is_host else LIMIT)] * 2


@pytest.mark.parametrize("dtype", ["bool", "float16", "complex64"])
def test_arrays_travel(client, dtype):
    host = random((5, 4), dtype)
    for view in (np.s_[...], np.s_[::2, 1:], np.s_[:0], np.s_[1, 2]):
        sent = client.scatter([xp.asarray(host).T[view]], hash=False)[0]
        result = client.submit(checked, sent).result()
        same(result, host.T[view])
        assert result.device is DEVICE and xp.isscalar(result) == np.isscalar(host.T[view])


@needs_opencl
def test_work_and_errors_belong_to_their_task(client):
    def produce(size):
        return {"inside": [types.SimpleNamespace(x=xp.ones(size, dtype=xp.float32) * 2)]}

    def consume(result):
        with xp.profile() as profile:
            xp.synchronize(result["inside"][0].x)
        return profile.launches

    small = client.submit(produce, 1000)
    distributed.wait(small)
    assert client.submit(consume, small, workers=client.who_has(small)[small.key]).result() == 0
    too_large = client.submit(lambda: xp.ones(LIMIT // 8, dtype=xp.int64) * 2)
    assert isinstance(too_large.exception(), MemoryError)


@needs_opencl
def test_more_data_than_the_devices_hold_and_a_killed_worker(client, tmp_path):
    lazy, host = matrix()
    a = client.persist(lazy)
    distributed.wait(a)

    def device_bytes(dask_worker):
        chunks = list(dask_worker.data.values())
        assert all(isinstance(chunk, xp.ndarray) for chunk in chunks)
        return sum(chunk.nbytes for chunk in chunks if chunk.device.kind != "host")

    assert host.nbytes > 2 * LIMIT
    assert 0 < max(client.run(device_bytes).values()) <= 0.6 * LIMIT

    def check(a):
        product = (a.T @ a).map_blocks(checked, meta=a._meta)
        results = client.compute([product, (a * a).mean(axis=0)], sync=True)
        close(results[0], host.T @ host, 16)
        close(results[1], (host * host).mean(axis=0, dtype="float64").astype("float32"), 16)

    def die_once(chunk, block_id=None):
        if block_id == (4, 2) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return checked(chunk)

    same(a.compute(), host)
    before = set(client.nthreads())
    check(a.map_blocks(die_once, meta=a._meta))
    assert len(before - set(client.nthreads())) == 1


@needs_opencl
def test_workers_take_the_devices_in_turn():
    from clarray.dask import LocalCluster

    class Idle(distributed.deploy.spec.ProcessInterface):
        """Notes its device, and starts no process."""

        def __init__(self, *args, env, **kwargs):
            super().__init__()
            self.device = xp.devices()[int(env["CLARRAY_DEVICE"])]

    options = {"worker_class": Idle, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster([DEVICE, "host"], host="127.0.0.1", **options) as cluster:
        cluster.scale(3)
        cluster.sync(cluster._correct_state)
        assert [cluster.workers[i].device.is_host for i in range(3)] == [False, True, False]


def test_bad_arguments_start_nothing():
    from clarray.dask import LocalCluster

    for arguments, message in [
        ({"devices": "abacus"}, "no device matches"),
        ({"devices": []}, "at least one device"),
        ({"device_memory_limit": "plenty"}, "device_memory_limit must be a size"),
        ({"processes": False}, "a process of its own"),
    ]:
        with pytest.raises(ValueError, match=message):
            LocalCluster(**arguments)
