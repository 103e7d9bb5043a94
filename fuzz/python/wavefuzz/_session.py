"""Python's side of a worker. The native module calls it, and it raises nothing back."""

from __future__ import annotations

import gc
import importlib.util
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from wavefuzz import _loading, _native, _triton_releases
from wavefuzz._errors import BadInput, CannotCheck, Stop, describe
from wavefuzz._target import TARGETS

if TYPE_CHECKING:
    from wavefuzz._binding import Bench


class Session:
    """It imports torch and Triton only once it can report that they are missing."""

    def __init__(self, device: str) -> None:
        self._family, _, self._architecture = device.partition(":")
        self.on_gpu = self._family != "sim"
        self._bench: Bench

    def load(self, file: str) -> _native.Stop | None:
        try:
            # Torch's many objects all stay, so looking for garbage among them only takes time.
            gc.disable()
            self._set_up(Path(file))
            gc.freeze()
            gc.enable()
            for target in getattr(_loading.import_file(Path(file)), TARGETS, {}).values():
                try:
                    self._bench.declare(target)
                except BadInput as error:
                    raise BadInput(f"the target {target.name}: {error}") from None
        except Stop as stop:
            return _native.Stop(stop.status, str(stop))
        return None

    def _set_up(self, file: Path) -> None:
        if importlib.util.find_spec("torch") is None:
            raise _loading.missing("torch")
        import torch

        from wavefuzz import _binding, _torch_cuda, _torch_hooks

        self._bench = _binding.Bench(simulated=not self.on_gpu)
        if self.on_gpu and not (torch.cuda.is_available() and (torch.version.hip is None) == (self._family == "cuda")):
            raise CannotCheck(f"torch {torch.__version__} cannot use --device {self._family}; install a build that can")
        architecture = None if self.on_gpu else _native.simulate(self._architecture)
        if importlib.util.find_spec("triton") is not None:
            self._set_up_triton(file, architecture)
        _torch_hooks.install(simulated=architecture is not None)
        if architecture is not None:
            _torch_cuda.install(architecture)

    def _set_up_triton(self, file: Path, architecture: _native.Architecture | None) -> None:
        import triton

        _triton_releases.require_supported(triton.__version__)
        try:
            from wavefuzz._triton_variants import Variants

            self._bench.variants = Variants()
            if architecture is not None:
                from wavefuzz import _triton_compiler, _triton_driver

                _triton_compiler.install(file)
                triton.runtime.driver.set_active(_triton_driver.ExecutorDriver(architecture))
        except Exception as error:
            raise CannotCheck(
                f"Triton {triton.__version__} does not work here; {_triton_releases.WORKING}. {describe(error)}"
            ) from None

    def begin_fuzzing(self) -> None:
        if self._bench.variants is not None:
            self._bench.variants.ration.in_force = True

    def take_remark(self) -> str:
        remarks, self._bench.remarks = self._bench.remarks, []
        return f" ({'; '.join(dict.fromkeys(remarks))})" if remarks else ""


def serve(device: str) -> None:
    # The interpreter would take the executor's place, and findings need their lines.
    for name in ("TRITON_INTERPRET", "TRITON_DISABLE_LINE_INFO"):
        os.environ.pop(name, None)
    # Loading all of torch's kernels takes many seconds, and only ranks that share a card need that.
    os.environ.update(CUDA_MODULE_LOADING="LAZY", HIP_ENABLE_DEFERRED_LOADING="1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    _native.serve(Session(device))
