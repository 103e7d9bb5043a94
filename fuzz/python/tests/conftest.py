"""The tests run the command that lies in $WAVEFUZZ_BUILD, with the Python that runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ["WAVEFUZZ_BUILD"])
ROOT = Path(__file__).parents[3]
TARGETS = Path(__file__).parent / "targets"
EXAMPLES = ROOT / "kernels/triton"

# A worker brings its own copy of the package.
os.environ.pop("PYTHONPATH", None)
# Every worker imports torch, which takes several times as long without its bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ |= {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "TRITON_CACHE_DIR": str(BUILD / "cache/triton"),
    "WAVEFUZZ_CACHE": str(BUILD / "cache"),
}


class Run:
    def __init__(self, command, folder, **environment):
        self.process = subprocess.run(
            [*map(str, command)],
            cwd=folder,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            check=False,
        )
        self.status = self.process.returncode
        self.output = self.process.stdout + self.process.stderr

    def expect(self, status):
        assert self.status == status, self.output
        return self

    @property
    def report(self):
        return json.loads(self.process.stdout)

    @property
    def findings(self):
        return self.report["findings"]


def run_wavefuzz(folder, *arguments, **environment):
    return Run([BUILD / "bin/wavefuzz", *arguments, "--json"], folder, **environment)


def line_of(path, text):
    """The location of the one line that holds the text."""
    (number,) = (i for i, line in enumerate(path.read_text().splitlines(), 1) if text in line)
    return f"{path}:{number}"


@pytest.fixture
def wavefuzz(tmp_path):
    return lambda *arguments, **environment: run_wavefuzz(tmp_path, *arguments, **environment)


@pytest.fixture
def fuzz(wavefuzz):
    return lambda target, runs, *options, **environment: wavefuzz(
        "fuzz", target, "--runs", runs, "--seed", 1, *options, **environment
    )
