import shutil
import sys

import pytest
import torch
from conftest import BUILD, EXAMPLES, TARGETS, Run, line_of


@pytest.mark.parametrize(
    ("example", "device", "triton"),
    [
        ("rmsnorm", "gfx942", "newest"),
        ("softmax", "gfx1100", "oldest"),
        ("gemm", "gfx942", "oldest"),
        ("gemm", "gfx950", "newest"),
        ("gemm", "gfx1100", "newest"),
    ],
)
def test_an_example_has_no_finding(fuzz, example, device, triton):
    path = BUILD / "oldest-triton" if triton == "oldest" else ""
    run = fuzz(EXAMPLES / f"{example}.py", 100, "--device", f"sim:{device}", PYTHONPATH=path)
    assert run.expect(0).report["cases"] == 100


@pytest.mark.parametrize(
    ("twin", "correct", "kind", "line", "dtype"),
    [
        ("faulty_rmsnorm_int32_offset", "rmsnorm", "out-of-bounds", "row = tl.load", "f16"),
        ("faulty_softmax_zero_padding", "softmax", "mismatch", "tl.store", "f32"),
        ("faulty_gemm_bad_remap", "gemm", "mismatch", None, "f16"),
    ],
)
def test_a_twins_entry_fails_on_it_alone(wavefuzz, fuzz, twin, correct, kind, line, dtype):
    twin, correct = EXAMPLES / f"{twin}.py", EXAMPLES / f"{correct}.py"
    narrowed = ["--set", f"dtype={dtype}", *([] if line else ["--set", "autotune=0"])]
    (finding,) = fuzz(twin, 3000, "--first", *narrowed).expect(1).findings
    assert (finding["kind"], finding["location"]) == (kind, line_of(correct, line) if line else "")
    assert wavefuzz("replay", finding["entry"], "--target", twin).expect(1).findings[0]["kind"] == kind
    wavefuzz("replay", finding["entry"], "--target", correct).expect(0)


def test_a_campaign_and_replay_find_targets_in_the_config_and_an_entry_exports(wavefuzz, tmp_path):
    shutil.copytree(TARGETS, tmp_path / "my kernels")
    (tmp_path / "wavefuzz.toml").write_text('[[target]]\nsource = "my kernels/faults.py:one_bad_config"\n')
    (finding,) = wavefuzz("campaign", "--runs", 300, "--seed", 1).expect(1).findings
    assert wavefuzz("replay", "corpus").expect(1).findings[0]["params"] == finding["params"]

    Run([BUILD / "bin/wavefuzz", "export", finding["entry"], "-o", "case"], tmp_path).expect(0)
    assert "out[0][128] is nan" in Run([sys.executable, "case/repro.py"], tmp_path).expect(1).output
    source = tmp_path / "case/source/faults.py"
    source.write_text(source.read_text().replace("(256, 128, 512)", "(256, 256, 512)"))
    Run([sys.executable, "case/repro.py"], tmp_path).expect(0)


def test_a_line_is_named_in_the_file_that_ran_though_triton_has_cached_a_copy(fuzz, tmp_path):
    for folder in ("first", "second"):
        shutil.copytree(TARGETS, tmp_path / folder)
        run = fuzz(f"{folder}/faults.py:false_assumption", 1, "--set", "n=1").expect(1)
        assert run.findings[0]["location"].startswith(f"{folder}/faults.py:")


def test_a_size_that_is_a_constant_does_not_cost_a_variant_a_case(fuzz, tmp_path):
    (tmp_path / "constant.py").write_text(
        """
import triton, triton.language as tl, wavefuzz

@triton.jit
def copy(out, x, N: tl.constexpr):
    at = tl.arange(0, 256)
    tl.store(out + at, tl.load(x + at, mask=at < N), mask=at < N)

@wavefuzz.target("custom", sizes={"n": (1, 256)}, tensors={"x": wavefuzz.Input("n"), "out": wavefuzz.Output("n")})
def constant(op):
    copy[(1,)](op.out, op.x, op.n)
    with open("sizes", "a") as sizes:
        print(op.n, file=sizes)
"""
    )
    report = fuzz("constant.py", 200).expect(0).report
    assert (report["cases"], report["refused"]) == (200, 0)
    assert 8 < len(set((tmp_path / "sizes").read_text().split())) < 30


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_tells_an_example_from_its_twin(fuzz):
    device = ["--device", "hip" if torch.version.hip else "cuda"]
    fuzz(EXAMPLES / "softmax.py", 200, *device).expect(0)
    fuzz(EXAMPLES / "faulty_softmax_zero_padding.py", 200, "--first", *device).expect(1)
    guarded = fuzz(f"{TARGETS}/faults.py:short_allocation", 200, "--first", *device).expect(1)
    assert guarded.findings[0]["kind"] == "out-of-bounds"
