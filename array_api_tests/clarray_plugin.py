"""Forbids the host fallback in every test but those of the `linalg` extension."""

import os

import pytest

import clarray

DEVICE = clarray.empty(0).device
STRICT = DEVICE.fp64 and not os.environ.get("CLARRAY_FALLBACK")


def pytest_report_header():
    policy = "forbidden outside linalg" if STRICT else "as CLARRAY_FALLBACK says"
    return f"clarray device: {DEVICE}; fallback: {policy}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    extension = item.get_closest_marker("xp_extension")
    forbidden = STRICT and (extension is None or extension.args != ("linalg",))
    with clarray.options(fallback="raise" if forbidden else None):
        return (yield)
