"""The arithmetic of a transform's length."""

import math
from functools import lru_cache

from ..rounding import ceil_div, power_of_two_from

LARGEST_PRIME = 61  # that any kernel takes as a radix


@lru_cache(1024)
def prime_factors(n: int) -> tuple[int, ...]:
    """Return the factors in rising order. All that exceed `LARGEST_PRIME` are left as one."""
    factors = []
    for prime in range(2, LARGEST_PRIME + 1):
        while n % prime == 0:
            factors.append(prime)
            n //= prime
    return (*factors, n) if n > 1 else tuple(factors)


def largest_factor(n: int) -> int:
    return max(prime_factors(n), default=1)


def fast_length(n: int) -> int:
    """Return the first length from `n` on that is a small odd number times a power of two."""
    return min(odd * power_of_two_from(ceil_div(n, odd)) for odd in (1, 3, 5, 7, 9))


def balanced_factors(n: int, longest: int) -> list[int]:
    """Return a few similar factors, at least two and none above `longest`, in rising order."""
    count = max(2, math.ceil(math.log(n, longest) - 1e-9))
    while True:
        factors = [1] * count
        for prime in reversed(prime_factors(n)):
            factors[0] *= prime
            factors.sort()
        if factors[-1] <= longest:
            return factors
        count += 1
