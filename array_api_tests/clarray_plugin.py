"""Forbids the host fallback in every test but those of `eig` and `eigvals`, which need it."""

import os

import pytest

import clarray

DEVICE = clarray.empty(0).device
STRICT = DEVICE.fp64 and not os.environ.get("CLARRAY_FALLBACK")


def pytest_report_header():
    policy = "forbidden outside eig and eigvals" if STRICT else "as CLARRAY_FALLBACK says"
    return f"clarray device: {DEVICE}; fallback: {policy}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    forbidden = STRICT and item.name not in ("test_eig", "test_eigvals")
    with clarray.options(fallback="raise" if forbidden else None):
        return (yield)
