"""What the ranks of one call share: a barrier, and a symmetric heap."""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Sequence

import torch

from wavefuzz import _native
from wavefuzz._errors import BadInput, Finding, PeerEnded
from wavefuzz._memory import Arena, ExecutorMemory, Memory
from wavefuzz._op import Heap


@functools.cache
def _arena() -> Arena:
    return Arena()


class Gathering:
    """Several ranks run only on the executor."""

    _latest: Gathering | None = None
    _joining = threading.Lock()

    def __init__(self, world: int) -> None:
        self._world = world
        self._joined = 0
        self._changed = threading.Condition()
        self._waiting = 0
        self._round = 0
        self._ended: int | None = None
        self._failed = False
        self._tensors: list[list[torch.Tensor]] = []

    @classmethod
    def join(cls, world: int, memory: Memory) -> Gathering:
        with cls._joining:
            if cls._latest is None or cls._latest._joined == cls._latest._world:
                cls._latest = Gathering(world)
                if isinstance(memory, ExecutorMemory):
                    memory.release_last_call()
            cls._latest._joined += 1
            return cls._latest

    def leave(self, rank: int, *, failed: bool) -> None:
        with self._changed:
            self._ended = rank
            self._failed |= failed
            self._changed.notify_all()

    def barrier(self) -> None:
        with self._changed:
            own_round = self._round
            self._waiting += 1
            if self._waiting == self._world:
                self._waiting = 0
                self._round += 1
                _native.expect_threads(self._world)
                self._changed.notify_all()
                return
            # The executor runs the others' kernels once no thread is left that could queue more.
            _native.leave_thread()
            self._changed.wait_for(lambda: self._round != own_round or self._ended is not None)
            if self._round != own_round:
                return
            if self._failed:
                raise PeerEnded
            raise Finding("deadlock", "barrier", f"rank {self._ended} has returned while others wait at op.barrier()")

    def tensor(
        self, memory: ExecutorMemory, index: int, shape: Sequence[int], dtype: torch.dtype, *, empty: bool
    ) -> list[torch.Tensor]:
        """The first rank to ask makes it for all, since its kernels may reach the others' at once."""
        with self._changed:
            if not self._tensors:
                _arena().clear()
            if index == len(self._tensors):
                name = f"heap tensor {index}"
                self._tensors.append(_arena().allocate(memory, self._world, name, shape, dtype, empty=empty))
            tensors = self._tensors[index]
        if (tensors[0].shape, tensors[0].dtype) != (tuple(shape), dtype):
            raise BadInput(
                f"the ranks must ask the heap for the same tensors, but for number {index} one asks for "
                f"{tuple(shape)} of {dtype} and another for {tuple(tensors[0].shape)} of {tensors[0].dtype}"
            )
        return tensors


class SymmetricHeap(Heap):
    def __init__(self, gathering: Gathering, memory: Memory, rank: int, world: int) -> None:
        self._gathering = gathering
        self._memory = memory
        self._rank = rank
        self._world = world
        self._count = 0

    @functools.cached_property
    def bases(self) -> torch.Tensor:
        bases = [_arena().base(rank) for rank in range(self._world)] if self._world > 1 else [0]
        return torch.tensor(bases, dtype=torch.uint64, device=self._memory.device_type)

    def empty(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return self._allocate(shape, dtype, empty=True)

    def zeros(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return self._allocate(shape, dtype, empty=False)

    def _allocate(self, shape: Sequence[int], dtype: torch.dtype, *, empty: bool) -> torch.Tensor:
        memory = self._memory
        if self._world == 1 or math.prod(shape) == 0 or not isinstance(memory, ExecutorMemory):
            return (torch.empty if empty else torch.zeros)(shape, dtype=dtype, device=memory.device_type)
        self._count += 1
        return memory.watch(self._gathering.tensor(memory, self._count - 1, shape, dtype, empty=empty)[self._rank])
