"""Straight-line OpenCL C for the small transforms that a work-item does in its registers."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from .lengths import prime_factors
from .roots import unit_roots


class _Writer:
    """Collects statements. Values are the names of variables."""

    def __init__(self, scalar: str) -> None:
        self.lines: list[str] = []
        self.suffix = "f" if scalar == "float" else ""

    def let(self, expression: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"const Z {name} = {expression};")
        return name

    def root(self, power: int, n: int) -> tuple[str, str]:
        root = complex(unit_roots(np.array(power), n))
        return f"{root.real!r}{self.suffix}", f"{root.imag!r}{self.suffix}"

    def rotated(self, z: str, power: int, n: int) -> str:
        if 4 * power % n == 0:
            return self.let(("{}", "-times_i({})", "-{}", "times_i({})")[4 * power // n].format(z))
        return self.let("rotated({}, (C)({}, {}))".format(z, *self.root(power, n)))

    def transform(self, x: list[str]) -> list[str]:
        n = len(x)
        if n <= 2:
            return x if n == 1 else [self.let(f"{x[0]} {sign} {x[1]}") for sign in "+-"]
        prime = prime_factors(n)[0]
        if prime == n:
            return self._of_odd_prime(x)
        a = math.gcd(n, prime**n)
        if a < n:  # coprime factors need no twiddles
            b = n // a
            parts = [self.transform([x[(i * b + j * a) % n] for j in range(b)]) for i in range(a)]
            joined = [self.transform([part[k] for part in parts]) for k in range(b)]
            return [joined[k % b][k % a] for k in range(n)]
        a = 4 if n % 16 == 0 else prime
        b = n // a
        parts = [self.transform(x[i::a]) for i in range(a)]
        joined = [
            self.transform([self.rotated(part[k], i * k, n) for i, part in enumerate(parts)])
            for k in range(b)
        ]
        return [joined[k % b][k // b] for k in range(n)]

    def _of_odd_prime(self, x: list[str]) -> list[str]:
        n = len(x)
        half = range(1, n // 2 + 1)
        sums, differences = ([self.let(f"{x[j]} {sign} {x[n - j]}") for j in half] for sign in "+-")
        result = [self.let(" + ".join([x[0], *sums]))] * n
        for k in half:
            even, odd = x[0], ""
            for j, plus, minus in zip(half, sums, differences):
                cos, sin = self.root(j * k, n)
                even = f"fma({plus}, (Z){cos}, {even})"
                odd = f"fma({minus}, (Z){sin}, {odd})" if odd else f"{minus} * {sin}"
            even, odd = self.let(even), self.let(f"times_i({odd})")
            result[k], result[n - k] = self.let(f"{even} + {odd}"), self.let(f"{even} - {odd}")
        return result


@cache
def _butterfly(radix: int, scalar: str) -> str:
    writer = _Writer(scalar)
    result = writer.transform([writer.let(f"v[{r}]") for r in range(radix)])
    stores = [f"v[{r}] = {name};" for r, name in enumerate(result)]
    return "\n".join([f"INLINE void dft{radix}(Z *v) {{", *writer.lines, *stores, "}"])


def butterflies(radices: Iterable[int], scalar: str) -> str:
    """Return a function `dftR(Z *v)` for each radix, which transforms `v` in place."""
    return "\n".join(_butterfly(radix, scalar) for radix in sorted(set(radices)))
