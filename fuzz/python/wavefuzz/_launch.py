"""One rank's call of a target's function."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable

import torch

from wavefuzz import _native
from wavefuzz._memory import ExecutorMemory, GpuMemory, Memory
from wavefuzz._op import Heap, Op
from wavefuzz._ranks import Gathering, SymmetricHeap
from wavefuzz._view import Members, Place, View

_by_thread: dict[int, Launch] = {}


def current() -> Launch | None:
    """The call that this thread is in."""
    launch = _by_thread.get(threading.get_ident())
    if launch is None and _by_thread:
        # On a GPU there is one rank, and its backward passes run on a thread of autograd's.
        return next((other for other in list(_by_thread.values()) if isinstance(other._memory, GpuMemory)), None)
    return launch


def current_memory() -> Memory | None:
    launch = current()
    return launch._memory if launch is not None else None


class Launch(View):
    """Its own attributes start with an underscore, to leave every other name to the op."""

    _call: _native.Call

    def __init__(self, call: _native.Call, members: Members, memory: Memory) -> None:
        super().__init__(call, members)
        self._memory = memory
        self._gathering = Gathering.join(self.world, memory)
        self._kernels = 0
        """How many it has launched."""
        self._remarks: list[str] = []

    def _run(self, function: Callable[[Op], object], *, delivers: bool) -> None:
        _by_thread[threading.get_ident()] = self
        failed = True
        try:
            with self._memory.entered():
                result = function(self)
                if delivers and result is not None:
                    for value, output in self._results(result):
                        self._memory.deliver(value, output)
                self._publish_to_peers()
                self._memory.finish()
            failed = False
        finally:
            del _by_thread[threading.get_ident()]
            if self.world > 1:
                self._gathering.leave(self.rank, failed=failed)

    def _publish_to_peers(self) -> None:
        if self.world > 1 and isinstance(self._memory, ExecutorMemory):
            self._memory.publish()

    def _make(self, place: Place) -> torch.Tensor:
        return self._memory.view(place)

    def barrier(self) -> None:
        self._publish_to_peers()
        if self.world > 1:
            self._gathering.barrier()

    @functools.cached_property
    def heap(self) -> Heap:
        return SymmetricHeap(self._gathering, self._memory, self.rank, self.world)
