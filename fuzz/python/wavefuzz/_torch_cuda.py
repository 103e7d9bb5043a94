"""Makes torch.cuda describe the simulated card, for the wrappers that ask it. Launches end before they return, so
streams and events have nothing to do."""

from __future__ import annotations

import contextlib
from types import SimpleNamespace
from typing import Any

import torch

from wavefuzz import _native
from wavefuzz._launch import current


class _Idle(contextlib.ContextDecorator):
    """A stream, an event, or a choice of device."""

    cuda_stream = 0

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __enter__(self) -> _Idle:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def _nothing(self, *_: object, **__: object) -> None:
        pass

    synchronize = wait = wait_stream = wait_event = record = _nothing

    def record_event(self, *_: object) -> _Idle:
        return _Idle()

    def query(self) -> bool:
        return True


def compute_units(architecture: _native.Architecture) -> int:
    launch = current()
    return launch.compute_units if launch is not None else architecture.compute_units


def install(architecture: _native.Architecture) -> None:
    major, minor = int(architecture.name[3:-2]), int(architecture.name[-2])
    name = f"AMD {architecture.name}"

    def properties(*_: object, **__: object) -> SimpleNamespace:
        return SimpleNamespace(
            name=name,
            gcnArchName=architecture.name,
            major=major,
            minor=minor,
            multi_processor_count=compute_units(architecture),
            warp_size=architecture.wave_size,
            max_threads_per_multi_processor=architecture.waves_per_unit * architecture.wave_size,
            shared_memory_per_block=architecture.shared_per_workgroup,
            shared_memory_per_multiprocessor=architecture.shared_per_unit,
            regs_per_multiprocessor=1 << 16,
            total_memory=64 << 30,
            L2_cache_size=4 << 20,
        )

    answers: dict[str, Any] = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "get_device_name": name,
        "get_device_capability": (major, minor),
        "set_device": None,
        "set_stream": None,
        "synchronize": None,
        "current_stream": _Idle(),
        "default_stream": _Idle(),
    }
    replacements = {key: lambda *_, answer=answer, **__: answer for key, answer in answers.items()} | {
        "get_device_properties": properties,
        "current_device": lambda: launch.rank if (launch := current()) else 0,
        "device_count": lambda: launch.world if (launch := current()) else 1,
    }
    for key, replacement in replacements.items():
        setattr(torch.cuda, key, replacement)
    for key in ("device", "device_of", "stream", "Stream", "Event"):
        setattr(torch.cuda, key, type(key, (_Idle,), {}))
    for key in ("range_push", "range_pop", "mark"):
        setattr(torch.cuda.nvtx, key, lambda *_: None)
    # Wrappers tell AMD's cards from NVIDIA's by these.
    torch.version.hip = torch.version.hip or "6.4.0"
    torch.version.cuda = None
