"""Makes a test of each corpus entry of the targets in a test module, and one that fuzzes each target."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from wavefuzz._command import program
from wavefuzz._target import TARGETS, Target


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wavefuzz")
    group.addoption("--wavefuzz-time", type=float, metavar="SECONDS", help="fuzz each target for so long")
    group.addoption("--wavefuzz-seed", type=int, metavar="N", help="the seed to fuzz with")
    group.addoption("--wavefuzz-device", metavar="DEVICE", help="as the command's --device")
    parser.addini("wavefuzz_corpus", "the folder of entries, from pytest's root folder", default="corpus")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wavefuzz: replays an entry of a wavefuzz target, or fuzzes the target")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> list[pytest.Collector] | None:
    if not isinstance(collector, pytest.Module):
        return None
    targets: dict[str, Target] = getattr(collector.obj, TARGETS, {})
    if name == TARGETS:
        return [TargetTests.from_parent(collector, name=own_name) for own_name in targets]
    # A target is no test function, whatever its name.
    return [] if any(obj is target.launch for target in targets.values()) else None


class TargetTests(pytest.Collector):
    _replayed: tuple[subprocess.CompletedProcess[str], dict[str, Any]] | None = None

    @property
    def corpus(self) -> Path:
        return self.config.rootpath / str(self.config.getini("wavefuzz_corpus"))

    def collect(self) -> Iterator[pytest.Item]:
        self.add_marker("wavefuzz")
        for entry in sorted((self.corpus / self.name).rglob("*.json")):
            yield EntryTest.from_parent(self, name=entry.stem, entry=entry)
        fuzz = FuzzTest.from_parent(self, name="fuzz")
        if self.config.getoption("wavefuzz_time") is None:
            fuzz.add_marker(pytest.mark.skip(reason="fuzzing needs --wavefuzz-time"))
        yield fuzz

    @property
    def source(self) -> str:
        return f"{self.path}:{self.name}"

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        device = self.config.getoption("wavefuzz_device")
        return subprocess.run(
            [program(), *arguments, *(["--device", device] if device else [])],
            # The worker is to import what the test module could.
            env=os.environ | {"WAVEFUZZ_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def complaints_about(self, entry: Path) -> list[str]:
        """A worker takes seconds to start, so one replays all the entries that were selected."""
        if self._replayed is None:
            items = self.session.items
            entries = [item.entry for item in items if item.parent is self and isinstance(item, EntryTest)]
            process = self.run("replay", *entries, "--target", self.source, "--json")
            self._replayed = process, json.loads(process.stdout or "{}")
        process, report = self._replayed
        if process.returncode not in (0, 1, 2, 3) or not report:
            return [f"wavefuzz ended with status {process.returncode}: {process.stderr}"]
        findings = [finding for finding in report["findings"] if Path(finding["entry"]) == entry]
        errors = [error for error in report["errors"] if not error["entry"] or Path(error["entry"]) == entry]
        return [*map(_describe, findings), *(error["message"] for error in errors)]


def _describe(finding: dict[str, Any]) -> str:
    case = " ".join(f"{name}={value}" for name, value in finding["params"].items())
    return f"{finding['location'] or finding['target']}: {finding['kind']}: {finding['message']}\n  at {case}"


class _Test(pytest.Item):
    @property
    def target(self) -> TargetTests:
        assert isinstance(self.parent, TargetTests)
        return self.parent

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.target.name}::{self.name}"


class EntryTest(_Test):
    def __init__(self, *, entry: Path, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.entry = Path(os.path.normpath(entry))

    def runtest(self) -> None:
        if complaints := self.target.complaints_about(self.entry):
            pytest.fail("\n".join([*complaints, f"entry {self.entry}"]), pytrace=False)


class FuzzTest(_Test):
    def runtest(self) -> None:
        seed = self.config.getoption("wavefuzz_seed")
        options = [
            "--time",
            str(self.config.getoption("wavefuzz_time")),
            *([] if seed is None else ["--seed", str(seed)]),
        ]
        process = self.target.run("fuzz", self.target.source, "--corpus", self.target.corpus, *options)
        if process.returncode != 0:
            pytest.fail(process.stdout + process.stderr, pytrace=False)
        print(process.stdout, end="")
