"""Running a command on chosen cores, and printing what it took."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
ARCHITECTURES = ("gfx942", "gfx950", "gfx1100")
CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    output: str
    wall: float
    cpu: float
    peak_bytes: int
    """Of the largest process."""

    @property
    def report(self) -> Any:
        return json.loads(self.output)

    @property
    def fuzzing(self) -> float:
        """The report's `seconds`, less the share of the time that the core gave to other work."""
        return float(self.report["seconds"]) * min(self.cpu / self.wall, 1)

    @property
    def rate(self) -> float:
        return float(self.report["cases"]) / self.fuzzing


@dataclass(frozen=True)
class Bench:
    command: Path
    python: Path
    seconds: float
    ops: list[str]
    scratch: Path

    def run(
        self, *words: object, statuses: tuple[int, ...] = (0,), cores: int = 1, env: Mapping[str, object] | None = None
    ) -> Run:
        arguments = ["taskset", "-c", ",".join(map(str, CORES[-cores:])), *map(str, words)]
        # Without its bytecode, torch takes several times as long to import.
        python = {"WAVEFUZZ_PYTHON": self.python, "PYTHONDONTWRITEBYTECODE": ""}
        settings = {name: str(value) for name, value in {**python, **(env or {})}.items()}
        output, errors = self.scratch / "stdout", self.scratch / "stderr"
        started = time.monotonic()
        with output.open("w") as out, errors.open("w") as err:
            process = subprocess.Popen(arguments, stdout=out, stderr=err, env=os.environ | settings)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            said = output.read_text() + errors.read_text()
            raise ChildProcessError(f"{shlex.join(arguments)} ended with status {process.returncode}:\n{said}")
        return Run(output.read_text(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)

    def fuzz(self, target: object, *options: object, **how: Any) -> Run:
        corpus = self.scratch / "corpus"
        return self.run(self.command, "fuzz", target, "--seed", 1, "--json", "--corpus", corpus, *options, **how)


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*("---" for _ in columns))


def row(*cells: str | float) -> None:
    print("|", " | ".join(cell if isinstance(cell, str) else figure(cell) for cell in cells), "|", flush=True)


def figure(value: float) -> str:
    """To three digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 1000 else f"{rounded:g}"
