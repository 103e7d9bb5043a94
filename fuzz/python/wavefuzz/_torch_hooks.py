"""Wraps the functions with which wrappers make tensors, so that those are poisoned and have their bounds checked.

A TorchFunctionMode would miss whatever runs inside a backward pass or a custom op, and slow every other call.
"""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import torch

from wavefuzz._launch import current_memory
from wavefuzz._memory import ExecutorMemory, address_of

_EMPTY = ("empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided")
_FILLED = (
    *("zeros", "zeros_like", "new_zeros", "ones", "ones_like", "new_ones", "full", "full_like", "new_full"),
    *("clone", "tensor", "new_tensor", "arange", "linspace", "eye", "randperm"),
    *("rand", "rand_like", "randn", "randn_like", "randint", "randint_like"),
)


def _on_host(device: Any) -> Any:
    if isinstance(device, torch.device):
        return "cpu" if device.type == "cuda" else device
    return "cpu" if type(device) is int or (isinstance(device, str) and device.startswith("cuda")) else device


def _wrap_factory(make: Callable[..., torch.Tensor], *, empty: bool, simulated: bool) -> Callable[..., torch.Tensor]:
    @functools.wraps(make)
    def factory(*args: Any, **kwargs: Any) -> torch.Tensor:
        if simulated and kwargs:
            kwargs.pop("pin_memory", None)
            if "device" in kwargs:
                kwargs["device"] = _on_host(kwargs["device"])
        tensor = make(*args, **kwargs)
        memory = current_memory()
        if (
            memory is not None
            and type(tensor) is torch.Tensor
            and tensor.device.type == memory.device_type
            and tensor.layout is torch.strided
            and tensor.numel() > 0
            and kwargs.get("out") is None
        ):
            caller = sys._getframe(1)
            name = f"<{make.__name__} at {os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}>"
            memory.rehome(tensor, name, empty=empty)
        return tensor

    return factory


def _redirect_to_host(move: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(move)
    def moved(first: Any, *args: Any, **kwargs: Any) -> Any:
        if "device" in kwargs:
            kwargs["device"] = _on_host(kwargs["device"])
        return move(first, *map(_on_host, args[:1]), *args[1:], **kwargs)

    return moved


def _data_ptr(tensor: torch.Tensor) -> int:
    address = address_of(tensor)
    memory = current_memory()
    if isinstance(memory, ExecutorMemory):
        memory.expose(tensor, address)
    return address


def install(*, simulated: bool) -> None:
    # TorchScript, in the releases that have it, knows torch's functions by their identity.
    builtins = sys.modules.get("torch.jit._builtins")
    script_names = builtins._get_builtin_table() if builtins is not None else {}
    for owner in (torch, torch.Tensor):
        for name in (*_EMPTY, *_FILLED):
            if make := getattr(owner, name, None):
                factory = _wrap_factory(make, empty=name in _EMPTY, simulated=simulated)
                setattr(owner, name, factory)
                script_names[id(factory)] = f"aten::{name}"
    if not simulated:
        return
    replacements = {
        "data_ptr": _data_ptr,
        "to": _redirect_to_host(torch.Tensor.to),
        "cuda": lambda tensor, *_, **__: tensor,
        "pin_memory": lambda tensor, *_, **__: tensor,
        "is_cuda": property(lambda tensor: tensor.is_cpu),
    }
    for name, replacement in replacements.items():
        setattr(torch.Tensor, name, replacement)
    torch.as_tensor = _redirect_to_host(torch.as_tensor)
