"""Where tensors live while a target runs: the op's own, and those that its wrapper makes."""

from __future__ import annotations

import contextlib
import math
import mmap
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from wavefuzz import _native
from wavefuzz._errors import CannotCheck, Finding
from wavefuzz._view import DTYPES, Place, dense_strides, span

# As they are before _torch_hooks wraps them.
address_of = torch.Tensor.data_ptr
_empty = torch.empty
_full = torch.full
_as_tensor = torch.as_tensor


class Memory(ABC):
    """For one rank's call."""

    device_type: str

    def __init__(self, poison: int, stream: int) -> None:
        self.poison = poison
        self.stream = stream

    @abstractmethod
    def entered(self) -> contextlib.AbstractContextManager[object]:
        """Makes torch's work follow the harness's own."""

    @abstractmethod
    def view(self, place: Place) -> torch.Tensor: ...

    @abstractmethod
    def rehome(self, tensor: torch.Tensor, name: str, *, empty: bool) -> None:
        """Move a tensor that was just made to where its bounds are checked, and poison it if it is `empty`."""

    def deliver(self, result: torch.Tensor, output: torch.Tensor) -> None:
        output.copy_(result)

    @abstractmethod
    def finish(self) -> None:
        """Called once the target's function has returned."""


def _rows_of(tensor: torch.Tensor) -> tuple[int, int, int]:
    """How many rows it has, their length and their stride; one row of its whole span if it is not made of rows."""
    shape, strides = tensor.shape, tensor.stride()
    if len(shape) > 1 and tensor.is_contiguous():
        return tensor.numel() // shape[-1], shape[-1], shape[-1]
    in_rows = len(shape) > 1 and strides[-1] == 1 and strides[-2] > shape[-1]
    if in_rows and strides[:-1] == dense_strides(shape[:-1], strides[-2]):
        return tensor.numel() // shape[-1], shape[-1], strides[-2]
    return 1, span(shape, strides), span(shape, strides)


def _version(tensor: torch.Tensor) -> int:
    return 0 if tensor.is_inference() else tensor._version


@dataclass(slots=True)
class _Watched:
    tensor: torch.Tensor
    version: int


class ExecutorMemory(Memory):
    """The executor's memory is the host's too, so these are CPU tensors."""

    device_type = "cpu"

    _adopted: dict[int, object] = {}  # noqa: RUF012 - Ranks share it. It keeps the memory alive.
    _adopting = threading.Lock()

    def __init__(self, poison: int, stream: int) -> None:
        super().__init__(poison, stream)
        self._watched: list[_Watched] = []
        _native.synchronize(stream)

    @classmethod
    def release_last_call(cls) -> None:
        """No rank may have launched anything yet."""
        for address in cls._adopted:
            _native.dismiss(address)
        cls._adopted.clear()
        _native.collect_garbage()

    def entered(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def view(self, place: Place) -> torch.Tensor:
        shape, strides = place.in_bytes_if_packed()
        dtype = DTYPES[place.format]
        flat = torch.frombuffer(_native.bytes_at(place.address, span(shape, strides) * dtype.itemsize), dtype=dtype)
        return self.watch(flat.as_strided(shape, strides))

    def watch(self, tensor: torch.Tensor) -> torch.Tensor:
        """For a tensor that may have elements without a value."""
        self._watched.append(_Watched(tensor, _version(tensor)))
        return tensor

    def rehome(self, tensor: torch.Tensor, name: str, *, empty: bool) -> None:
        rows, length, stride = _rows_of(tensor)
        size = tensor.element_size()
        flat = torch.frombuffer(_native.allocate(((rows - 1) * stride + length) * size), dtype=tensor.dtype)
        _native.describe(name, address_of(flat), rows, length * size, stride * size, size, self.poison if empty else -1)
        home = flat.as_strided(tensor.shape, tensor.stride())
        tensor.data = home if empty else home.copy_(tensor.detach())
        if empty:
            self.watch(tensor)

    def expose(self, tensor: torch.Tensor, address: int) -> None:
        """Let kernels reach a tensor of torch's own, whose address has been asked for."""
        if address != 0 and not _native.is_device_memory(address) and tensor.device.type == "cpu":
            storage = tensor.untyped_storage()
            self.adopt(storage.data_ptr(), storage.nbytes(), f"a tensor of shape {tuple(tensor.shape)}", storage)

    def adopt(self, address: int, size: int, name: str, owner: object) -> None:
        with self._adopting:
            if _native.adopt(address, size, name):
                self._adopted[address] = owner

    def publish(self) -> None:
        """Tell the executor what torch has written. Writes through `.data` or numpy leave the version as it was."""
        for watched in self._watched:
            version = _version(watched.tensor)
            _native.note_host_writes(address_of(watched.tensor), version != watched.version)
            watched.version = version

    def deliver(self, result: torch.Tensor, output: torch.Tensor) -> None:
        for watched in self._watched:
            # What torch has computed in place since the last launch is no longer a kernel's doing.
            if _version(watched.tensor) != watched.version:
                _native.note_host_writes(address_of(watched.tensor), True)
        output.data.copy_(result)
        if result.is_contiguous():
            _native.credit_copy(address_of(output), address_of(result))

    def finish(self) -> None:
        self._watched.clear()


class _CudaArray:
    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}


class GpuMemory(Memory):
    """A wrapper's tensors get a band of poison on each side."""

    device_type = "cuda"

    _GUARD_BYTES = 512

    def __init__(self, poison: int, stream: int) -> None:
        super().__init__(poison, stream)
        self._guarded: list[tuple[str, torch.Tensor]] = []

    def entered(self) -> contextlib.AbstractContextManager[object]:
        return torch.cuda.stream(torch.cuda.ExternalStream(self.stream))  # type: ignore[no-untyped-call]

    def view(self, place: Place) -> torch.Tensor:
        shape, strides = place.in_bytes_if_packed()
        dtype = DTYPES[place.format]
        flat = _as_tensor(_CudaArray(place.address, span(shape, strides) * dtype.itemsize), device="cuda")
        return flat.view(dtype).as_strided(shape, strides)

    def rehome(self, tensor: torch.Tensor, name: str, *, empty: bool) -> None:
        size = span(tensor.shape, tensor.stride()) * tensor.element_size()
        whole = _full((size + 2 * self._GUARD_BYTES,), self.poison, dtype=torch.uint8, device=tensor.device)
        inside = whole.untyped_storage()[self._GUARD_BYTES : self._GUARD_BYTES + size]
        home = _empty(0, dtype=tensor.dtype, device=tensor.device).set_(inside, 0, tensor.shape, tensor.stride())
        tensor.data = home if empty else home.copy_(tensor.detach())
        self._guarded.append((name, whole))

    def finish(self) -> None:
        guarded, self._guarded = self._guarded, []
        if not guarded:
            return
        bands = [band for _, whole in guarded for band in (whole[: self._GUARD_BYTES], whole[-self._GUARD_BYTES :])]
        touched = (torch.stack(bands).cpu() != self.poison).any(1).tolist()
        if any(touched):
            index, after = divmod(touched.index(True), 2)
            name = guarded[index][0]
            where = "past the end" if after else "before the start"
            raise Finding("out-of-bounds", name, f"a store {where} of {name} changed its guard band")


class Arena:
    """Address space for every rank's symmetric heap, on the executor."""

    _RANK_BYTES = 1 << 34
    _GAP_BYTES = 1 << 24
    _MOST_RANKS = 64
    _MAP_NORESERVE = 0x4000

    def __init__(self) -> None:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | self._MAP_NORESERVE
        self._space = mmap.mmap(-1, self._MOST_RANKS * self._RANK_BYTES, flags=flags)
        self._start = address_of(torch.frombuffer(self._space, dtype=torch.uint8, count=1))
        self._used = 0

    def base(self, rank: int) -> int:
        return self._start + rank * self._RANK_BYTES

    def clear(self) -> None:
        self._used = 0

    def allocate(
        self, memory: ExecutorMemory, world: int, name: str, shape: Sequence[int], dtype: torch.dtype, *, empty: bool
    ) -> list[torch.Tensor]:
        size = math.prod(shape) * dtype.itemsize
        offset = (self._used // self._GAP_BYTES + 2) * self._GAP_BYTES
        self._used = offset + size
        if self._used > self._RANK_BYTES:
            raise CannotCheck(f"a rank's heap holds at most {self._RANK_BYTES >> 30} GiB, and 512 tensors")
        tensors = []
        for rank in range(world):
            address = self.base(rank) + offset
            own_name = f"rank {rank}'s {name}"
            tensor = torch.frombuffer(_native.bytes_at(address, size), dtype=dtype).view(tuple(shape))
            if not empty:
                tensor.view(-1).view(torch.uint8).zero_()
            memory.adopt(address, size, own_name, self)
            rows, length, _ = _rows_of(tensor)
            row_bytes = length * dtype.itemsize
            poison = memory.poison if empty else -1
            _native.describe(own_name, address, rows, row_bytes, row_bytes, dtype.itemsize, poison)
            tensors.append(tensor)
        return tensors
