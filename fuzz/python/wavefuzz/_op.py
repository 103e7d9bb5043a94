"""What a target's function receives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    import torch


class Heap(ABC):
    """A symmetric heap: a tensor lies as far from its rank's base as its peers do from theirs."""

    @property
    @abstractmethod
    def bases(self) -> torch.Tensor:
        """Each rank's base address, as uint64."""

    @abstractmethod
    def empty(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        """All ranks must ask for the same tensors, in the same order. A tensor is ready on every rank at once."""

    @abstractmethod
    def zeros(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        """As `empty`, but without the poison."""


class Op(ABC):
    """One rank's view of a case. The op's sizes, scalars and tensors are its attributes; an absent tensor is None."""

    rank: int
    world: int
    compute_units: int

    @abstractmethod
    def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @abstractmethod
    def knob(self, name: str) -> Any:
        """One of the values that the target lists."""

    @abstractmethod
    def refuse(self, reason: str) -> NoReturn:
        """Decline the case, which then counts as neither passed nor failed."""

    @abstractmethod
    def share(self, rank: int) -> slice:
        """The part of `n` that belongs to `rank`."""

    @abstractmethod
    def barrier(self) -> None:
        """Wait until every rank is here, and its kernels have ended."""

    @property
    @abstractmethod
    def heap(self) -> Heap: ...
