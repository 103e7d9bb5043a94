"""The driver through which Triton launches kernels on the executor."""

import ctypes
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

import torch
import triton
from triton.backends.amd import driver as amd_driver
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from wavefuzz import _native
from wavefuzz._errors import BadInput, CannotCheck
from wavefuzz._launch import current
from wavefuzz._memory import ExecutorMemory
from wavefuzz._torch_cuda import compute_units
from wavefuzz._triton_releases import WORKING

_MOST_THREADS = 1024


def _address(value: Any) -> int:
    return 0 if value is None else value if isinstance(value, int) else int(value.data_ptr())


def _bits_as(dtype: torch.dtype) -> Callable[[float], int]:
    return lambda value: int(torch.scalar_tensor(value, dtype=dtype).view(torch.int16))


# For each type of argument: how it is converted, and then packed into eight bytes.
_SCALARS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "fp32": (lambda value: ctypes.c_float(value).value, "f4x"),
    "fp64": (float, "d"),
    "fp16": (_bits_as(torch.float16), "q"),
    "bf16": (_bits_as(torch.bfloat16), "q"),
    "u64": (int, "Q"),
}


def _flatten(types: Iterable[Any], values: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """The arguments that are left once tuples and tensor descriptors are taken apart, and constants left out."""
    for kind, value in zip(types, values, strict=True):
        if isinstance(kind, tuple):
            yield from _flatten(kind, value)
        elif kind.startswith("tensordesc"):
            base, *numbers = amd_driver.make_tensordesc_arg(value, None, None)
            yield "*", base
            yield from (("i64", number) for number in numbers)
        elif kind != "constexpr":
            yield kind, value


class Launcher:
    """For one variant of a kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._types = tuple(source.signature.values())
        self._threads: int = metadata.num_warps * metadata.warp_size
        self._shared_bytes: int = metadata.shared
        self._scratch_bytes: int = getattr(metadata, "global_scratch_size", None) or 0
        self._layout: tuple[list[Callable[[Any], Any]], struct.Struct] | None = None

    def __call__(self, x: int, y: int, z: int, _stream: int, function: int, *rest: Any) -> None:
        launch = current()
        if launch is None or not isinstance(launch._memory, ExecutorMemory):
            raise BadInput(
                "a kernel was launched outside a target's function, or from a thread that it started; "
                'put what the file does as a script under `if __name__ == "__main__":`'
            )
        if x * y * z == 0:
            return
        # Before the kernel's own arguments come two kinds of metadata and two hooks, for profilers.
        arguments = list(_flatten(self._types, rest[4:]))
        if self._layout is None:
            ways = [(_address, "Q") if kind[0] == "*" else _SCALARS.get(kind, (int, "q")) for kind, _ in arguments]
            self._layout = [convert for convert, _ in ways], struct.Struct(f"<{''.join(code for _, code in ways)}QQ")
        converters, layout = self._layout
        scratch = torch.empty(x * y * z * self._scratch_bytes, dtype=torch.uint8) if self._scratch_bytes else None
        values = [convert(value) for convert, (_, value) in zip(converters, arguments, strict=True)]
        packed = layout.pack(*values, _address(scratch), 0)
        launch._memory.publish()
        _native.launch(function, (x, y, z), self._threads, self._shared_bytes, launch._memory.stream, packed)


class Utilities:
    def __init__(self, architecture: _native.Architecture) -> None:
        self._architecture = architecture

    def get_device_properties(self, _device: object) -> dict[str, Any]:
        architecture = self._architecture
        return {
            "arch": architecture.name,
            "warpSize": architecture.wave_size,
            "multiprocessor_count": compute_units(architecture),
            "max_shared_mem": architecture.shared_per_workgroup,
            "max_threads_per_sm": architecture.waves_per_unit * architecture.wave_size,
            "max_num_regs": 1 << 16,
            "cooperativeLaunch": 1,
        }

    def load_binary(self, name: str, image: bytes, _shared_bytes: int, _device: int) -> tuple[int, int, int, int, int]:
        try:
            function = _native.load_kernel(image.decode(), name)
        except ValueError as error:
            raise CannotCheck(
                f"Triton {triton.__version__} compiles {name} to IR that LLVM 22 cannot read ({error}); {WORKING}"
            ) from None
        # No registers are allocated, but wrappers divide by their number to size a persistent grid.
        registers, spills = 64, 0
        return function, function, registers, spills, _MOST_THREADS

    def unload_module(self, _module: int) -> None:
        """Findings and coverage refer to a kernel for as long as the process lives."""


class ExecutorDriver(DriverBase):  # type: ignore[misc]
    launcher_cls = Launcher

    def __init__(self, architecture: _native.Architecture) -> None:
        self.utils = Utilities(architecture)
        self._target = GPUTarget("hip", architecture.name, architecture.wave_size)

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> int:
        # Triton keeps variants by device, and the ranks can share them.
        return 0

    def set_current_device(self, _device: object) -> None:
        pass

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cpu")

    def get_device_interface(self) -> Any:
        return torch.cuda

    def get_device_capability(self, _device: object = None) -> tuple[int, int]:
        return torch.cuda.get_device_capability()

    def map_python_to_cpp_type(self, kind: str) -> Any:
        return amd_driver.ty_to_cpp(kind)

    def get_benchmarker(self) -> NoReturn:
        raise CannotCheck("the target times its kernels, which the executor cannot do")

    get_empty_cache_for_benchmark = get_benchmarker
