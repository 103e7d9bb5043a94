"""pip builds the checkout, as it does for a user."""

import re
import shutil
import site
import subprocess
import sys

import pytest
from conftest import ROOT, TARGETS, Run


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    # With these the compiler's cache has most files from the build that is under test.
    settings = ["cmake.define.WAVEFUZZ_WERROR=ON", "cmake.define.WAVEFUZZ_LEVELS=x86-64"]
    Run([folder / "bin/pip", "install", ROOT, *(f"--config-settings={each}" for each in settings)], folder).expect(0)
    # It borrows torch, Triton and pytest, which come to 5 GB.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    return folder


def installed(venv, folder, program, *arguments):
    """The environment is not active, and no python3 on PATH has torch."""
    return Run([venv / "bin" / program, *arguments], folder, PATH="/usr/bin:/bin", PYTHONPATH="")


def test_the_readmes_example_passes_and_a_fault_in_it_is_found(venv, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    options = ["--runs", 100, "--seed", 1, "--first", "--json"]
    (tmp_path / "good.py").write_text(example)
    assert installed(venv, tmp_path, "wavefuzz", "fuzz", "good.py", *options).expect(0).report["cases"] == 100
    (tmp_path / "bad.py").write_text(example.replace('float("-inf")', "0"))
    assert installed(venv, tmp_path, "wavefuzz", "fuzz", "bad.py", *options).expect(1).findings[0]["kind"] == "mismatch"


def test_the_command_compiles_hip_too(venv, tmp_path):
    installed(venv, tmp_path, "wavefuzz", "fuzz", "softmax", "--runs", 10).expect(0)


def test_pytest_fuzzes_and_then_makes_a_test_of_each_entry(venv, tmp_path):
    shutil.copy(TARGETS / "scale.py", tmp_path)
    module = tmp_path / "test_kernels.py"
    module.write_text(
        """
import wavefuzz
from scale import DOUBLING

@wavefuzz.target("custom", **DOUBLING)
def test_doubling(op):
    assert op.n < 100, "too long"
    return 2 * op.x
"""
    )

    def run_pytest(*options):
        return installed(venv, tmp_path, "python", "-m", "pytest", "-v", *options)

    assert "1 skipped" in run_pytest().expect(0).output
    assert "too long" in run_pytest("--wavefuzz-time", 5, "--wavefuzz-seed", 1).expect(1).output
    (entry,) = (tmp_path / "corpus/test_doubling").iterdir()
    (entry.parent / "damaged.json").write_text("{")
    module.write_text(module.read_text().replace("op.n < 100", "op.n <= 100"))
    output = run_pytest().expect(1).output
    assert f"test_doubling::{entry.stem} PASSED" in output
    assert "test_doubling::damaged FAILED" in output
    module.write_text(module.read_text().replace("op.n <= 100", "op.n != 100"))
    assert "too long" in run_pytest("-k", "crash").expect(1).output
