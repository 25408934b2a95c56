"""A pytest plug-in that keeps scikit-learn's array API tests, and gives them clarray."""

from sklearn.utils import _array_api

# The test modules import these names later.
_array_api.yield_namespaces = lambda include_numpy_namespaces=True: iter(["clarray"])
_array_api.yield_namespace_device_dtype_combinations = lambda include_numpy_namespaces=True: iter(
    [("clarray", None, "float64"), ("clarray", None, "float32")]
)


def pytest_ignore_collect(collection_path):
    if collection_path.match("test_*.py"):
        text = collection_path.read_bytes()
        return not (b"array_api" in text or b"parametrize_with_checks" in text) or None
    return None


def _is_ours(item):
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = (getattr(value, "keywords", {}).get("array_namespace", value) for value in values)
    return any(isinstance(name, str) and name == "clarray" for name in names)


def pytest_collection_modifyitems(items):
    items[:] = filter(_is_ours, items)
