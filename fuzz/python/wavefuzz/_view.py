"""`Op`, over a case that the worker holds."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, Protocol, overload

import torch

from wavefuzz._errors import BadInput, Finding, Refused
from wavefuzz._op import Heap, Op
from wavefuzz._signatures import VECTOR, Signature, signature_of
from wavefuzz._target import Target

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "int8": torch.int8,
    "int32": torch.int32,
    "int64": torch.int64,
    "fp8_e4m3": torch.float8_e4m3fn,
    "fp8_e4m3_fnuz": torch.float8_e4m3fnuz,
    "fp8_e5m2": torch.float8_e5m2,
    "fp8_e5m2_fnuz": torch.float8_e5m2fnuz,
    # Triton has no pointer to these two, so kernels take them as bytes.
    "fp4": torch.uint8,
    "e8m0": torch.uint8,
    "byte": torch.uint8,
}


class Place(NamedTuple):
    """Where a tensor lies. The shape and the strides count the elements of `format`, also where two share a byte."""

    address: int
    format: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def in_bytes_if_packed(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        if self.format != "fp4":
            return self.shape, self.strides
        return (*self.shape[:-1], self.shape[-1] // 2), (*(stride // 2 for stride in self.strides[:-1]), 1)


def dense_strides(shape: Sequence[int], last: int = 1) -> tuple[int, ...]:
    return tuple(last * math.prod(shape[i + 1 :]) for i in range(len(shape)))


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """The elements from a tensor's first to its last."""
    return 1 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))


class Call(Protocol):
    """One rank's case, as the C++ link::Call gives it."""

    rank: int
    world: int
    compute_units: int

    def scalar(self, name: str, /) -> float: ...
    def knob(self, name: str, /) -> int: ...
    def tensor(self, name: str, rank: int, /) -> tuple[int, str, int, int, int, int, int] | None: ...
    def share(self, length: int, rank: int, /) -> tuple[int, int]: ...


def _by_number(given: Sequence[Any]) -> dict[int, Any]:
    """A case holds whole numbers, so any other value goes by its place in the list."""
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if all(isinstance(value, int) for value in values):
        return {int(value): value for value in values}
    return dict(enumerate(values))


class Members:
    """What one target's op has."""

    def __init__(self, target: Target) -> None:
        self.signature: Signature = signature_of(target)
        self.batched = target.clauses.get("batched", False)
        self.listed_knobs = {name: _by_number(values) for name, values in target.clauses.get("knobs", {}).items()}
        self.knobs = [*self.listed_knobs, *target.clauses.get("knob_ranges", {})]


class PerRank(Sequence[torch.Tensor]):
    """One tensor on each rank."""

    def __init__(self, tensor_of: Callable[[int], torch.Tensor], world: int) -> None:
        self._tensor_of = tensor_of
        self._ranks = range(world)

    def __len__(self) -> int:
        return len(self._ranks)

    @overload
    def __getitem__(self, index: int) -> torch.Tensor: ...
    @overload
    def __getitem__(self, index: slice) -> list[torch.Tensor]: ...
    def __getitem__(self, index: int | slice) -> torch.Tensor | list[torch.Tensor]:
        if isinstance(index, slice):
            return [self._tensor_of(rank) for rank in self._ranks[index]]
        return self._tensor_of(self._ranks[index])


def match_results(result: object, names: Sequence[str]) -> dict[str, Any]:
    """Which output each part of a function's return value is for. None stands for one that it has written itself."""
    if isinstance(result, Mapping):
        matched = dict(result)
    elif isinstance(result, tuple | list):
        matched = dict(zip(names, result, strict=False))
        if len(result) > len(names):
            raise BadInput(f"it returns {len(result)} values, but the outputs are {', '.join(names)}")
    else:
        # `kernel[grid](...)` returns the compiled kernel.
        matched = {} if hasattr(result, "asm") or not names else {names[0]: result}
    for name, value in matched.items():
        if name not in names:
            raise BadInput(f"it returns a value for {name}, but the outputs are {', '.join(names)}")
        if value is not None and not isinstance(value, torch.Tensor):
            raise BadInput(f"it returns a {type(value).__name__} for {name}, which takes a tensor")
    return {name: value for name, value in matched.items() if value is not None}


def fits(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    """Whether they differ only in lengths of 1."""
    return shape == wanted or [n for n in shape if n != 1] == [n for n in wanted if n != 1]


class View(Op):
    """For the functions that launch nothing: tensors have shapes, strides and types, but no memory."""

    def __init__(self, call: Call, members: Members) -> None:
        self.rank = call.rank
        self.world = call.world
        self.compute_units = call.compute_units
        self._call = call
        self._members = members
        self._tensors: dict[tuple[str, int], torch.Tensor] = {}

    def __getattr__(self, name: str) -> Any:
        value = self._member("in" if name == "in_" else name)
        setattr(self, name, value)
        return value

    def _member(self, name: str) -> Any:
        signature = self._members.signature
        if name == "workspaces" or name in signature.per_rank.split():
            own = "workspace" if name == "workspaces" else name
            return PerRank(lambda rank: self._tensor(own, rank), self.world)
        if name in signature.shapes or name == "workspace":
            return self._tensor(name, self.rank)
        for names, kind in ((signature.sizes, int), (signature.reals, float), (signature.flags, bool)):
            if name in names.split():
                return kind(self._call.scalar(name))
        known = " ".join([signature.sizes, signature.reals, signature.flags, *signature.shapes]).split()
        raise NoMember(f"{signature.op} has no {name}; it has {', '.join(known)}")

    def _tensor(self, name: str, rank: int) -> Any:
        if (name, rank) not in self._tensors:
            place = self._place(name, rank)
            if place is None:
                fallback = self._members.signature.fallbacks.get(name)
                return self._tensor(fallback, rank) if fallback else None
            self._tensors[name, rank] = self._make(place)
        return self._tensors[name, rank]

    def _place(self, name: str, rank: int) -> Place | None:
        found = self._call.tensor(name, rank)
        if found is None:
            return None
        address, format_name, rows, columns, row_stride, column_stride, batch_stride = found
        lengths = self._members.signature.shapes.get(name, VECTOR)
        if lengths == VECTOR:
            return Place(address, format_name, (rows * columns,), (1 if rows == 1 else row_stride,))
        if not lengths.startswith("*"):
            shape = tuple(map(self._length, lengths.split()))
            split = next(i for i in reversed(range(len(shape))) if math.prod(shape[i:]) == columns)
            strides = dense_strides(shape[:split], row_stride) + dense_strides(shape[split:])
            return Place(address, format_name, shape, strides)
        if self._members.batched:
            return Place(address, format_name, (self.batch, rows, columns), (batch_stride, row_stride, column_stride))
        return Place(address, format_name, (rows, columns), (row_stride, column_stride))

    def _length(self, product: str) -> int:
        return math.prod(int(part if part.isdigit() else self._call.scalar(part)) for part in product.split("*"))

    def _make(self, place: Place) -> torch.Tensor:
        return torch.empty_strided(*place.in_bytes_if_packed(), dtype=DTYPES[place.format], device="meta")

    def _results(self, result: object) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Each tensor that a function has returned, with the output that it is to be copied to."""
        outputs = {name: self._tensor(name, self.rank) for name in self._members.signature.results.split()}
        for name, value in match_results(result, [name for name in outputs if outputs[name] is not None]).items():
            output = outputs[name]
            same_bytes = output.dtype == torch.uint8 and value.element_size() == 1
            if not fits(value.shape, output.shape) or not (same_bytes or value.dtype == output.dtype):
                message = (
                    f"the target returns {tuple(value.shape)} of {value.dtype} for {name}, "
                    f"which is {tuple(output.shape)} of {output.dtype}"
                )
                raise Finding("mismatch", f"shape of {name}", message)
            if value.requires_grad or same_bytes or value.shape != output.shape:
                value = value.detach().view(output.dtype).reshape(output.shape)
            if not value.is_set_to(output):
                yield value, output

    def knob(self, name: str) -> Any:
        knobs = self._members.knobs
        if name not in knobs:
            raise BadInput(f"the target asks for the knob '{name}', but declares {', '.join(knobs) or 'none'}")
        number = self._call.knob(name)
        return self._members.listed_knobs.get(name, {}).get(number, number)

    def refuse(self, reason: str) -> NoReturn:
        raise Refused(reason)

    def share(self, rank: int) -> slice:
        first, count = self._call.share(self.n, rank)
        return slice(first, first + count)

    def barrier(self) -> None:
        raise BadInput("only a target's own function, and its set_up, can wait at a barrier")

    @property
    def heap(self) -> Heap:
        raise BadInput("only a target's own function, and its set_up, can use the heap")


class NoMember(AttributeError):
    """The target's own mistake, unless it catches this."""
