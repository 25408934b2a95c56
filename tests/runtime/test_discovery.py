"""Choosing among the devices of mocked platforms."""

from types import SimpleNamespace

import pyopencl as cl
import pytest
from support import driver_error

from clarray._runtime import discovery
from clarray._runtime.context import Fork
from clarray._runtime.device import Device


class Fake(SimpleNamespace):
    def __getattr__(self, name):
        raise driver_error(cl.status_code.INVALID_VALUE)


def card(name, kind=cl.device_type.GPU, **others):
    sizes = "max_work_group_size local_mem_size max_parameter_size max_mem_alloc_size"
    facts = dict.fromkeys([*sizes.split(), "global_mem_size"], 1 << 20)
    facts |= dict.fromkeys(["vendor", "driver_version", "extensions"], "")
    facts |= {"available": True, "compiler_available": True, "max_compute_units": 8}
    facts |= {"single_fp_config": 0, "max_work_item_sizes": [256]}
    return Fake(**(facts | {"name": name, "type": kind} | others))


def platform(name, *cards):
    made = Fake(name=name, get_devices=lambda: list(cards))
    for member in cards:
        member.platform = made
    return made


@pytest.fixture
def install(monkeypatch):
    """Return a function that lists the devices of some platforms, and the default among them."""

    def context(device):
        if "busy" in device.name:
            raise driver_error(cl.status_code.DEVICE_NOT_AVAILABLE)
        return True

    def install(*platforms):
        monkeypatch.setattr(cl, "get_platforms", lambda: platforms)
        found = discovery._discover.__wrapped__()
        monkeypatch.setattr(discovery, "devices", lambda: found)
        return [str(device) for device in found], str(discovery.default_device.__wrapped__())

    monkeypatch.delenv("CLARRAY_DEVICE", raising=False)
    monkeypatch.setattr(discovery, "skipped", [])
    monkeypatch.setattr(Fork, "drivers_loaded", Fork.drivers_loaded)
    monkeypatch.setattr(Device, "context", property(context))
    return install


def test_a_gpu_that_is_listed_three_times_appears_once(install):
    names, default = install(
        platform("OpenCLOn12", card("Microsoft Basic Render Driver"), card("Radeon")),
        platform("PoCL", card("Ryzen", cl.device_type.CPU)),
        platform("AMD APP", card("Radeon")),
        platform("AMD APP", card("Radeon")),
    )
    renderer = "Microsoft Basic Render Driver (OpenCLOn12)"
    assert names == ["Radeon (AMD APP)", "Ryzen (PoCL)", renderer, "host"]
    assert default == names[0]


def test_twin_cards_both_count_and_beat_an_integrated_gpu(install):
    names, _ = install(
        platform("A", card("Iris", host_unified_memory=True, max_compute_units=96)),
        platform("B", card("Twin"), card("Twin")),
    )
    assert names == ["Twin (B)", "Twin (B)", "Iris (A)", "host"]


def test_a_translated_gpu_serves_if_there_is_nothing_native(install):
    cards = card("Microsoft Basic Render Driver", max_compute_units=99), card("Adreno")
    assert install(platform("OpenCLOn12", *cards))[1] == "Adreno (OpenCLOn12)"


def test_a_software_renderer_is_used_only_when_named(install):
    with pytest.warns(RuntimeWarning, match="no OpenCL driver"):
        assert install(platform("rusticl", card("llvmpipe")))[1] == "host"
    with pytest.raises(ValueError, match="no device matches"):
        discovery.find_device("gpu")
    assert discovery.find_device("llvmpipe").name == "llvmpipe"


def test_what_is_broken_hides_nothing_else(install):
    mixed = platform("Mixed", Fake(), card("Off", available=False), card("Good"))
    assert install(Fake(), platform("rusticl"), mixed)[0] == ["Good (Mixed)", "host"]
    assert len(discovery.skipped) == 4
    assert "RUSTICL_ENABLE" in discovery.skipped[1]


def test_a_device_that_cannot_be_opened_is_passed_over(install):
    with pytest.warns(RuntimeWarning, match="busy .* cannot be opened"):
        _, default = install(platform("P", card("busy", max_compute_units=99), card("free")))
    assert default == "free (P)"
