import numpy as np
import pytest
from support import needs_opencl, random, same

import clarray as xp
from clarray._array.fancy import apply_at
from clarray._engine import scatter
from clarray._engine.ops import OPS

DATA = np.arange(120, dtype="int32").reshape(4, 5, 6)
MASK = random(DATA.shape, "bool")
ROWS, ALL = np.array([3, -1, 0, 3]), slice(None)
KEYS = [
    ROWS,
    (ALL, ROWS),
    (..., ROWS.reshape(2, 2)),
    (ROWS, ALL, ROWS),
    (ALL, ROWS[:, None], ROWS),
    (1, slice(None, None, -2), ROWS),
    (ALL, ROWS, ..., 2),
    (None, ROWS, None),
    MASK,
    MASK[..., 0],
    (ALL, MASK[0]),
    (MASK[:, 0, 0], 1),
    (2, ALL, MASK[0, 0]),
    (np.array([True, False, True, False]), ALL, [1, 4]),
    True,
    (ALL, False),
    (ROWS, True),
    [],
    ([[0], [1]], np.array([4, 0], "uint8")),
    np.array(2),
    (ROWS, slice(0)),
]


def on_device(key):
    items = key if isinstance(key, tuple) else (key,)
    return tuple(xp.asarray(item) if isinstance(item, np.ndarray) else item for item in items)


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_read_and_write(key):
    same(xp.asarray(DATA)[key], DATA[key])
    same(xp.asarray(DATA)[on_device(key)], DATA[key])
    for value in (random(DATA[key].shape, "int32"), -7):
        x, expected = xp.asarray(DATA), DATA.copy()
        x[on_device(key)] = expected[key] = value
        same(x, expected)


def test_through_a_reversed_view():
    x, expected = xp.asarray(DATA), DATA.copy()
    for array in (x, expected):
        view = array.T[::-1, 1:, ::-1]
        view[ROWS, ROWS[::-1]] = view[[0, 1, 2, 2], 0] + 1000
        view[MASK.T[:, 1:]] *= -1
    same(x, expected)


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["int8", "complex64"])
@pytest.mark.parametrize("count", [9, 600])
def test_the_last_of_repeated_indices_wins(dtype, count, monkeypatch):
    monkeypatch.setattr(scatter, "_WINDOW", 15)
    index, values = random(count, "int64") % 80 - 40, random(count, dtype)
    index[-1] = index[0]
    x, expected = xp.asarray(np.zeros(40, dtype)), np.zeros(40, dtype)
    x[index] = expected[index] = values
    same(x, expected)


@pytest.mark.gpu_kernels
def test_checking_many_indices():
    x, index = xp.asarray(DATA[0, :, :2]), random(1100, "int16") % 10 - 5
    same(x[xp.asarray(index)], DATA[0, :, :2][index])
    index[-1] = -6
    with pytest.raises(IndexError, match="index -6 is out of bounds for axis 0 with size 5"):
        x[xp.asarray(index)]


@pytest.mark.gpu_kernels
def test_indexing_a_vector():
    data, index = random(31, "complex64"), (random((40, 30), "int32") % 20 - 10).T
    x = xp.asarray(data)[-2::-3]
    same(x[xp.asarray(index)], data[-2::-3][index])
    for index[3, 3] in (10, -(2**31)):
        with pytest.raises(IndexError, match=f"index {index[3, 3]} is out of bounds"):
            x[xp.asarray(index)]


@needs_opencl
def test_bytes_need_no_check_against_256_elements():
    table, index = random(256), random(999, "uint8")
    x, codes = xp.asarray(table), xp.asarray(index)
    with xp.profile() as profile:
        xp.synchronize(result := x[codes])
    assert profile.transfers == 0
    same(result, table[index])
    with pytest.raises(IndexError):
        x[1:][codes]


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("few", [0, 1024])
def test_mask_over_several_tiles(few, monkeypatch):
    monkeypatch.setattr("clarray._engine.select._FEW_TILES", few)
    data, mask = random(4200), random(4200, "bool")
    same(xp.asarray(data)[xp.asarray(mask)], data[mask])


@pytest.mark.parametrize("density", [0, 0.001, 0.5, 1])
def test_large_masks(density):
    data = random(200_003)
    mask = np.random.default_rng(0).random(data.size) < density
    same(xp.asarray(data)[::-1][xp.asarray(mask)], data[::-1][mask])
    same(xp.flatnonzero(xp.asarray(mask)[3:]), np.flatnonzero(mask[3:]))


@pytest.mark.parametrize("length", [64, 301, 100_003])
def test_reading_long_rows(length):
    data = random((600_000 // length, 1, length + 1), "int8")[::-1, :, 1:]
    x, index = xp.asarray(data.base)[::-1, :, 1:], random((2, len(data)), "int64") % len(data) - 2
    for key in (index.T, index[0] > 0):
        same(x[xp.asarray(key)], data[key])
        same(x.T[..., xp.asarray(key)] + 1, data.T[..., key] + 1)
    with pytest.raises(IndexError):
        x[xp.asarray(index) << 40]
    x[xp.asarray(key)] = data[key] = 7
    same(x, data)


def test_reading_transposed_blocks():
    data, index = random((50, 30, 70)), random(40, "int64") % 50
    result = xp.asarray(data).transpose(2, 0, 1)[:, xp.asarray(index)]
    same(result, data.transpose(2, 0, 1)[:, index])


def test_large_scatters():
    data, index = random((300, 700), "int32"), random(400, "int64") % 300
    for key in (index, (ALL, index)):
        x, expected = xp.asarray(data), data.copy()
        x[key] = expected[key] = random(data[key].shape, "int32", 1)
        same(x, expected)


def test_overlap_and_pending_readers():
    expected = np.array([3, 2, 1, 0, 0])
    x = xp.asarray(expected)
    before, picked = x + 1, x[[0, 1]]
    for array in (x, expected):
        array[[1, 2, 3, 4]] = array[:4]
    x[x] = xp.arange(5)
    expected[expected.copy()] = np.arange(5)
    same(x, expected)
    same(before, np.array([4, 3, 2, 1, 1]))
    same(picked, np.array([3, 2]))


def test_a_scalar_index_gives_a_view_and_an_array_a_copy():
    x = xp.zeros((3, 2), "int32")
    x[xp.asarray(1)][0] = 5
    x[xp.asarray([0, 2])[1]][0] = 7
    same(x[:, 0], np.array([0, 0, 7], "int32"))


@needs_opencl
def test_filling_through_a_mask_reads_nothing_back():
    x, expected = xp.asarray(DATA), DATA.copy()
    mask, row = xp.asarray(MASK), xp.arange(6, dtype="int32")
    with xp.profile() as profile:
        x[mask] = 0
        x[mask[..., 0]] = row
        xp.synchronize(x)
    assert profile.transfers == 0
    expected[MASK] = 0
    expected[MASK[..., 0]] = np.arange(6)
    same(x, expected)


@pytest.mark.parametrize(
    "key",
    [
        np.array([0, 4]),
        np.array([-5, 0]),
        np.array([2**62]),
        (ROWS, 5),
        np.array([0.0]),
        1.5,
        "a",
        MASK[:3],
        (ROWS, ROWS[:3]),
        (MASK, 0),
        (..., ROWS, ...),
    ],
    ids=range(11),
)
def test_a_bad_index_raises_and_changes_nothing(key):
    x = xp.asarray(DATA)
    for form in (key, on_device(key)):
        with pytest.raises(IndexError):
            x[form]
        with pytest.raises(IndexError):
            x[form] = 0
    same(x, DATA)


def test_bad_values():
    x = xp.asarray(DATA)
    for key in (ROWS, MASK, MASK[..., 0]):
        with pytest.raises(ValueError):
            x[key] = [1, 2]
    with pytest.raises(TypeError):
        x[MASK] = DATA
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x, (2, 4, 5, 6))[[0]] = 1
    same(x, DATA)


@pytest.mark.gpu_kernels
def test_at_adds_in_order():
    index, values = random(300, "int64") % 14 - 7, random((300, 2))
    x, expected = xp.asarray(values[:7]), values[:7].copy()
    apply_at(OPS[np.add], x, index, values)
    np.add.at(expected, index, values)
    same(x, expected)


@pytest.mark.gpu_kernels
@pytest.mark.parametrize(
    ("twin", "dtype", "given", "count"),
    [
        (np.add, "int32", "int64", 300),
        (np.maximum, "uint64", "uint64", 300),
        (np.minimum, "int32", "int64", 300),
        (np.add, "float32", "float32", 4200),
    ],
)
def test_at_on_a_vector(twin, dtype, given, count):
    index, values, data = random(count, "int64") % 60 - 30, random(count, given), random(30, dtype)
    x = xp.asarray(data)
    apply_at(OPS[twin], x, index, values)
    twin.at(data, index, values)
    same(x, data)


@pytest.mark.parametrize("dtype", ["int32", "complex64"])
def test_at_repeats_a_negation_any_number_of_times(dtype):
    index, data = np.repeat(np.arange(40), np.arange(40)), random(40, dtype)
    x = xp.asarray(data)
    np.negative.at(x, index)
    np.negative.at(data, index)
    same(x, data)


@pytest.mark.parametrize(
    ("twin", "key", "operands"),
    [
        (np.add, (ROWS, ALL, ROWS), (1,)),
        (np.maximum, MASK, (np.int32(50),)),
        (np.negative, (ALL, ROWS), ()),
        (np.multiply, [1, 1], (np.float32(1.5),)),
        (np.add, (1, slice(2)), (3,)),
    ],
)
def test_at(twin, key, operands):
    x, expected = xp.asarray(DATA), DATA.copy()
    apply_at(OPS[twin], x, key, *operands)
    twin.at(expected, key, *operands)
    same(x, expected)


def test_an_empty_mask_must_match_on_its_other_axes():
    x = xp.zeros((2, 3))
    for shape in (0, 3), (2, 0), (0, 0):
        assert x[xp.zeros(shape, dtype=bool)].shape == (0,)
    for shape in (0, 2), (1, 0):
        with pytest.raises(IndexError, match="did not match"):
            x[xp.zeros(shape, dtype=bool)]
        with pytest.raises(IndexError, match="did not match"):
            x[xp.zeros(shape, dtype=bool)] = 1


def test_the_number_of_indices_does_not_change_how_a_result_is_summed():
    data, indices = random((10, 11, 12)), np.random.default_rng(0).integers(0, 10, (100, 10))
    x, i = xp.moveaxis(xp.asarray(data), 0, -1), xp.asarray(indices)
    same(x[..., i[:10]], np.moveaxis(data, 0, -1)[..., indices[:10]])
    same(x[..., i[:10]].sum(-1), np.array(x[..., i].sum(-1))[..., :10])


def test_a_few_columns_of_many_rows():
    image = random((300, 250, 4), "uint8")
    x = xp.asarray(image)
    for key in (
        np.s_[..., [2, -3, 0]],
        np.s_[:, :, [1, 1]],
        np.s_[:, [3, 0]],
        np.s_[1:, :, [3, 0]],
    ):
        same(x[key], image[key])
    same(x[..., [True, False, True, True]], image[..., [0, 2, 3]])
    swapped = x[..., [1, 0]]
    assert swapped.flags.c_contiguous or x.device.is_host
    x[..., [0, 1]] = swapped
    same(x, image[..., [1, 0, 2, 3]])
    with pytest.raises(IndexError, match="index 4"):
        x[..., [0, 4]]
