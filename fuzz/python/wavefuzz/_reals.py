"""Tensors whose elements are the C++ `Real`: every value that a correct kernel may hold at one point of a formula."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch

from wavefuzz import _native
from wavefuzz._errors import BadInput
from wavefuzz._memory import address_of
from wavefuzz._view import DTYPES

_NARROW_FORMATS = {dtype: name for name, dtype in DTYPES.items() if dtype.is_floating_point and dtype.itemsize < 4}


class _Thread(threading.local):
    in_operator = False
    """Whether torch's own code is at work, whose conversions are no part of the reference."""


thread = _Thread()


class RealTensor(torch.Tensor):
    """Its `dtype` is only a label. It holds the address of each element, so torch can move them as it does integers."""

    addresses: torch.Tensor
    owners: set[_native.Reals]
    """What keeps the elements alive. A view shares it with its base."""

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def __new__(cls, addresses: torch.Tensor, owners: set[_native.Reals], dtype: torch.dtype) -> RealTensor:
        tensor: RealTensor = torch.Tensor._make_wrapper_subclass(
            cls, addresses.shape, strides=addresses.stride(), storage_offset=addresses.storage_offset(), dtype=dtype
        )
        tensor.addresses = addresses
        tensor.owners = owners
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator: object, *_: object, **__: object) -> Any:  # type: ignore[override]
        raise BadInput(f"{operator} was called on one of its tensors from another thread, or after it had returned")

    def __repr__(self, *, tensor_contents: object = None) -> str:  # type: ignore[override]
        return f"RealTensor(shape={tuple(self.shape)}, dtype={self.dtype})"


class _MayRound(torch.autograd.Function):
    @staticmethod
    def forward(_context: Any, tensor: RealTensor) -> RealTensor:
        with torch._C._DisableTorchDispatch():
            flat = tensor.addresses.contiguous()
            rounded = _native.may_round(address_of(flat), flat.numel(), _NARROW_FORMATS[tensor.dtype])
            return own(rounded, tensor.shape, tensor.dtype)

    @staticmethod
    def backward(_context: Any, *gradients: Any) -> Any:
        return gradients[0]


def _marking_rounding(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Torch skips a conversion to the type that a tensor is labelled with, so no operator would tell of it."""

    def converted(tensor: RealTensor, *args: Any, **kwargs: Any) -> Any:
        result = convert(tensor, *args, **kwargs)
        names_a_type = not (args or kwargs) or any(
            isinstance(argument, torch.dtype | torch.Tensor) for argument in (*args, *kwargs.values())
        )
        if (
            names_a_type
            and isinstance(result, RealTensor)
            and result.dtype in _NARROW_FORMATS
            and not thread.in_operator
        ):
            return _MayRound.apply(result)
        return result

    return converted


for _name in ("to", "type", "type_as", "half", "bfloat16"):
    setattr(RealTensor, _name, _marking_rounding(getattr(torch.Tensor, _name)))


def at(address: int, shape: Sequence[int], dtype: torch.dtype, owners: set[_native.Reals]) -> RealTensor:
    size = _native.REAL_BYTES
    return RealTensor(torch.arange(address, address + math.prod(shape) * size, size).view(shape), owners, dtype)


def own(reals: _native.Reals, shape: Sequence[int], dtype: torch.dtype) -> RealTensor:
    return at(reals.address, shape, dtype, {reals})


def lift(value: Any) -> RealTensor:
    """A number or a plain tensor is exact."""
    if isinstance(value, RealTensor):
        return value
    is_tensor = isinstance(value, torch.Tensor)
    doubles = value.detach().double().contiguous() if is_tensor else torch.scalar_tensor(value, dtype=torch.float64)
    dtype = value.dtype if is_tensor and value.is_floating_point() else torch.float32
    return own(_native.reals_of(address_of(doubles), doubles.numel()), doubles.shape, dtype)


def ends(tensor: RealTensor) -> tuple[torch.Tensor, torch.Tensor]:
    flat = tensor.addresses.contiguous()
    lows, highs = (torch.empty(flat.shape, dtype=torch.float64) for _ in range(2))
    _native.ends(address_of(flat), flat.numel(), address_of(lows), address_of(highs))
    return lows, highs


def label(*operands: Any) -> torch.dtype:
    """The type that torch would give their result."""
    floats = [x for x in operands if isinstance(x, torch.Tensor) and x.is_floating_point()]
    dtypes = {x.dtype for x in floats if x.dim() > 0} or {x.dtype for x in floats}
    return dtypes.pop() if len(dtypes) == 1 else torch.float64 if torch.float64 in dtypes else torch.float32


def unary(name: str, a: Any) -> RealTensor:
    operand = lift(a)
    flat = operand.addresses.contiguous()
    return own(_native.unary(name, address_of(flat), flat.numel()), flat.shape, operand.dtype)


def _pair(a: RealTensor, b: RealTensor) -> list[torch.Tensor]:
    return [flat.contiguous() for flat in torch.broadcast_tensors(a.addresses, b.addresses)]  # type: ignore[no-untyped-call]


def binary(name: str, a: Any, b: Any) -> RealTensor:
    operands = lift(a), lift(b)
    left, right = _pair(*operands)
    return own(_native.binary(name, address_of(left), address_of(right), left.numel()), left.shape, label(a, b))


def compare(a: Any, b: Any, *, equality: bool) -> torch.Tensor:
    """Whether they are equal, or else whether `a` is less."""
    operands = lift(a), lift(b)
    left, right = _pair(*operands)
    answers = torch.empty(left.shape, dtype=torch.bool)
    _native.compare(equality, address_of(left), address_of(right), left.numel(), address_of(answers))
    return answers


def reduce(name: str, a: RealTensor, dims: int | Sequence[int] | None, keep: bool) -> RealTensor:
    """No `dims` means all."""
    listed = [dims] if isinstance(dims, int) else dims or range(a.dim())
    reduced = sorted(dim % a.dim() for dim in listed) if a.dim() > 0 else []
    kept = [dim for dim in range(a.dim()) if dim not in reduced]
    flat = a.addresses.permute(*kept, *reduced).contiguous() if a.dim() > 0 else a.addresses
    rows = math.prod(a.shape[dim] for dim in kept)
    length = math.prod(a.shape[dim] for dim in reduced)
    shape = [1 if dim in reduced else a.shape[dim] for dim in range(a.dim()) if keep or dim in kept]
    if length == 0:
        if name != "add":
            raise BadInput("it reduces a tensor without elements")
        return lift(torch.zeros(shape, dtype=a.dtype))
    return own(_native.reduce(name, address_of(flat), rows, length, False), shape, a.dtype)


def scan(name: str, a: RealTensor, dim: int) -> RealTensor:
    flat = a.addresses.movedim(dim, -1).contiguous()
    if flat.numel() <= 1:
        return unary("copy", a)
    length = flat.shape[-1]
    sums = own(_native.reduce(name, address_of(flat), flat.numel() // length, length, True), flat.shape, a.dtype)
    return RealTensor(sums.addresses.movedim(-1, dim).contiguous(), sums.owners, a.dtype)


def multiply(a: Any, b: Any) -> RealTensor:
    """Of matrices, or of equal batches of them."""
    operands = lift(a), lift(b)
    left, right = operands[0].addresses.contiguous(), operands[1].addresses.mT.contiguous()
    *batch, m, k = left.shape
    n = right.shape[-2]
    if right.shape != (*batch, n, k):
        raise BadInput(f"it multiplies matrices of shapes {tuple(a.shape)} and {tuple(b.shape)}")
    product = _native.multiply(address_of(left), address_of(right), math.prod(batch), m, n, k)
    return own(product, (*batch, m, n), label(a, b))


def accumulate(base: RealTensor, pick: Callable[[torch.Tensor], torch.Tensor], terms: RealTensor) -> RealTensor:
    """Add `terms` to the elements that `pick` would read, as often as it reads them."""
    positions = pick(torch.arange(base.numel()).view(base.shape)).contiguous()
    flat, added = base.addresses.contiguous(), terms.addresses.expand(positions.shape).contiguous()
    sums = _native.accumulate(address_of(flat), flat.numel(), address_of(positions), address_of(added), added.numel())
    return own(sums, base.shape, base.dtype)
