import threading

import numpy as np
import pytest
from support import DEVICE, needs_opencl

import clarray as xp
from clarray._runtime.discovery import find_device
from clarray._runtime.options import current
from clarray._runtime.programs import BuildError, Program


def test_devices_can_be_chosen_in_several_ways():
    devices = xp.devices()
    assert devices[-1].kind == "host"
    assert len(set(devices)) == len(devices)
    assert find_device(devices.index(DEVICE)) is DEVICE
    assert find_device(DEVICE.kind.upper()).kind == DEVICE.kind
    assert find_device(DEVICE.name.swapcase()).name == DEVICE.name
    with pytest.raises(ValueError, match=r"The devices are .*host"):
        xp.zeros(1, device="abacus")


def test_options_nest_and_belong_to_one_thread():
    seen = []
    with xp.options(fallback="warn"), xp.options(fusion=False):
        thread = threading.Thread(target=lambda: seen.append(current()))
        thread.start()
        thread.join()
        assert current() == ("warn", False)
    assert seen[0].fusion
    assert current().fusion
    with pytest.raises(ValueError, match="'never'"), xp.options(fallback="never"):
        pass


def test_fallbacks_are_counted_and_can_be_forbidden():
    x = xp.ones(3, np.float32, device="host")
    with xp.options(fallback="allow"), xp.profile() as p:
        x + 1
    assert p.fallbacks == 1
    assert "add: the device is the host" in str(p)
    with xp.options(fallback="warn"), pytest.warns(xp.FallbackWarning, match="add"):
        x + 1
    with xp.options(fallback="raise"), pytest.raises(xp.FallbackError, match="add"):
        x + 1


@needs_opencl
def test_a_profile_counts_launches_and_transfers():
    with xp.profile() as p:
        np.asarray(xp.asarray(np.ones(9, np.float32)) + 1)
    assert (p.launches, p.transfers, p.fallbacks) == (1, 2, 0)
    assert "add" in str(p)


@needs_opencl
def test_a_build_error_shows_the_source():
    with pytest.raises(BuildError, match="could not build broken") as caught:
        Program(DEVICE, "kernel void run() { no_such_thing; }", "broken")
    assert "no_such_thing" in caught.value.__notes__[0]
