"""The tensors of a custom op. A shape is products of sizes and numbers with spaces between them, such as "m 2*n"."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class TensorSpec:
    shape: str
    _: KW_ONLY
    dtype: str = ""
    """The case's `dtype` if it is empty."""
    low: float = 0
    high: float = 0
    """With `low`, the range of its values, ends included. Both are 0 for any value."""


class Input(TensorSpec):
    """Must not be changed."""


class Output(TensorSpec):
    """Starts as poison, and every element must be written."""


class Updated(TensorSpec):
    """An output that starts with values."""


class Scratch(TensorSpec):
    """Starts as poison, and is not judged."""


@dataclass(frozen=True, kw_only=True)
class Indices(TensorSpec):
    """An input of int32 values from 0 to below a product of sizes. If `low` is negative, one in eight is that."""

    below: str
    distinct: bool = False


@dataclass(frozen=True, kw_only=True)
class Offsets(TensorSpec):
    """An input of int32 rows that rise from 0 to a product of sizes."""

    total: str
