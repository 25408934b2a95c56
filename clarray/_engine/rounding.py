"""Rounding sizes and counts, for the code that plans launches."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(size: int, unit: int) -> int:
    return ceil_div(size, unit) * unit


def ceiling_log2(n: int) -> int:
    return (n - 1).bit_length()


def power_of_two_from(n: int) -> int:
    """Return the first power of two that reaches `n`."""
    return 1 << ceiling_log2(max(n, 1))


def power_of_two_within(n: int) -> int:
    """Return the last power of two that does not exceed `n`, or 1."""
    return 1 << (max(n, 1).bit_length() - 1)
