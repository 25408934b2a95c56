"""A Dask cluster with one device for each worker. This module needs the `[dask]` extra."""

from collections.abc import Sequence
from typing import Any

try:
    import dask
    import distributed
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"clarray.dask needs clarray's [dask] extra: {error}") from error

from ._runtime import discovery
from ._runtime.device import Device, parse_size

__all__ = ["LocalCluster"]


def _usual_devices() -> list[Device]:
    if discovery.requested_device():
        return [discovery.default_device()]
    best = next(d for d in discovery.devices() if not discovery.is_software(d))
    if best.kind != "gpu":
        return [best]
    return [d for d in discovery.devices() if (d.kind, d.platform) == (best.kind, best.platform)]


class LocalCluster(distributed.LocalCluster):
    """Start worker processes on this machine, each with one device as its default.

    `devices` holds devices or their names, and workers take them in turn. It defaults to the one
    that `CLARRAY_DEVICE` names, or else to every GPU of the best driver, or else to the default
    device. `n_workers` defaults to one for each. `device_memory_limit` is each worker's
    `CLARRAY_MEMORY_LIMIT`. The other arguments are those of `distributed.LocalCluster`.
    """

    def __init__(
        self,
        devices: Sequence[Device | str | int] | None = None,
        *,
        n_workers: int | None = None,
        device_memory_limit: str | int | None = None,
        threads_per_worker: int = 1,
        dashboard_address: str | None = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(devices, Device | str | int):
            devices = [devices]
        chosen = _usual_devices() if devices is None else list(map(discovery.find_device, devices))
        if not chosen:
            raise ValueError("a cluster needs at least one device")
        if not kwargs.pop("processes", True):
            raise ValueError("each worker needs a process of its own to have a device of its own")
        self._device_indices = [discovery.devices().index(device) for device in chosen]
        env = dict(kwargs.pop("env", None) or {})
        if device_memory_limit is not None:
            limit = parse_size(str(device_memory_limit), "device_memory_limit")
            env["CLARRAY_MEMORY_LIMIT"] = str(limit)
        preload = kwargs.pop("preload", dask.config.get("distributed.worker.preload"))
        super().__init__(
            n_workers=len(chosen) if n_workers is None else n_workers,
            threads_per_worker=threads_per_worker,
            dashboard_address=dashboard_address,
            processes=True,
            env=env,
            preload=["clarray", *([preload] if isinstance(preload, str) else preload or ())],
            **kwargs,
        )

    async def _correct_state_internal(self) -> None:
        """Give the least used device to each worker that is about to start."""
        specs = self.worker_spec
        for name in [name for name, spec in specs.items() if "slot" not in spec]:
            taken = [spec.get("slot") for spec in specs.values()]
            slot = min(range(len(self._device_indices)), key=taken.count)
            options = specs[name]["options"]
            env = options["env"] | {"CLARRAY_DEVICE": str(self._device_indices[slot])}
            specs[name] = specs[name] | {"options": options | {"env": env}, "slot": slot}
        await super()._correct_state_internal()
