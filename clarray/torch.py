"""A matrix product and a linear layer for PyTorch that compute through clarray."""

import math
from typing import Any, NamedTuple

import numpy as np

try:
    import torch
    from torch.utils.weak import WeakIdKeyDictionary
except ModuleNotFoundError as error:
    error.add_note("clarray.torch needs clarray's [torch] extra")
    raise

from ._array.libraries import for_numpy
from ._array.ndarray import ndarray
from ._array.products import product_shape
from ._array.transfer import to_host
from ._array.views import permuted, reshaped
from ._namespace.creation import asarray
from ._runtime.device import Device
from ._runtime.discovery import find_device

__all__ = ["Linear", "matmul", "to_tensor"]

_WORDS = torch.int64, torch.int32, torch.int16, torch.uint8


class _Kept(NamedTuple):
    """A tensor's elements in the order of its memory: as they were last seen, and on a device."""

    snapshot: torch.Tensor
    memory: bytearray | None  # the snapshot's, if it is on the CPU
    array: ndarray


_kept = WeakIdKeyDictionary()  # an entry lives as long as its tensor


def to_tensor(x: ndarray, /) -> torch.Tensor:
    """Return a copy of a clarray array as a tensor on the CPU."""
    if not isinstance(x, ndarray):
        raise TypeError(f"to_tensor takes a clarray array, not {type(x).__name__}")
    host = to_host(x)
    if host.dtype.name == "bfloat16":
        return torch.from_numpy(host.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(host)


def _keep(flat: torch.Tensor, device: Device) -> _Kept:
    if not flat.is_cpu:
        snapshot, memory = flat.clone(), None
    else:
        memory = bytearray(flat.view(torch.uint8).numpy().data)
        snapshot = torch.frombuffer(memory, dtype=flat.dtype)
    return _Kept(snapshot, memory, asarray(snapshot, device=device))


def _is_unchanged(flat: torch.Tensor, kept: _Kept) -> bool:
    """Compare the bits of a contiguous vector: NaN equals itself, and the two zeros differ."""
    old = kept.snapshot
    if (flat.dtype, flat.shape, flat.device) != (old.dtype, old.shape, old.device):
        return False
    # One thread of memcmp is as fast as two or three of PyTorch's.
    if flat.is_cpu and min(torch.get_num_threads(), flat.nbytes >> 18) < 4:
        return kept.memory == flat.view(torch.uint8).numpy().data
    common = math.gcd(flat.nbytes, flat.storage_offset() * flat.itemsize)
    word = next(word for word in _WORDS if common % word.itemsize == 0)
    return torch.equal(flat.view(word), old.view(word))


def _on_device(tensor: torch.Tensor, device: Device, is_weight: bool) -> ndarray:
    """Return a tensor's present values. A weight travels only when they have changed.

    Writes through `.data` or `.numpy()` leave no trace in a tensor, so its bits are compared.
    """
    base = tensor._base
    owner = base if base is not None and base.numel() == tensor.numel() else tensor
    is_weight = owner.is_leaf and (is_weight or isinstance(owner, torch.nn.Parameter))
    if tensor.numel() < 2 or not (is_weight or owner in _kept):
        return asarray(tensor, device=device)
    order = sorted(range(tensor.ndim), key=lambda axis: -tensor.stride()[axis])
    plain = tensor.detach().conj() if tensor.is_conj() else tensor.detach()
    plain = plain.resolve_neg().permute(order).contiguous()
    flat, kept = plain.view(-1), _kept.get(owner)
    if kept is None or kept.array.device is not device or not _is_unchanged(flat, kept):
        kept = _kept[owner] = _keep(flat, device)
    x = permuted(reshaped(kept.array, plain.shape), tuple(map(order.index, range(tensor.ndim))))
    return x.conj() if tensor.is_conj() else x


def _numpy_dtype(dtype: torch.dtype) -> np.dtype:
    return for_numpy(torch.empty(0, dtype=dtype)).dtype


class _Product(torch.autograd.Function):
    """The product of two stacks of matrices, which are first cast to a dtype."""

    @staticmethod
    def forward(ctx: Any, a: Any, b: Any, dtype: Any, device: Device, b_is_weight: bool) -> Any:
        ctx.save_for_backward(a, b)
        ctx.settings = dtype, device, False
        x, y = _on_device(a, device, False), _on_device(b, device, b_is_weight)
        if a.dtype != dtype or b.dtype != dtype:
            x, y = (z.astype(_numpy_dtype(dtype), copy=False) for z in (x, y))
        return to_tensor(x @ y).to(a.device)

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        (a, b), of_a, of_b = ctx.saved_tensors, None, None
        if ctx.needs_input_grad[0]:
            if a.ndim == 2 and b.ndim > 2:
                of_a = _Product.apply(_stacked(grad.mT).mT, _stacked(b.mH), *ctx.settings)
            else:
                of_a = _Product.apply(grad, b.mH, *ctx.settings).sum_to_size(a.shape)
        if ctx.needs_input_grad[1]:
            if b.ndim > 2:
                of_b = _Product.apply(a.mH, grad, *ctx.settings).sum_to_size(b.shape)
            elif b.stride(0) < b.stride(1):  # a gradient is best laid out as its weight is
                of_b = _Product.apply(_stacked(grad).mT, _stacked(a).conj(), *ctx.settings).mT
            else:
                of_b = _Product.apply(_stacked(a).mH, _stacked(grad), *ctx.settings)
        return of_a, of_b, None, None, None


def _stacked(x: torch.Tensor) -> torch.Tensor:
    """Return matrices one below another, so that a product sums over them too."""
    return x.flatten(0, -2)


def _autocast(x: torch.Tensor) -> torch.dtype:
    """Return the dtype in which PyTorch would multiply a tensor here."""
    if (
        x.is_floating_point()
        and x.dtype != torch.float64
        and torch.is_autocast_enabled(x.device.type)
    ):
        return torch.get_autocast_dtype(x.device.type)
    return x.dtype


def matmul(a: torch.Tensor, b: torch.Tensor, /, *, on: Any = None) -> torch.Tensor:
    """Return what `torch.matmul` would, computed on the clarray device `on`, or the default one.

    Parameters stay on that device between calls, and so does `b` if it is a leaf of the graph.
    """
    if torch.compiler.is_compiling():
        return torch.compiler.disable(matmul)(a, b, on=on)
    if not (isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor)):
        raise TypeError(f"matmul takes tensors, not {type(a).__name__} and {type(b).__name__}")
    if (dtype := _autocast(a)) != _autocast(b):
        raise TypeError(f"matmul needs tensors of one dtype, not {a.dtype} and {b.dtype}")
    if a.device != b.device:
        raise ValueError(f"matmul needs tensors on one device, not {a.device} and {b.device}")
    product_shape(tuple(a.shape), tuple(b.shape))  # for its errors
    left, right = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    result = _Product.apply(left, right, dtype, find_device(on), True)
    result = result.squeeze(-2) if a.ndim == 1 else result
    return result.squeeze(-1) if b.ndim == 1 else result


class Linear(torch.nn.Linear):
    """`torch.nn.Linear`, with its product on the clarray device `on`, or the default one."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        on: Any = None,
    ) -> None:
        super().__init__(in_features, out_features, bias, device, dtype)
        self.on = on

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        """Return `input @ weight.T + bias`."""
        result = matmul(input, self.weight.mT, on=self.on)
        return result if self.bias is None else result + self.bias.to(result.dtype)
