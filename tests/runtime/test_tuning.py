"""Reading tuning results, and running with them."""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import DEVICE

from clarray._runtime.parameters import validate
from clarray._runtime.resources import folder
from clarray._runtime.tuning import look_up, tables_in, traits

pytestmark = pytest.mark.skipif(DEVICE.is_host, reason="the host has no kernels")

STORED = (Path(__file__).parent / "tuning_format_1.json").read_text(encoding="utf-8")
TILE = {"TILE_M": 32, "TILE_N": 64, "TILE_K": 16, "WORK_M": 8, "WORK_N": 4}


def text(parameters, **match):
    return json.dumps({"format": 1, "match": match, "parameters": parameters})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_stored_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a.json").write_text(STORED, encoding, newline=newline)
    tables = tables_in(tmp_path, DEVICE)
    assert look_up(tables, "gemm_tiled", "float32") == TILE
    assert look_up(tables, "gemm_tiled", "float64") == {}
    assert look_up(tables, "transpose", "float16") == {"TILE_ROWS": 64, "TILE_CHUNKS": 2}


def test_the_most_specific_file_wins(tmp_path):
    own = traits(DEVICE)
    files = {
        "a": ({"name": own["name"].upper()}, {"TASK": 256}),
        "b": ({"architecture": own["architecture"]}, {"TASK": 512, "PANEL": 32}),
        "c": ({"vendor": own["vendor"], "kind": own["kind"]}, {"PANEL": 64, "UNROLL": 2}),
        "d": ({"name": "another device", "kind": own["kind"]}, {"UNROLL": 8, "NEW": 1}),
    }
    for name, (match, values) in files.items():
        (tmp_path / f"{name}.json").write_text(text({"reduction": {"all": values}}, **match))
    found = look_up(tables_in(tmp_path, DEVICE), "reduction", "float32")
    assert found == {"TASK": 256, "PANEL": 32, "UNROLL": 2}


def tiled(**changes):
    return text({"gemm_tiled": {"float32": TILE | changes}})


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "Expecting value"),
        (STORED[:100], "line 6"),
        ("[" * 100_000, "recursion|Expecting"),
        ("[]", "must be an object"),
        (STORED.replace('"format": 1', '"format": 2'), "format is 2"),
        (text({}, colour="red"), "takes strings"),
        (text({}, name=5), "takes strings"),
        (text([]), "must be an object"),
        (text({"gemm": {"all": {}}}), "no such family"),
        (text({"transpose": {"float33": {}}}), "no such variant"),
        (text({"transpose": {"all": 4}}), "must be an object"),
        (text({"gemm_tiled": {"float32": {"TILE_M": 64}}}), "lacks TILE_N"),
        (text({"gemm_packed": {"all": {"ROWS": 12, "VECTORS": 6}}}), "registers"),
        (text({"gemm_packed": {"all": {"DEPTH_BYTES": 1 << 20}}}), "DEPTH_BYTES"),
        (tiled(WIDTH=4), "'WIDTH' is not among"),
        (tiled(TILE_M="64\n#define X"), "must be an integer"),
        (tiled(TILE_M=64.5), "must be an integer"),
        (tiled(TILE_M=48), "not 48"),
        (tiled(WORK_M=0), "not 0"),
        (tiled(WORK_M=16, WORK_N=16), "bytes of sums"),
    ],
    ids=range(20),
)
def test_an_unsound_file_is_named_once_and_skipped(tmp_path, contents, cause):
    (tmp_path / "bad.json").write_text(contents)
    (tmp_path / "good.json").write_text(STORED)
    with pytest.warns(RuntimeWarning, match=rf"bad\.json: .*({cause})") as caught:
        for _ in range(2):
            assert tables_in(tmp_path, DEVICE) == [json.loads(STORED)["parameters"]]
    assert len(caught) == 1


def test_values_must_fit_the_devices_limits():
    small = SimpleNamespace(max_group_size=64, local_memory=32 << 10, sm=86)
    validate(small, "gemm_tiled", "float32", TILE)
    for family, variant, values, cause in [
        ("gemm_tiled", "float32", TILE | {"TILE_M": 64}, "128 work-items"),
        ("gemm_tiled", "complex128", TILE, "local memory"),
        ("elementwise", "all", {"GROUP": 128}, "128 work-items"),
        ("gemm_mma", "float64 128x128", {"STAGES": 4}, "local memory"),
    ]:
        with pytest.raises(ValueError, match=cause):
            validate(small, family, variant, values)


@pytest.mark.parametrize("path", sorted(folder("tuning").iterdir()), ids=lambda path: path.name)
def test_shipped_files_are_sound(path):
    h100 = SimpleNamespace(max_group_size=1024, local_memory=48 << 10, sm=90)
    file = json.loads(path.read_bytes())
    assert file["format"] == 1 and set(file["match"]) <= set(traits(DEVICE))
    for family, variants in file["parameters"].items():
        for variant, values in variants.items():
            validate(h100, family, variant, values)
    with warnings.catch_warnings(action="error"):
        tables_in(path.parent, DEVICE)


PROGRAM = """
import sys, numpy as np, clarray as xp
from clarray._runtime.tuning import tuned

host = np.random.default_rng(0).integers(-9, 9, (301, 203)).astype("f")
a = xp.asarray(host)
assert tuned(a.device, "gemm_packed", "float32")["PREFETCHES"] == 0
assert np.array_equal((a.T + 1).copy(), host.T + 1)
assert np.array_equal(a.sum(0), host.sum(0))
assert np.array_equal(a @ a[0], host @ host[0])
assert not any(name.startswith(("clarray._tuner", "tqdm")) for name in sys.modules)
"""


def test_a_program_runs_with_the_users_results_over_the_shipped_ones(tmp_path):
    values = {
        "gemm_packed": {"PREFETCHES": 0},
        "gemm_streamed": {"STREAMS": 16, "RESULTS_BYTES": 4096},
        "gemm_thin": {"ITEMS": 32, "ALONG": 8},
        "elementwise": {"GROUP": 32, "RUN": 128},
        "transpose": {"TILE_ROWS": 4, "TILE_CHUNKS": 32},
        "reduction": {"GROUP": 32, "UNROLL": 8, "PANEL": 32},
    }
    (tmp_path / "tuning").mkdir()
    (tmp_path / "tuning/a.json").write_text(text({name: {"all": x} for name, x in values.items()}))
    settings = {"CLARRAY_CACHE_DIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | settings, check=True)
