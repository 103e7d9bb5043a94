import pytest
from conftest import BUILD, TARGETS, line_of

FAULTS = TARGETS / "faults.py"
KERNELS = TARGETS / "scale.py"


@pytest.mark.parametrize(
    ("target", "kind", "place", "n", "words"),
    [
        ("short_allocation", "out-of-bounds", (KERNELS, "# doubles"), 3, "past the end of <empty at faults.py:"),
        ("short_torch_result", "out-of-bounds", (KERNELS, "# doubles"), 129, "reads"),
        ("adds_to_poison", "uninitialized-read", (KERNELS, "# adds"), 1, "the value decides out[0]"),
        ("unwritten_tail", "unwritten-output", None, 129, "column 128"),
        ("false_assumption", "broken-assumption", (FAULTS, "tl.assume"), 1, ""),
        ("false_assertion", "crash", (FAULTS, "tl.device_assert"), 100, ""),
        ("overwrites_what_waves_share", "race", (FAULTS, "first = tl.load"), 65, "no barrier"),
        ("raises", "crash", (FAULTS, "[n // 100]"), 100, "in pick_block"),
        ("one_bad_config", "unwritten-output", None, 129, "double has BLOCK=128"),
        ("wrong_shape", "mismatch", None, 51, "returns (50,) of torch.float32 for out"),
        ("narrow_second_output", "mismatch", None, 1, "dweight"),
        ("short_heap_tensor", "out-of-bounds", (KERNELS, "# scatters"), 2, "writes"),
        ("waits_for_too_many", "deadlock", (KERNELS, "# waits"), 2, ""),
        ("skips_barrier", "deadlock", None, 2, "rank 1 has returned"),
    ],
)
def test_a_fault_is_found_and_shrunk(fuzz, target, kind, place, n, words):
    (finding,) = fuzz(f"{FAULTS}:{target}", 500, "--first").expect(1).findings
    assert (finding["kind"], finding["params"]["n"]) == (kind, n), finding
    assert finding["location"] == (line_of(*place) if place else "")
    assert words in finding["message"]


@pytest.mark.parametrize("triton", ["newest", "oldest"])
def test_what_wrappers_do_is_no_finding(fuzz, triton):
    path = BUILD / "oldest-triton" if triton == "oldest" else ""
    assert fuzz(TARGETS / "temptations.py", 60, PYTHONPATH=path).expect(0).report["cases"] == 4 * 60


def test_the_oldest_triton_keeps_assumptions(fuzz):
    run = fuzz(f"{FAULTS}:false_assumption", 500, "--first", PYTHONPATH=BUILD / "oldest-triton").expect(1)
    assert run.findings[0]["location"] == line_of(FAULTS, "tl.assume")


def test_every_op_has_the_members_that_torch_expects(fuzz):
    assert fuzz(TARGETS / "plain_torch.py", 60).expect(0).report["cases"] == 9 * 60


def test_the_checks_of_a_gpu_find_a_fault(fuzz):
    assert fuzz(f"{FAULTS}:unwritten_tail", 500, "--first", "--black-box").findings[0]["kind"] == "unwritten-output"


def test_a_case_for_which_there_is_no_memory_is_refused(fuzz, tmp_path):
    (tmp_path / "greedy.py").write_text(
        """
import torch, wavefuzz

@wavefuzz.target("softmax")
def greedy(op):
    torch.empty(1 << 50)
"""
    )
    assert fuzz("greedy.py", 3).expect(3).report["refused"] == 3
