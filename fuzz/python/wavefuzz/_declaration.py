"""From a decorator's arguments to the clauses that WAVEFUZZ_TARGET would have given."""

from collections.abc import Iterable, Mapping
from typing import Any

from wavefuzz._errors import BadInput
from wavefuzz._native import Declared, Use, Verb
from wavefuzz._op import Op
from wavefuzz._target import Clauses
from wavefuzz._tensors import Indices, Input, Offsets, Output, Scratch, TensorSpec, Updated

_CHOICES = {
    "dtypes": "dtype",
    "out_dtypes": "out_dtype",
    "index_dtypes": "index_dtype",
    "table_dtypes": "table_dtype",
    "a_layouts": "a_layout",
    "b_layouts": "b_layout",
    "families": "family",
    "quantized": "quant",
    "groups": "group",
    "scales": "scale",
    "straddle_rules": "straddle",
}
# With the number of values that each takes, or None for a list.
_BY_NAME = {
    "ranges": (Verb.RANGE, 2),
    "multiples": (Verb.MULTIPLE, 1),
    "knob_ranges": (Verb.KNOB_RANGE, 2),
    "scalars": (Verb.SCALAR, None),
}
_NUMBERS = {"amax_floor": 1, "quant_max": 1, "tolerance": 2}
_WORDS = {"contracts": None, "tile": 2, "independent_rows": 1, "work": 1}
_USES = {Input: Use.INPUT, Output: Use.OUTPUT, Updated: Use.UPDATED, Scratch: Use.SCRATCH}


def _items(what: str, given: Any, count: int | None, kind: type | tuple[type, ...]) -> list[Any]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if count not in (None, len(items)) or not all(isinstance(item, kind) for item in items):
        noun = "string" if kind is str else "number"
        wanted = {None: f"a list of {noun}s", 1: f"a {noun}", 2: f"two {noun}s"}[count]
        raise BadInput(f"{what} takes {wanted}, not {given!r}")
    return items


def _choose(declared: Declared, name: str, given: Any) -> None:
    items = _items(name, given, None, (int, float, str))
    words = [item for item in items if isinstance(item, str)]
    declared.say(Verb.CHOOSE, name, [item for item in items if not isinstance(item, str)], words)


def _say_tensor(declared: Declared, name: str, spec: TensorSpec) -> None:
    if isinstance(spec, Indices):
        use, bound = Use.DISTINCT_INDICES if spec.distinct else Use.INDICES, spec.below
    elif isinstance(spec, Offsets):
        use, bound = Use.OFFSETS, spec.total
    else:
        use, bound = _USES[type(spec)], "1"
    declared.say(Verb.TENSOR, name, [use.value, spec.low, spec.high], [spec.dtype, str(bound)])
    declared.say(Verb.SHAPE, name, [], spec.shape.split())


def check_forms(clauses: Clauses) -> None:
    given: Mapping[str, Any] = clauses
    for clause in (*_BY_NAME, "values", "knobs", "sizes", "tensors"):
        if not isinstance(given.get(clause, {}), Mapping):
            raise BadInput(f"{clause} takes a dict by name, not {given[clause]!r}")
    for name in (*given.get("sizes", {}), *given.get("scalars", {}), *given.get("tensors", {})):
        if name in (*dir(Op), *Op.__annotations__) or name.startswith("_"):
            raise BadInput(f"op.{name} has a meaning of its own; choose another name")
    for name, spec in clauses.get("tensors", {}).items():
        if type(spec) not in (*_USES, Indices, Offsets) or not isinstance(spec.shape, str):
            raise BadInput(f'the tensor {name} must be declared like wavefuzz.Input("m n"), not as {spec!r}')


def say_clauses(declared: Declared, clauses: Clauses) -> None:
    """All but the knobs, a custom op's sizes, and the functions."""
    given: Mapping[str, Any] = clauses
    for clause, value in given.items():
        if clause in _CHOICES:
            _choose(declared, _CHOICES[clause], value)
        elif clause == "values":
            for name, values in value.items():
                _choose(declared, name, values)
        elif clause in _BY_NAME:
            verb, count = _BY_NAME[clause]
            for name, numbers in value.items():
                declared.say(verb, name, _items(f"{clause}[{name!r}]", numbers, count, (int, float)), [])
        elif clause in _NUMBERS:
            declared.say(Verb.SET, clause, _items(clause, value, _NUMBERS[clause], (int, float)), [])
        elif clause in _WORDS:
            declared.say(Verb.SET, clause, [], _items(clause, value, _WORDS[clause], str))
        elif Clauses.__annotations__[clause] is bool and value:
            declared.say(Verb.ALLOW, clause, [], [])
    for name, spec in clauses.get("tensors", {}).items():
        _say_tensor(declared, name, spec)


def say_size(declared: Declared, name: str, ends: object) -> None:
    declared.say(Verb.SIZE, name, _items(f"sizes[{name!r}]", ends, 2, int), [])
