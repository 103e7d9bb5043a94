import subprocess
import sys

import pytest
from conftest import BUILD, EXAMPLES

CUSTOM = '"custom", sizes={"n": (1, 4)}, tensors={"x": wavefuzz.Input("n"), "out": wavefuzz.Output("n")}'


@pytest.mark.parametrize(
    ("arguments", "body", "words"),
    [
        ('"rms"', "pass", "there is no op 'rms'; the choices are rmsnorm, softmax"),
        ('"softmax", dtype=["f16"]', "pass", "takes no dtype"),
        ('"softmax", ranges={"n": 8}', "pass", "ranges['n'] takes two numbers, not 8"),
        ('"softmax"', "return (", "SyntaxError"),
        ('"softmax"', "op.weight", "Softmax has no weight; it has m, n, x, out"),
        ('"softmax"', "op.knob('block')", "the knob 'block', but declares none"),
        ('"softmax"', "return op.x, op.x", "returns 2 values, but the outputs are out"),
        ('"softmax", where=lambda op: 1 / 0', "pass", "where raised ZeroDivisionError"),
        (f"{CUSTOM}, reference=lambda y: y", "pass", "the reference takes y, which is none of x, out, n"),
        (f"{CUSTOM}, reference=lambda x: x.lgamma()", "return op.x", "no error bound is known for aten.lgamma"),
    ],
)
def test_a_mistake_in_a_target_is_named(fuzz, tmp_path, arguments, body, words):
    (tmp_path / "mine.py").write_text(f"import wavefuzz\n@wavefuzz.target({arguments})\ndef mine(op):\n    {body}\n")
    assert words in fuzz("mine.py", 5).expect(2).process.stderr


def test_a_file_as_windows_saves_it_runs_under_the_name_of_a_standard_module(fuzz, tmp_path):
    source = (EXAMPLES / "softmax.py").read_text().replace("\n", "\r\n")
    (tmp_path / "types.PY").write_bytes(source.encode("utf-8-sig"))
    assert fuzz("types.PY", 2, TRITON_INTERPRET=1).expect(0).report["cases"] == 2


def test_a_missing_package_is_named(fuzz, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    run = fuzz(EXAMPLES / "softmax.py", 1, WAVEFUZZ_PYTHON=tmp_path / "bare/bin/python3")
    assert "-m pip install torch" in run.expect(3).process.stderr

    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['triton'] = None\n")
    assert "-m pip install triton" in fuzz(EXAMPLES / "softmax.py", 1, PYTHONPATH=tmp_path).expect(3).process.stderr


def test_an_old_triton_is_refused_by_name(fuzz, tmp_path):
    (tmp_path / "triton.py").write_text("__version__ = '3.2.0'\n")
    run = fuzz(EXAMPLES / "softmax.py", 1, PYTHONPATH=tmp_path)
    assert "Triton 3.2.0 is too old; the releases that work are 3.6" in run.expect(3).process.stderr


def test_ir_of_a_later_llvm_is_refused_by_name(fuzz, tmp_path):
    (tmp_path / "later.py").write_text(
        f"""
import runpy, triton
from triton.backends.amd.compiler import HIPBackend

triton.__version__ = "4.0.0"
make = HIPBackend.make_llir
HIPBackend.make_llir = staticmethod(lambda *arguments: make(*arguments).replace("ret void", "leave void"))
globals().update(runpy.run_path({str(EXAMPLES / "softmax.py")!r}))
"""
    )
    error = fuzz("later.py", 1, TRITON_CACHE_DIR=tmp_path).expect(3).process.stderr
    assert "Triton 4.0.0 compiles softmax_kernel to IR that LLVM 22 cannot read" in error
    assert "the releases that work are 3.6" in error


def test_the_modules_for_gpus_need_no_llvm():
    modules = [path for path in (BUILD / "lib/python").glob("*/_native*") if path.parent.name != "sim"]
    assert modules
    for module in modules:
        assert "LLVM" not in subprocess.run(["ldd", module], capture_output=True, text=True, check=True).stdout
