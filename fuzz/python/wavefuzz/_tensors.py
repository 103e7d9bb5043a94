"""The tensors of a custom op. A shape is products of sizes and numbers with spaces between them, such as "m 2*n"."""

import math
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class TensorSpec:
    shape: str
    _: KW_ONLY
    dtype: str = ""
    """The case's `dtype` if it is empty."""
    low: float = math.nan
    high: float = math.nan
    """With `low`, the range of its values, ends included. Without them it holds any value."""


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
    """An input of int32 values from `low` or 0 to below a product of sizes. One in eight is a negative `low`."""

    below: str
    distinct: bool = False


@dataclass(frozen=True, kw_only=True)
class Offsets(TensorSpec):
    """An input of int32 rows that rise from 0 to a product of sizes."""

    total: str
