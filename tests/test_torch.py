"""The PyTorch bridge, and tensors as data."""

import copy
import gc
import pickle

import numpy as np
import pytest
from support import DEVICE, needs_opencl, same

import clarray as xp
from clarray._runtime.memory import bytes_in_use

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("clarray.torch")
assert_close = torch.testing.assert_close

PLACES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
SHAPES = [
    ((3, 4), (4, 2)),
    ((4,), (4, 2)),
    ((3, 4), (4,)),
    ((4,), (4,)),
    ((2, 3, 4), (4, 2)),
    ((3, 4), (2, 4, 2)),
    ((4,), (2, 4, 3)),
    ((2, 1, 2, 3), (3, 3, 2)),
]


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("shapes", "dtype"),
    [*((s, torch.float64) for s in SHAPES), *((s, torch.complex128) for s in SHAPES[4:6])],
    ids=str,
)
def test_values_and_two_derivatives(shapes, dtype):
    inputs = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]
    assert_close(bridge.matmul(*inputs), torch.matmul(*inputs))
    assert torch.autograd.gradcheck(bridge.matmul, inputs)
    assert torch.autograd.gradgradcheck(bridge.matmul, inputs, fast_mode=True)


def test_derivatives_through_a_conjugated_transpose():
    inputs = [torch.randn(2, 3, dtype=torch.complex128, requires_grad=True) for _ in "ab"]
    assert torch.autograd.gradcheck(lambda a, b: bridge.matmul(a, b.mH), inputs)


def twins(*sizes, **keywords):
    theirs, ours = torch.nn.Linear(*sizes, **keywords), bridge.Linear(*sizes, **keywords)
    ours.load_state_dict(theirs.state_dict())
    return ours, theirs


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("autocast", [False, True])
def test_16_bit_floats(dtype, autocast):
    stored = torch.float32 if autocast else dtype
    x, found = torch.randn(2, 5, 16, dtype=stored, requires_grad=True), []
    for layer in twins(16, 8, dtype=stored):
        with torch.autocast("cpu", dtype, enabled=autocast):
            y = layer(x)
        found.append([y, *torch.autograd.grad(y.square().sum(), [x, *layer.parameters()])])
    for ours, theirs in zip(*found):
        assert_close(
            ours, theirs, rtol=0, atol=2 * torch.finfo(dtype).eps * theirs.abs().max().item()
        )


def test_empty_tensors_and_writes_to_the_result():
    for shapes in [((0, 3), (3, 2)), ((2, 2, 0), (0, 3)), ((2, 3), (0, 3, 2)), ((3,), (3, 2))]:
        a, b = (torch.randn(shape, requires_grad=True) for shape in shapes)
        ours, theirs = (f(a, b).relu_().sum() for f in (bridge.matmul, torch.matmul))
        assert_close(torch.autograd.grad(ours, (a, b)), torch.autograd.grad(theirs, (a, b)))


def test_a_network_trains_to_the_same_loss():
    x = torch.randn(64, 8)
    target, losses = torch.sin(x[:, :2] + x[:, 2:4]), []
    for first, second in zip(twins(8, 32), twins(32, 2, bias=False)):
        network = torch.nn.Sequential(first, torch.nn.Tanh(), second)
        optimizer, history = torch.optim.Adam(network.parameters(), 0.02), []
        for _ in range(80):
            optimizer.zero_grad()
            history.append(torch.nn.functional.mse_loss(network(x), target))
            history[-1].backward()
            optimizer.step()
        losses.append(torch.stack(history).detach())
    assert_close(*losses, rtol=1e-3, atol=0)
    assert losses[0][-1] < losses[0][0] / 10


@needs_opencl
def test_weights_travel_once_and_leave_with_their_tensors():
    def sent(call):
        with xp.profile() as profile:
            call()
        return sum(event.nbytes for event in profile.events if event.name == "to the device")

    gc.collect()
    before, x = bytes_in_use(DEVICE), torch.randn(1, 64, requires_grad=True)
    layers, plain = [bridge.Linear(64, 32)], torch.full((64, 32), torch.nan)
    assert [sent(lambda: layers[0](x)) for _ in range(2)] == [4 * 64 * 33, 4 * 64]
    assert sent(lambda: layers[0](x).sum().backward()) == 4 * 2 * (64 + 32)
    with torch.inference_mode():
        assert sent(lambda: layers[0](x)) == 4 * 64
    assert [sent(lambda w=plain: bridge.matmul(x, w)) for _ in range(2)][1] == 4 * 64
    del layers[0], plain
    gc.collect()
    assert bytes_in_use(DEVICE) == before


CHANGES = {
    "optimizer": lambda layer: torch.optim.SGD(layer.parameters(), 1).step(),
    "load_state_dict": lambda layer: layer.load_state_dict(torch.nn.Linear(5, 5).state_dict()),
    "one element of data": lambda layer: layer.weight.data[3, 2].add_(1),
    "numpy": lambda layer: layer.weight.detach().numpy().put(-1, 7),
    "new data": lambda layer: setattr(layer.weight, "data", torch.randn(5, 5)),
    "transposed data": lambda layer: setattr(layer.weight, "data", layer.weight.data.T),
    "unaligned data": lambda layer: setattr(layer.weight, "data", torch.randn(26)[1:].view(5, 5)),
    "dtype": lambda layer: layer.to(torch.float64),
    "parameter": lambda layer: setattr(layer, "weight", torch.nn.Parameter(torch.randn(5, 5))),
    "parametrization": torch.nn.utils.parametrizations.weight_norm,
}


@pytest.mark.parametrize("change", CHANGES)
def test_every_change_is_noticed(change):
    layer, x = bridge.Linear(5, 5), torch.randn(3, 5)
    layer(x).sum().backward()
    CHANGES[change](layer)
    x = x.to(layer.weight.dtype)
    assert_close(layer(x), torch.nn.functional.linear(x, layer.weight, layer.bias))


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize("place", PLACES)
def test_one_changed_element_among_many(threads, place, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    x, weight = torch.ones(513, device=place), torch.zeros(513, 513, device=place)
    assert bridge.matmul(x, weight).sum() == 0
    weight.data[-1, -1] = 2
    assert bridge.matmul(x, weight).sum() == 2


def test_copies_and_devices():
    layer, x = bridge.Linear(5, 3), torch.randn(5)
    expected = layer(x)
    for twin in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert_close(twin(x), expected)
    layer.on = "host"
    with xp.options(fallback="allow"), xp.profile() as profile:
        assert_close(layer(x), expected)
    assert profile.fallbacks and not profile.launches


def test_bad_operands():
    with pytest.raises(ValueError, match=r"\(3,\) and \(2, 2\) don't match"):
        bridge.matmul(torch.ones(3), torch.ones(2, 2))
    with pytest.raises(TypeError, match="one dtype"):
        bridge.matmul(torch.ones(3), torch.ones(3).double())
    with pytest.raises(TypeError, match="takes tensors"):
        bridge.matmul(torch.ones(3), np.ones(3))


@pytest.mark.parametrize("take", [xp.asarray, xp.from_dlpack])
@pytest.mark.parametrize("place", PLACES)
def test_tensors_become_arrays(take, place):
    z = torch.randn(3, 4, dtype=torch.complex64, requires_grad=True, device=place)
    host = z.detach().cpu().numpy().copy()
    same(take(z.T[::2]), host.T[::2])
    same(take(z.conj()), host.conj())
    same(take(z.conj().imag), -host.imag)
    same(take(z[0, 0].expand(2)), host[0, [0, 0]])
    same(take(z.real > 0), host.real > 0)
    halves = z.real.bfloat16().T
    assert take(halves).dtype == xp.bfloat16
    assert torch.equal(bridge.to_tensor(take(halves)), halves.cpu())
    copied = take(z)
    z.data.zero_()
    same(copied, host)


def test_a_tensor_is_an_index():
    x = xp.arange(4) * 2
    assert x[torch.tensor([3, 1])].tolist() == [6, 2]
    assert x[torch.tensor([True, False, False, True])].tolist() == [0, 6]
    assert x[torch.tensor(1)].tolist() == 2


@needs_opencl
def test_saving_a_device_says_what_to_do():
    with pytest.raises(TypeError, match="its index or its name"):
        pickle.dumps(bridge.Linear(2, 2, on=DEVICE))
