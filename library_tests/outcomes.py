"""A pytest plug-in that marks the expected failures, and writes a record of each test."""

import json
import re
from pathlib import Path

import pytest
import traffic

import clarray

LISTED = "listed in expected_failures.txt"
_records = None


def pytest_addoption(parser):
    parser.addoption("--records", help="the file that gets a line of JSON for each test")
    parser.addoption("--traffic", action="store_true", help="record what leaves the device")


def pytest_configure(config):
    global _records
    if not hasattr(config, "workerinput"):
        _records = config.getoption("records")


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"clarray device: {clarray.empty(0).device}")


def pytest_collection_modifyitems(items):
    lines = Path(__file__).with_name("expected_failures.txt").read_text().splitlines()
    patterns = [re.escape(line).replace(r"\*", ".*") for line in lines if line[:1] not in "#"]
    expected = re.compile("|".join(patterns))
    for item in items:
        if expected.fullmatch(item.nodeid):
            item.add_marker(pytest.mark.xfail(reason=LISTED))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not item.config.getoption("traffic"):
        return (yield)
    with traffic.watch() as calls:
        item.user_properties.append(("calls", calls))
        return (yield)


def pytest_runtest_logreport(report):
    if not _records or (report.when != "call" and report.passed):
        return
    listed = report.skipped and getattr(report, "wasxfail", None) == LISTED
    record = {
        "test": report.nodeid,
        "outcome": "listed" if listed else report.outcome,
        "seconds": report.duration,
        "error": report.longreprtext[-2000:] if report.failed else "",
        "calls": dict(report.user_properties).get("calls", {}),
    }
    with open(_records, "a") as file:
        print(json.dumps(record), file=file)
