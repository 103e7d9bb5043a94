"""Triton's own compiler for AMD, ended at LLVM IR and with the conditions of `tl.assume` kept."""

import dataclasses
import hashlib
import re
import tempfile
from pathlib import Path
from typing import Any

import triton.backends
from triton._C.libtriton import amd, ir, llvm
from triton.backends.amd.compiler import HIPBackend
from triton.compiler import ASTSource

from wavefuzz import _llvm_text

_ASSUME = re.compile(r"llvm\.intr\.assume (%[\w.$#-]+)\s*: i1")
_PRINTING = re.compile(r"@__ockl_f?printf_")
_TRAP = re.compile(r'call void asm sideeffect "s_trap 2", ""\(\)')
_MARKER = re.compile(r'(?:tail )?call void asm sideeffect "; assume", "v"\((i1 [^)]+)\)(?: #\d+)?')
# Variants that are cached must go when the way that they are made changes.
_REVISION = hashlib.sha256(Path(__file__).read_bytes() + Path(_llvm_text.__file__).read_bytes()).hexdigest()

_fold_true_comparisons = amd.passes.ttgpuir.add_fold_true_cmpi
_to_llvm = llvm.to_module
_hash_source = ASTSource.hash


class ExecutorBackend(HIPBackend):  # type: ignore[misc]
    def hash(self) -> str:
        return f"{self.target}-wavefuzz-{_REVISION}"

    def add_stages(self, stages: dict[str, Any], *args: Any) -> None:
        super().add_stages(stages, *args)
        for name in ("ttgir", "llir"):
            stages[name] = _keeping_assumptions(stages[name])
        stages["amdgcn"] = _name_kernel
        stages["hsaco"] = lambda text, _: _for_executor(text).encode()


def _keeping_assumptions(stage: Any) -> Any:
    def run(module: Any, metadata: dict[str, Any]) -> Any:
        # This pass takes an assumption as the proof of its own condition.
        assumes = "llvm.intr.assume" in str(module)
        amd.passes.ttgpuir.add_fold_true_cmpi = (lambda _: None) if assumes else _fold_true_comparisons
        return stage(module, metadata)

    return run


def _to_llvm_with_markers(module: Any, context: Any) -> Any:
    # LLVM drops assumptions once it has used them, so they cross its optimizer as assembly.
    text, assumptions = _ASSUME.subn(r'llvm.inline_asm has_side_effects "; assume", "v" \1 : (i1) -> ()', str(module))
    # The executor prints by itself. Under these names the device library's code for it is not linked.
    text, prints = _PRINTING.subn("@__ockl_printf_hosted_", text)
    if assumptions + prints == 0:
        return _to_llvm(module, context)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".mlir") as file:
        file.write(text)
        file.flush()
        return _to_llvm(ir.parse_mlir_module(file.name, module.context), context)


def _name_kernel(text: str, metadata: dict[str, Any]) -> str:
    metadata["name"] = re.findall(r'define amdgpu_kernel void @"?([^"(]+)', text)[0]
    return text


def _for_executor(text: str) -> str:
    text = _TRAP.sub("call void @llvm.trap()", _MARKER.sub(r"call void @llvm.assume(\1)", text))
    for name, parameters in (("assume", "i1"), ("trap", "")):
        if f"declare void @llvm.{name}(" not in text:
            text += f"\ndeclare void @llvm.{name}({parameters})\n"
    # A message to stderr begins as any other does.
    text = re.sub(r"(call i64 @\w+_stderr_begin)\(\)", r"\1(i64 0)", text).replace(
        "_stderr_begin()", "_stderr_begin(i64)"
    )
    return _llvm_text.downgrade(text)


def install(target_file: Path) -> None:
    backends = triton.backends.backends
    backends["amd"] = dataclasses.replace(backends["amd"], compiler=ExecutorBackend)
    llvm.to_module = _to_llvm_with_markers

    def hash_with_paths(source: Any) -> str:
        # Triton's own key leaves out the paths, which the IR's source lines name.
        key = f"{_hash_source(source)} {source.fn.fn.__code__.co_filename} {target_file}"
        return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()

    ASTSource.hash = hash_with_paths
