"""Targets in files: the Triton examples, and the user's own."""

import shlex
from pathlib import Path

from timing.bench import ROOT, Bench, row, table

COLUMNS = ("target", "seconds to the first verdict", "the same, cached", "cases a second", "findings")


def measure(bench: Bench, name: str, words: list[str], seconds: float) -> None:
    """Compiling in the midst of a run is left out of the rate, and so is shrinking that no fuzzing goes on beside."""
    caches = {"WAVEFUZZ_CACHE": bench.scratch / "own-cache", "TRITON_CACHE_DIR": bench.scratch / "triton-cache"}
    cold, cached, timed = (
        bench.fuzz(words[0], *budget, *words[1:], statuses=(0, 1), env=caches)
        for budget in (("--runs", 1), ("--runs", 1), ("--time", seconds))
    )
    row(f"`{name}`", cold.cpu, cached.cpu, timed.rate, len(timed.report["findings"]))


def python(bench: Bench) -> None:
    bench.run(bench.python, "-c", "import torch, triton")
    table("Triton, from Python", *COLUMNS)
    for name in ("rmsnorm", "gemm"):
        file = f"kernels/triton/{name}.py"
        measure(bench, file, [str(ROOT / file)], 6 * bench.seconds)


def own(bench: Bench, targets: list[str]) -> None:
    table("Other targets", *COLUMNS)
    for words in map(shlex.split, targets):
        measure(bench, Path(words[0]).name, words, 5 * bench.seconds)
