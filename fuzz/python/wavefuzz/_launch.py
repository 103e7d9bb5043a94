"""One rank's call of a target's function."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from wavefuzz import _native
from wavefuzz._errors import BadInput, Finding
from wavefuzz._memory import ExecutorMemory, GpuMemory, Memory, address_of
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


class Launch(View):
    """Its own attributes start with an underscore, to leave every other name to the op."""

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
                    self._deliver(result)
                self._publish_to_peers()
                self._memory.finish()
            failed = False
        finally:
            del _by_thread[threading.get_ident()]
            if self.world > 1:
                self._gathering.leave(self.rank, failed=failed)

    def _deliver(self, result: object) -> None:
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
            if address_of(value) != address_of(output):
                self._memory.deliver(value, output)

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
