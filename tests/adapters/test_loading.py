"""Other libraries are adapted when they are loaded, and never loaded for it."""

import pytest
from support import run

REARRANGE = "print(einops.rearrange(xp.ones((2, 3), device='host'), 'a b -> b a').shape)"


def test_importing_clarray_loads_no_library_and_opens_no_device():
    code = """
import sys
print({"dask", "distributed", "einops", "opt_einsum", "pandas", "xarray"} & set(sys.modules))
print(xp._runtime.device.opened)"""
    assert run(code) == "set()\n[]\n"


def test_a_library_that_is_loaded_later_keeps_its_own_loader():
    pytest.importorskip("einops")
    code = f"""
import importlib.util
assert importlib.util.find_spec("einops").loader.is_package("einops")
import einops
{REARRANGE}
print(type(einops.__loader__).__name__, einops.__spec__.loader is einops.__loader__)"""
    assert run(code) == "(3, 2)\nSourceFileLoader True\n"


def test_a_version_that_cannot_be_adapted_still_loads(tmp_path):
    (tmp_path / "einops.py").write_text("answer = 42")
    output = run(
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import einops as e; print(e.answer)"
    )
    assert output.startswith("42\n") and "may misbehave in this version of einops" in output
