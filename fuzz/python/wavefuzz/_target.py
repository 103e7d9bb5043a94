"""The decorator. It only records what it is told, so a file of targets imports anywhere, and quickly."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar, Unpack

from wavefuzz._op import Op
from wavefuzz._tensors import TensorSpec


class Clauses(TypedDict, total=False):
    """Each means what the C++ clause of that name does."""

    ranges: Mapping[str, tuple[int, int]]
    multiples: Mapping[str, int]
    values: Mapping[str, Sequence[float | str]]
    knobs: Mapping[str, Sequence[Any]]
    knob_ranges: Mapping[str, tuple[int, int]]
    where: Callable[[Op], bool]

    dtypes: Sequence[str]
    out_dtypes: Sequence[str]
    index_dtypes: Sequence[str]
    table_dtypes: Sequence[str]
    a_layouts: Sequence[str]
    b_layouts: Sequence[str]
    families: Sequence[str]
    quantized: Sequence[str]
    groups: Sequence[int]
    scales: Sequence[str]
    straddle_rules: Sequence[str]

    strided: bool
    misaligned: bool
    residual: bool
    alpha_beta: bool
    bias: bool
    batched: bool
    uneven: bool
    statistics: bool
    interleaved: bool
    partial: bool
    in_place: bool
    sorted: bool
    causal: bool
    grouped: bool
    cross: bool
    deterministic: bool

    contracts: Sequence[str]
    amax_floor: float
    quant_max: float
    tolerance: tuple[float, float]
    tile: tuple[str, str]

    workspace: Callable[[Op], int]
    persistent_workspace: Callable[[Op], int]
    set_up: Callable[[Op], object]

    sizes: Mapping[str, tuple[int, int] | Callable[[Op], int]]
    scalars: Mapping[str, Sequence[float]]
    tensors: Mapping[str, TensorSpec]
    independent_rows: str
    work: str
    reference: Callable[..., Any]


@dataclass(frozen=True)
class Target:
    name: str
    op: str
    launch: Callable[[Op], object]
    clauses: Clauses


Launch = TypeVar("Launch", bound=Callable[[Op], object])

TARGETS = "__wavefuzz_targets__"
"""The global in which a module has its targets, by name."""


def target(op: str, *, name: str | None = None, **clauses: Unpack[Clauses]) -> Callable[[Launch], Launch]:
    """Declare a function as a target of the op `op`, such as "rmsnorm" or "custom". The function is left as it is."""
    if not isinstance(op, str):
        raise TypeError('wavefuzz.target takes the name of an op, as in @wavefuzz.target("rmsnorm")')
    if unknown := sorted(clauses.keys() - Clauses.__annotations__.keys()):
        raise TypeError(f"wavefuzz.target takes no {unknown[0]}; it takes {', '.join(Clauses.__annotations__)}")

    def declare(launch: Launch) -> Launch:
        # A target belongs to the module that is being run, whichever function declares it for that module.
        frame = inspect.currentframe()
        while frame is not None and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        targets: dict[str, Target] = frame.f_globals.setdefault(TARGETS, {}) if frame is not None else {}
        own_name = name or launch.__name__
        if own_name in targets:
            raise ValueError(f"two targets are named {own_name}; give one a name= of its own")
        if not own_name.isidentifier():
            raise ValueError(f"{own_name!r} cannot name a target; give it a name= of letters, digits and underscores")
        targets[own_name] = Target(own_name, op, launch, clauses)
        return launch

    return declare
