"""einops and opt_einsum compute on the device."""

import numpy as np
import pytest
from support import close, random, same

import clarray as xp

X = random((4, 6, 8))


@pytest.mark.parametrize("module", ["einops", "einops.array_api"])
def test_einops(module):
    einops, x = pytest.importorskip(module), xp.asarray(X)
    with xp.profile() as profile:
        results = [
            [
                einops.rearrange(a, "b (h p) w -> h (b w) p", p=2),
                einops.rearrange([a, a], "n b h w -> b (n h) w"),
                einops.reduce(a, "b h (w 2) -> b w", "mean"),
                einops.repeat(a, "b h w -> b h 3 w"),
                einops.unpack(*einops.pack([a, a[:, 0]], "b * w"), "b * w")[1],
            ]
            for a in (x, X)
        ]
    assert not profile.transfers
    for result, expected in zip(*results):
        close(result, expected)
    np.testing.assert_array_equal(einops.asnumpy(x), X)


def test_einops_einsum():
    einops, x = pytest.importorskip("einops"), xp.asarray(X)
    same(einops.einsum(x, "b h w -> w b h"), X.transpose(2, 0, 1))


def test_opt_einsum():
    opt_einsum = pytest.importorskip("opt_einsum")
    hosts = X, random((8, 5), seed=1), random((4, 5, 3), seed=2)
    arrays, pattern = list(map(xp.asarray, hosts)), "bij,jk,bkl->bli"
    with xp.profile() as profile:
        direct = opt_einsum.contract(pattern, *arrays)
        planned = opt_einsum.contract_expression(pattern, *[h.shape for h in hosts])(*arrays)
    assert not profile.transfers
    close(direct, np.einsum(pattern, *hosts), 16)
    same(planned, direct)
