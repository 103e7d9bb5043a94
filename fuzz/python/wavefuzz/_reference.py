"""A custom op's reference: a plain torch function, whose parameters name what it needs of the case."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch

from wavefuzz import _native, _reals
from wavefuzz._errors import BadInput
from wavefuzz._memory import address_of
from wavefuzz._real_operators import Arithmetic
from wavefuzz._view import DTYPES, Members, Place, View, fits, match_results


class _Arrays(View):
    def _make(self, place: Place) -> torch.Tensor:
        dtype = torch.float32 if place.format in ("fp4", "e8m0") else DTYPES[place.format]
        # A copy, since the results may be stored over it.
        reals = _reals.unary("copy", _reals.at(place.address, place.shape, dtype, set()))
        return reals if dtype.is_floating_point else _reals.ends(reals)[0].to(dtype)


class Reference:
    def __init__(self, function: Callable[..., Any], members: Members) -> None:
        self._function = function
        self._members = members
        signature = members.signature
        known = [*signature.shapes, *signature.sizes.split(), *signature.reals.split(), *members.knobs]
        parameters = inspect.signature(function).parameters.values()
        self._names = [parameter.name for parameter in parameters if parameter.name in known]
        for parameter in parameters:
            takes_any = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if parameter.name not in known and parameter.default is parameter.empty and not takes_any:
                raise BadInput(f"the reference takes {parameter.name}, which is none of {', '.join(known)}")

    def evaluate(self, call: _native.Call) -> int:
        case = _Arrays(call, self._members)
        arguments = {name: case.knob(name) if name in self._members.knobs else case[name] for name in self._names}
        with Arithmetic(), torch.enable_grad():
            returned = self._function(**arguments)
        outputs = self._members.signature.results.split()
        # It may also write those that it takes as parameters.
        results: Mapping[str, Any] = arguments | match_results(returned, outputs)
        for name in outputs:
            place = case._place(name, 0)
            assert place is not None
            if name not in results:
                raise BadInput(f"it gives no value for {name}")
            if not fits(results[name].shape, place.shape):
                raise BadInput(f"it gives {tuple(results[name].shape)} for {name}, which is {place.shape}")
            result = _reals.lift(results[name])
            flat = result.addresses.contiguous()
            _native.store(address_of(flat), flat.numel(), place.address)
        return 0
