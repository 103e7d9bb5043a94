"""The members of each op, as fuzz/include/wavefuzz/ops.h gives them to C++."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wavefuzz._errors import BadInput
from wavefuzz._target import Target
from wavefuzz._tensors import Output, Updated

VECTOR = "*"
MATRIX = "* *"
"""A star is a length that follows from the tensor itself."""


@dataclass(frozen=True)
class Signature:
    op: str
    sizes: str
    shapes: Mapping[str, str]
    results: str
    """The tensors that a function's return value fills, in order, as far as the case has them."""
    reals: str = ""
    flags: str = ""
    per_rank: str = ""
    fallbacks: Mapping[str, str] = field(default_factory=dict)
    """The tensor that stands in for one that the case does not have."""


def _collective(op: str) -> Signature:
    return Signature(op, "n", {"in": VECTOR, "out": VECTOR, "flags": VECTOR}, "out", per_rank="in out flags")


_BUILT_IN = (
    Signature(
        "RmsNorm",
        "m n group",
        dict.fromkeys(["x", "out", "residual_in", "residual_out", "scale"], MATRIX) | {"weight": VECTOR},
        "out residual_out scale",
        reals="eps",
    ),
    Signature("Softmax", "m n", {"x": MATRIX, "out": MATRIX}, "out"),
    Signature(
        "LayerNorm",
        "m n",
        dict.fromkeys(["weight", "bias", "mean", "rstd"], VECTOR) | {"x": MATRIX, "out": MATRIX},
        "out mean rstd",
        reals="eps",
    ),
    Signature("SiluAndMul", "m n", {"x": MATRIX, "out": MATRIX}, "out"),
    Signature(
        "Rope",
        "m heads n rotary",
        {"x": "m heads n", "out": "m heads n", "cos": MATRIX, "sin": MATRIX, "positions": VECTOR},
        "out",
        flags="interleaved",
        fallbacks={"out": "x"},
    ),
    Signature("Quantize", "m n group", dict.fromkeys(["x", "out", "scale"], MATRIX), "out scale"),
    Signature("TopK", "m n k", dict.fromkeys(["x", "values", "indices"], MATRIX), "values indices"),
    Signature(
        "Attention",
        "batch heads kv_heads m n d",
        dict.fromkeys(["q", "out"], "batch m heads d") | dict.fromkeys(["k", "v"], "batch n kv_heads d"),
        "out",
        reals="scale",
        flags="causal",
    ),
    Signature("Gemm", "m n k batch", dict.fromkeys("abc", MATRIX) | {"bias": VECTOR}, "c", reals="alpha beta"),
    *map(_collective, ["AllReduce", "ReduceScatter", "AllGather", "AllToAll"]),
    Signature("GemmAllScatter", "m n k", dict.fromkeys("abc", MATRIX) | {"flags": VECTOR}, "c", per_rank="c flags"),
)


def signature_of(target: Target) -> Signature:
    """Ignore letter case and underscores in the op's name."""
    clauses = target.clauses
    tensors = clauses.get("tensors", {})
    custom = Signature(
        "Custom",
        " ".join(clauses.get("sizes", {})),
        {name: spec.shape for name, spec in tensors.items()},
        " ".join(name for name, spec in tensors.items() if isinstance(spec, Output | Updated)),
        reals=" ".join(clauses.get("scalars", {})),
    )
    known = {signature.op.lower(): signature for signature in (*_BUILT_IN, custom)}
    signature = known.get(target.op.lower().replace("_", ""))
    if signature is None:
        raise BadInput(f"there is no op '{target.op}'; the choices are {', '.join(known)}")
    return signature
