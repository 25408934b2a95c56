"""xarray gives the same results over clarray as over NumPy, and they stay on the device."""

import numpy as np
import pytest
from support import DEVICE, random

import clarray as xp

xr = pytest.importorskip("xarray")
pd = pytest.importorskip("pandas")

DATA = random((24, 20, 30), "float64")
DATA[random(DATA.shape, seed=1) > 1.2] = np.nan
DATA[:, 0, 0] = np.nan
COORDS = {
    "t": pd.date_range("2020-01-01", periods=24, freq="3D"),
    "y": np.arange(20.0),
    "x": np.arange(30),
    "zone": ("x", np.arange(30) % 2),
}
POINTS = xr.DataArray([4, 1], dims="p")

CASES = """
np.exp(a) * 2 + a.isel(t=0) - a.y
a[..., :20] + a[..., 5:]
xr.align(a[..., :20], a[..., 5:], join="outer")[0]
a.reindex(x=[1, 99], y=[2.0, 77.0, 3.0])
a.sel(x=[3, 1], y=[2.0, 5.0, 7.0])
a.isel(x=POINTS, y=POINTS + 1)
a.isel(a.fillna(0).argmax(...))
a.isel(x=a.fillna(0).argmax("x"))
a.sel(x=a.sum(("t", "y")) > 0)
a.mean("t")
a.mean("t", skipna=False)
a.std("t", ddof=1)
a.sum("t", min_count=22)
a.max("t")
a.idxmax("y")
a.quantile([0.1, 0.5], "t")
a.cumsum("t")
a.rolling(t=5, center=True, min_periods=2).mean()
a.groupby("zone").mean()
a.groupby("t.month") - a.groupby("t.month").mean()
a.groupby("zone").first()
a.resample(t="MS").last()
a.coarsen(x=4, boundary="pad").max()
a.weighted(np.cos(a.y / 20)).mean("y")
a.where(a > 0, -1).fillna(2)
xr.concat([a, a * 2], "z")
a.shift(t=2).diff("x")
a.fillna(0).dot(a.fillna(1), dim="t")
a.stack(z=("x", "y")).unstack()
xr.Dataset({"a": a, "b": a * 2}).mean("t").to_dataarray()
""".strip().splitlines()


def labelled(convert):
    return xr.DataArray(convert(DATA.copy()), COORDS, ("t", "y", "x"), name="a")


def largest_transfer(profile):
    return max((e.nbytes for e in profile.events if e.kind == "transfer"), default=0)


def agree(result, expected):
    assert isinstance(result.data, xp.ndarray) and result.dtype == expected.dtype
    xr.testing.assert_allclose(result.as_numpy(), expected, rtol=1e-12, atol=1e-13)


@pytest.mark.filterwarnings("ignore:(All-NaN|Degrees of freedom|Mean of empty)")
@pytest.mark.parametrize("case", CASES)
def test_everyday_methods(case):
    a = labelled(xp.asarray)
    with xp.profile() as profile:
        result = eval(case, globals() | {"a": a})
        xp.synchronize(result.data)
    agree(result, eval(case, globals() | {"a": labelled(np.asarray)}))
    if DEVICE.fp64:
        assert largest_transfer(profile) < DATA.nbytes / 20


@pytest.mark.parametrize(
    "key", [{"x": [1, 2], "y": [3, 4]}, {"t": 0, "x": [5, 1]}, {"x": POINTS, "y": POINTS}], ids=str
)
def test_assignment_crosses_lists_and_pairs_points(key):
    a, expected = labelled(xp.asarray), labelled(np.asarray)
    a[key] = expected[key] = 7
    agree(a, expected)


@pytest.mark.parametrize("skipna", [None, False])
def test_the_date_of_a_maximum(skipna):
    result = labelled(xp.asarray).idxmax("t", skipna=skipna)
    xr.testing.assert_identical(result, labelled(np.asarray).idxmax("t", skipna=skipna))


@pytest.mark.parametrize("limit", [None, 1])
@pytest.mark.parametrize("method", ["ffill", "bfill"])
def test_filling_gaps(method, limit):
    result = getattr(labelled(xp.asarray), method)("t", limit)
    expected = getattr(pd.DataFrame(DATA.reshape(24, -1)), method)(limit=limit).to_numpy()
    agree(result, labelled(lambda _: expected.reshape(DATA.shape)))


def test_printing_fetches_only_what_is_shown():
    a = xr.DataArray(xp.asarray(np.arange(1e6).reshape(1000, 1000)), name="a")
    with xp.profile() as profile:
        assert "9.99999e+05" in repr(a) and "9.99999e+05" in a._repr_html_()
        assert "float64" in repr(a.to_dataset())
    assert largest_transfer(profile) < 10_000


def test_other_arrays_keep_the_standard_adapter():
    class Other:
        def __array_namespace__(self):
            return np

    assert type(xr.core.indexing.as_indexable(Other())) is xr.core.indexing.ArrayApiIndexingAdapter


def test_chunked_by_dask():
    pytest.importorskip("dask.array")
    result = labelled(xp.asarray).chunk(t=12).max("t").compute(scheduler="sync")
    agree(result, labelled(np.asarray).max("t"))
