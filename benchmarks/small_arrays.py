"""The cost of operations on small arrays, which is mostly Python and launches."""

import numpy as np

import clarray
from clarray._bench.timing import seconds, to_numpy, waiter

SIZE, STEPS = 1000, 100


def ten_operations(xp, x, a, b):
    return xp.sqrt(xp.abs(0.5 * x * a + b - x / 3)) * (a + 1) - b


def expression_in_a_loop(xp, wait, x, a, b):
    for _ in range(STEPS):
        x = ten_operations(xp, x, a, b)
    return x


def expression_at_once(xp, wait, x, a, b):
    for _ in range(STEPS):
        x = ten_operations(xp, x, a, b)
        wait(x)
    return x


def operation_at_once(xp, wait, x, a, b):
    for _ in range(STEPS):
        x = x + a
        wait(x)
    return x


# With each, the least speed that is wanted over CuPy's.
CASES = {
    "ten operations in a loop": (expression_in_a_loop, 2),
    "ten operations, computed at once": (expression_at_once, None),
    "one operation, computed at once": (operation_at_once, 1 / 1.5),
}


def measure(peer):
    """Return the seconds that a step of each case takes in clarray and in the peer."""
    inputs, figures = np.random.default_rng(0).random((3, SIZE), np.float32), {}
    for name, (case, _) in CASES.items():
        figures[name], results = {}, []
        for label, xp in (("peer", peer), ("clarray", clarray)):
            arguments = xp, waiter(xp), *map(xp.asarray, inputs)
            elapsed, result = seconds(lambda: case(*arguments), waiter(xp), 0.15)  # noqa: B023
            figures[name][label] = {"seconds": elapsed / STEPS}
            results.append(to_numpy(result))
        figures[name]["clarray"]["right"] = np.array_equal(*results)
    return figures
