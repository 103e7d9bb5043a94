"""Torch's operators on tensors of `Real`. Those without a rule here are taken apart by torch's own decompositions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

from wavefuzz import _reals
from wavefuzz._errors import BadInput
from wavefuzz._reals import RealTensor, binary, compare, lift, unary

aten = torch.ops.aten

# These only move elements, or put zeros between them.
_MOVERS = frozenset(
    """
    _reshape_alias _unsafe_index _unsafe_view alias as_strided cat clone detach diag_embed diagonal diagonal_backward
    embedding expand flip gather index index_copy index_select lift_fresh masked_scatter masked_select permute repeat
    roll select select_backward select_scatter slice slice_backward slice_scatter split split_with_sizes squeeze stack
    t transpose tril triu unbind unfold unsqueeze view im2col
    """.split()  # noqa: SIM905
)
_UNARY = "neg abs floor ceil round sqrt rsqrt exp exp2 expm1 log log2 log1p tanh erf sin cos".split()  # noqa: SIM905


def _is_real(value: object) -> bool:
    return isinstance(value, RealTensor) or (isinstance(value, torch.Tensor) and value.is_floating_point())


def _each(function: Callable[[Any], Any], value: Any) -> Any:
    return [function(item) for item in value] if isinstance(value, list | tuple) else function(value)


def _move(function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], *, aliases: bool = False) -> Any:
    operands: list[RealTensor] = []

    def addresses(value: Any) -> Any:
        if not _is_real(value):
            return value
        operands.append(lift(value))
        return operands[-1].addresses

    # What is joined must all be lifted, but a later list may hold indices.
    first = [lift(item) for item in args[0]] if isinstance(args[0], list | tuple) else args[0]
    moved = function(*(_each(addresses, argument) for argument in (first, *args[1:])), **kwargs)
    owners = operands[0].owners if aliases else set().union(*(operand.owners for operand in operands))
    dtype = operands[0].dtype if len(operands) == 1 else _reals.label(*operands)
    return _each(lambda part: RealTensor(part, owners, dtype), moved)


def _relabel(tensor: RealTensor, dtype: torch.dtype | None) -> RealTensor:
    if dtype in (None, tensor.dtype):
        return tensor
    return RealTensor(tensor.addresses, tensor.owners, dtype or tensor.dtype)


def _exact(tensor: RealTensor, use: str) -> torch.Tensor:
    lows, highs = _reals.ends(tensor)
    if not torch.equal(lows, highs):
        raise BadInput(f"it takes {use} of values that are known only to within their rounding errors")
    return lows


def _truncate(x: Any) -> RealTensor:
    return binary("add", binary("maximum", unary("floor", x), 0), binary("minimum", unary("ceil", x), 0))


def _convert(x: Any, dtype: torch.dtype | None = None, **_: object) -> torch.Tensor:
    dtype = dtype or x.dtype
    if dtype == torch.bool:
        return ~compare(x, 0, equality=True)
    if dtype.is_floating_point:
        return _relabel(_move(torch.clone, [lift(x)], {}), dtype)
    whole = _truncate(x)
    lows, highs = _reals.ends(whole)
    # A quantized value may be either of two integers.
    return lows.to(dtype) if torch.equal(lows, highs) else _relabel(whole, dtype)


def _assign(target: torch.Tensor, value: Any, *_: object) -> torch.Tensor:
    if not isinstance(target, RealTensor):
        return target.copy_(_exact(_truncate(value), "an integer") if _is_real(value) else value)
    source = lift(value)
    target.addresses.copy_(source.addresses.clone())
    target.owners |= source.owners
    return target


def _filled(shape: Sequence[int], value: Any, dtype: torch.dtype | None) -> torch.Tensor:
    if dtype is not None and not dtype.is_floating_point:
        return torch.full(shape, value, dtype=dtype)
    return _relabel(_move(lambda x: x.expand(shape).clone(), [lift(value)], {}), dtype)


def _like(value: float) -> Callable[..., torch.Tensor]:
    return lambda x, dtype=None, **_: _filled(x.shape, value, dtype or x.dtype)


def _new(value: float) -> Callable[..., torch.Tensor]:
    return lambda x, shape, *_, dtype=None, **__: _filled(shape, value, dtype or x.dtype)


def _where(condition: torch.Tensor, a: Any, b: Any) -> RealTensor:
    return _relabel(_move(torch.where, [condition, lift(a), lift(b)], {}), _reals.label(a, b))


def _scaled(value: Any, factor: float) -> Any:
    return value if factor == 1 else binary("mul", value, factor)


def _divide(a: Any, b: Any, rounding_mode: str | None = None) -> RealTensor:
    quotient = binary("div", a, b)
    if rounding_mode is None:
        return quotient
    return unary("floor", quotient) if rounding_mode == "floor" else _truncate(quotient)


def _clamp(x: Any, min: Any = None, max: Any = None) -> Any:  # noqa: A002 - Torch names them.
    x = x if min is None else binary("maximum", x, min)
    return x if max is None else binary("minimum", x, max)


def _reduction(name: str) -> Callable[..., RealTensor]:
    return lambda x, dim=None, keepdim=False, dtype=None: _relabel(_reals.reduce(name, lift(x), dim, keepdim), dtype)


def _mean(x: Any, dim: Any = None, keepdim: bool = False, dtype: torch.dtype | None = None) -> RealTensor:
    total = _reduction("add")(x, dim, keepdim, dtype)
    return binary("div", total, x.numel() // max(total.numel(), 1))


def _variance_and_mean(
    x: Any, dim: Any = None, correction: float | None = None, keepdim: bool = False
) -> tuple[RealTensor, RealTensor]:
    deviation = binary("sub", x, _mean(x, dim, keepdim=True))
    total = _reals.reduce("add", binary("mul", deviation, deviation), dim, keepdim)
    return binary("div", total, x.numel() // total.numel() - (1 if correction is None else correction)), _mean(
        x, dim, keepdim
    )


def _extreme(name: str, pick: Callable[..., torch.Tensor]) -> Callable[..., Any]:
    def extreme(x: RealTensor, dim: int | None = None, keepdim: bool = False) -> Any:
        values = _reals.reduce(name, x, dim, keepdim)
        return values if dim is None else (values, pick(torch.add(*_reals.ends(x)), dim, keepdim))

    return extreme


def _product_sum(addend: Any, a: Any, b: Any, *, beta: float = 1, alpha: float = 1) -> Any:
    product = _scaled(_reals.multiply(a, b), alpha)
    return product if beta == 0 else binary("add", _scaled(addend, beta), product)


def _index_put(x: Any, indices: Sequence[Any], values: Any, accumulate: bool = False) -> Any:
    if accumulate:
        return _reals.accumulate(lift(x), lambda positions: aten.index(positions, indices), lift(values))
    return _move(aten.index_put, [lift(x), indices, lift(values)], {})


def _scatter(x: Any, dim: int, index: torch.Tensor, source: Any) -> Any:
    if not isinstance(source, torch.Tensor):
        source = _filled(index.shape, source, x.dtype)
    return _move(torch.scatter, [lift(x), dim, index, lift(source)], {})


def _scatter_add(x: Any, dim: int, index: torch.Tensor, source: Any) -> RealTensor:
    terms = _move(lambda whole: whole[tuple(map(slice, index.shape))], [lift(source)], {})
    return _reals.accumulate(lift(x), lambda positions: positions.gather(dim, index), terms)


def _pad(x: RealTensor, padding: Sequence[int], value: float = 0) -> RealTensor:
    filler = lift(value)
    padded = aten.constant_pad_nd(x.addresses, padding, int(filler.addresses))
    return RealTensor(padded, x.owners | filler.owners, x.dtype)


_RULES: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(unary, name) for name in _UNARY},
    **{name: functools.partial(binary, name) for name in ("mul", "pow", "maximum", "minimum")},
    "add": lambda a, b, alpha=1: binary("add", a, _scaled(b, alpha)),
    "sub": lambda a, b, alpha=1: binary("sub", a, _scaled(b, alpha)),
    "rsub": lambda a, b, alpha=1: binary("sub", b, _scaled(a, alpha)),
    "div": _divide,
    "trunc": _truncate,
    "reciprocal": lambda x: binary("div", 1, x),
    "sigmoid": lambda x: binary("div", 1, binary("add", 1, unary("exp", unary("neg", x)))),
    "sign": lambda x: _where(compare(0, x, equality=False), 1, _where(compare(x, 0, equality=False), -1, 0)),
    "relu": lambda x: _clamp(x, 0),
    "clamp": _clamp,
    "clamp_min": _clamp,
    "clamp_max": lambda x, limit: _clamp(x, None, limit),
    "eq": lambda a, b: compare(a, b, equality=True),
    "ne": lambda a, b: ~compare(a, b, equality=True),
    "lt": lambda a, b: compare(a, b, equality=False),
    "gt": lambda a, b: compare(b, a, equality=False),
    "le": lambda a, b: ~compare(b, a, equality=False),
    "ge": lambda a, b: ~compare(a, b, equality=False),
    # What comes of a NaN is not judged either way.
    "isnan": lambda x: torch.zeros(x.shape, dtype=torch.bool),
    "sum": _reduction("add"),
    "prod": _reduction("mul"),
    "amax": _reduction("maximum"),
    "amin": _reduction("minimum"),
    "max": _extreme("maximum", torch.argmax),
    "min": _extreme("minimum", torch.argmin),
    "mean": _mean,
    "var": lambda *args, **kwargs: _variance_and_mean(*args, **kwargs)[0],
    "var_mean": _variance_and_mean,
    "cumsum": lambda x, dim, dtype=None: _relabel(_reals.scan("add", lift(x), dim), dtype),
    "cumprod": lambda x, dim, dtype=None: _relabel(_reals.scan("mul", lift(x), dim), dtype),
    "mm": _reals.multiply,
    "bmm": _reals.multiply,
    "addmm": _product_sum,
    "baddbmm": _product_sum,
    "where": _where,
    "masked_fill": lambda x, mask, value: _relabel(_where(mask, value, x), x.dtype),
    "index_put": _index_put,
    "_index_put_impl": lambda x, indices, values, accumulate=False, _=False: _index_put(x, indices, values, accumulate),
    "_unsafe_index_put": _index_put,
    "scatter": _scatter,
    "scatter_add": _scatter_add,
    "index_add": lambda x, dim, index, source, alpha=1: _reals.accumulate(
        lift(x), lambda positions: positions.index_select(dim, index), lift(_scaled(source, alpha))
    ),
    "constant_pad_nd": lambda x, *rest: _pad(lift(x), *rest),
    "_to_copy": _convert,
    "_local_scalar_dense": lambda x: _exact(lift(x), "a Python number").item(),
    "copy": lambda _, source, *__: source,
    "fill": lambda x, value: _filled(x.shape, value, x.dtype),
    "full": lambda shape, value, dtype=None, **_: _filled(shape, value, dtype),
    "scalar_tensor": lambda value, dtype=None, **_: _filled((), value, dtype),
    "full_like": lambda x, value, **rest: _like(value)(x, **rest),
    "new_full": lambda x, shape, value, **rest: _new(value)(x, shape, **rest),
    **dict.fromkeys(("zero", "zeros_like", "empty_like"), _like(0)),
    **dict.fromkeys(("new_zeros", "new_empty", "new_empty_strided"), _new(0)),
    "ones_like": _like(1),
    "new_ones": _new(1),
}


class Arithmetic(TorchDispatchMode):
    """While it is entered, every floating-point result of torch's is a RealTensor."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._decomposing: list[Any] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Or torch would take seconds to import it.
        return False

    def __torch_dispatch__(self, operator: Any, _types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        outer, _reals.thread.in_operator = _reals.thread.in_operator, True
        try:
            return self._apply(operator, args, dict(kwargs or {}))
        finally:
            _reals.thread.in_operator = outer

    def _apply(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        name = operator.overloadpacket.__name__ if operator.namespace == "aten" else ""
        leaves = [
            leaf for arg in (*args, *kwargs.values()) for leaf in (arg if isinstance(arg, list | tuple) else [arg])
        ]
        if not any(map(_is_real, leaves)):
            result = operator(*args, **kwargs)
            if not (_is_real(result) and name in _RULES):
                return _each(lambda part: lift(part) if _is_real(part) else part, result)
        if torch.Tag.inplace_view in operator.tags:
            operator(args[0].addresses, *args[1:], **kwargs)
            return return_and_correct_aliasing(operator, args, kwargs, args[0])  # type: ignore[no-untyped-call]
        target = kwargs.pop("out", args[0] if name.endswith("_") else None)
        name = name.removesuffix("_")
        if name in _RULES:
            result = _RULES[name](*args, **kwargs)
        elif name in _MOVERS and operator is not aten.view.dtype:
            result = _move(operator if target is None else getattr(aten, name), args, kwargs, aliases=operator.is_view)
        else:
            return self._decompose(
                operator, args, kwargs | ({} if target is None or target is args[0] else {"out": target})
            )
        return result if target is None else _assign(target, result)

    def _decompose(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        from torch._decomp import decomposition_table

        parts = decomposition_table.get(operator) or getattr(operator, "impl_aten", None) or operator.decompose
        result = NotImplemented
        if operator not in self._decomposing:
            self._decomposing.append(operator)
            try:
                with self:
                    result = parts(*args, **kwargs)
            finally:
                self._decomposing.pop()
        if result is NotImplemented:
            culprit = self._decomposing[0] if self._decomposing else operator
            raise BadInput(f"no error bound is known for {culprit}; write it with other operators")
        return result
