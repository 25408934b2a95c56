"""Einstein summation, as views, sums and matrix products."""

import operator
import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from functools import reduce as fold
from typing import Any

import numpy as np

from .._array.convert import as_arrays, convert
from .._array.ndarray import alias, ndarray
from .._array.products import contract, product_dtype
from .._array.reduce import reduce
from .._array.registry import implements
from .._array.views import permuted
from .._array.write import deliver
from .._engine.dtypes import widened
from .._engine.layout import CACHED, Shape, layout
from .._engine.ops import OPS
from .linear_algebra import cast_allowed

_LETTERS = string.ascii_uppercase + string.ascii_lowercase

# A label is a letter's place in `_LETTERS`. The axes of an ellipsis count from -1 backwards.
Labels = tuple[int, ...]
Term = tuple[ndarray, Sequence[Any]]


def _from_sublists(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Return the subscripts and operands for `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""

    def spell(sublist: Any) -> str:
        labels = [label if label is ... else operator.index(label) for label in sublist]
        if any(label is not ... and not 0 <= label < len(_LETTERS) for label in labels):
            raise ValueError(f"einsum's subscripts must be in [0, 52), not {labels}")
        return "".join("..." if label is ... else _LETTERS[label] for label in labels)

    inputs = ",".join(map(spell, arguments[1::2]))
    if len(arguments) % 2:
        return f"{inputs}->{spell(arguments[-1])}", arguments[:-1:2]
    return inputs, arguments[::2]


def _split(text: str) -> tuple[Labels, bool, Labels]:
    """Return the labels before an ellipsis, whether there is one, and the labels after it."""
    before, dots, after = text.partition("...")
    if wrong := set(before + after).difference(_LETTERS):
        raise ValueError(
            f"einsum's subscripts are letters and one '...', not {min(wrong)!r} in {text!r}"
        )
    return tuple(map(_LETTERS.index, before)), bool(dots), tuple(map(_LETTERS.index, after))


@lru_cache(CACHED)
def _parse(subscripts: str, shapes: tuple[Shape, ...]) -> tuple[list[Labels], Labels]:
    """Return the labels of each operand and of the result."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    if left.count(",") + 1 != len(shapes):
        raise ValueError(
            f"einsum: {subscripts!r} is for {left.count(',') + 1} operands, not {len(shapes)}"
        )
    inputs, sizes = [], dict[int, int]()
    for text, shape in zip(left.split(","), shapes):
        before, dots, after = _split(text)
        unnamed = len(shape) - len(before) - len(after)
        if unnamed < 0 or (unnamed and not dots):
            raise ValueError(f"einsum: subscripts {text!r} don't fit an operand of shape {shape}")
        inputs.append((*before, *range(-unnamed, 0), *after))
        if len(set(zip(inputs[-1], shape))) != len(set(inputs[-1])):
            raise ValueError(f"einsum: {text!r} repeats a subscript on unequal axes of {shape}")
        for label, n in zip(inputs[-1], shape):
            if sizes.setdefault(label, n) != n and n != 1:
                if sizes[label] != 1:
                    raise ValueError(f"einsum: shapes {shapes} don't broadcast as {subscripts!r}")
                sizes[label] = n

    counts = Counter(label for labels in inputs for label in labels)
    if not arrow:
        return inputs, tuple(sorted(x for x, count in counts.items() if x < 0 or count == 1))
    before, dots, after = _split(right)
    unnamed_labels = sorted(label for label in counts if label < 0)
    if unnamed_labels and not dots:
        raise ValueError(f"einsum: the output of {subscripts!r} needs '...' for the unnamed axes")
    output = (*before, *unnamed_labels, *after)
    if len(set(output)) != len(output) or not set(output) <= set(counts):
        raise ValueError(f"einsum: each output of {subscripts!r} must appear once, and in an input")
    return inputs, output


@lru_cache(CACHED)
def _path(subscripts: str, shapes: tuple[Shape, ...], optimize: Any) -> list[tuple[int, ...]]:
    """Return the order of the products. NumPy chooses it, from the shapes alone."""
    if optimize in (False, True, None):
        if len(shapes) < 3:
            return [tuple(range(len(shapes)))]
        optimize = ("greedy", 1 << 62)
    elif isinstance(optimize, tuple) and optimize[:1] == ("einsum_path",):
        optimize = list(optimize)
    stand_ins = [np.broadcast_to(0.0, shape) for shape in shapes]
    return np.einsum_path(subscripts, *stand_ins, optimize=optimize)[0][1:]


def _diagonal(x: ndarray, labels: Labels) -> Term:
    """Return a view with one axis for each label."""
    sizes, strides = dict(zip(labels, x.shape)), dict.fromkeys(labels, 0)
    for label, stride in zip(labels, x._layout.strides):
        strides[label] += stride
    view = layout(x.dtype, tuple(sizes.values()), tuple(strides.values()))
    return alias(x, x._offset, view), list(sizes)


def _summed(term: Term, needed: set[int], dtype: np.dtype) -> Term:
    """Sum over the axes whose labels are not needed."""
    x, labels = term
    axes = tuple(axis for axis, label in enumerate(labels) if label not in needed)
    if not axes:
        return term
    op = OPS[np.maximum if x.dtype.kind == dtype.kind == "b" else np.add]  # which is quicker
    return reduce(op, x, axes, dtype), [label for label in labels if label in needed]


def _multiply(first: Term, second: Term, needed: set[int], dtype: np.dtype) -> Term:
    # An axis of length 1 broadcasts, so it does not pair with a longer one that is summed.
    sizes = [dict(zip(labels, x.shape)) for x, labels in (first, second)]
    paired = needed | {label for label, n in sizes[0].items() if sizes[1].get(label) == n}
    first, second = (_summed(term, paired, widened(dtype)) for term in (first, second))
    if widened(dtype) in (first[0].dtype, second[0].dtype):
        dtype = widened(dtype)
    return contract(*first, *second, list(needed), dtype)


@implements(np.einsum)
def einsum(
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    order: str = "K",
    casting: Any = "safe",
    optimize: Any = False,
) -> ndarray:
    """Return the sums of products that subscripts such as `"ij,jk->ik"` describe.

    Operands are always multiplied in pairs: in a greedy order, unless `optimize` names another
    search or gives a path. 16-bit floats are rounded only at the end.
    """
    if len(operands) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    named = isinstance(operands[0], str)
    subscripts, given = (operands[0], operands[1:]) if named else _from_sublists(operands)
    arrays = as_arrays(*given)
    shapes = tuple(x.shape for x in arrays)
    inputs, output = _parse(subscripts, shapes)
    if dtype is None:
        typed = [*arrays, out] if isinstance(out, ndarray | np.ndarray) else arrays
        dtype = fold(product_dtype, (x.dtype for x in typed))
    dtype = cast_allowed(arrays, dtype, casting)
    working = widened(dtype) if len(arrays) > 2 else dtype
    terms = [_diagonal(convert(convert(x, dtype), working), own) for x, own in zip(arrays, inputs)]

    if isinstance(optimize, list):
        optimize = tuple(step if isinstance(step, str) else tuple(step) for step in optimize)
    for step in _path(subscripts, shapes, optimize):
        term, *others = [terms.pop(index) for index in sorted(step, reverse=True)][::-1]
        while others:
            other = others.pop(0)
            needed = set(output).union(*(labels for _, labels in terms + others))
            term = _multiply(term, other, needed, working)
        terms.append(term)
    ((result, labels),) = terms
    result, labels = _summed((result, labels), set(output), dtype)

    result = convert(permuted(result, tuple(map(labels.index, output))), dtype, order)
    if not output:
        result = convert(result, dtype, copy=True)
        result._is_scalar = True
    return deliver(result, out, casting)
