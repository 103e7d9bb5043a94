"""The commands that look after entries."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, TARGETS, WAVEFUZZ, configure, load, new_entry, wavefuzz


def test_show_needs_no_target():
    shown = wavefuzz("show", new_entry("skips"), status=0).stdout
    assert re.search(r"skips \(Softmax\).*unwritten-output.*m=1 n=6.*\n  x +(\S+ ){5}\S+\n", shown, re.DOTALL)


def test_minimize_and_prune_leave_the_smallest_entry_of_each_finding():
    configure("skips", "overruns")
    large = new_entry("skips", "--set", "n=30", "--set", "m=5")
    other = new_entry("overruns")
    (finding,) = json.loads(wavefuzz("minimize", large, "--json", status=1).stdout)["findings"]
    assert (finding["params"]["m"], finding["params"]["n"]) == (1, 6)
    assert "nothing to shrink" in wavefuzz("minimize", large, status=3, FIXED="1").stderr

    assert wavefuzz("prune", "corpus", status=0, FIXED="1").stdout == "nothing to delete\n"
    assert wavefuzz("prune", other, other.relative_to(Path.cwd()), status=0).stdout == "nothing to delete\n"
    assert large.name in wavefuzz("prune", "corpus", "--dry-run", status=0).stdout
    assert large.exists()
    damaged = Path("corpus/damaged.json").absolute()
    damaged.write_text("{")
    old, young = Path("corpus/a.wavefuzz-draft"), Path("corpus/b.wavefuzz-draft")
    old.touch()
    young.touch()
    os.utime(old, (0, 0))
    wavefuzz("prune", "corpus", status=2)
    assert set(Path.cwd().rglob("*.json")) == {Path(finding["entry"]), other, damaged}
    assert (old.exists(), young.exists()) == (False, True)


@pytest.mark.parametrize("built_in", [False, True])
def test_merge_keeps_every_entry_inside_the_corpus(built_in):
    entry = load(new_entry("skips", "--corpus", "theirs"))
    names = ["../escaped", str(Path.cwd() / "escaped"), "", ".", "x" * 5000, "a\0b"]
    for number, name in enumerate(names):
        finding = entry["finding"] | {"kind": name}
        Path(f"theirs/{number}.json").write_text(
            json.dumps(entry | {"target": name, "built_in": built_in, "finding": finding})
        )
    assert wavefuzz("merge", "theirs", status=0).stdout.endswith(f": {len(names) + 1}\n")
    assert wavefuzz("merge", "theirs", "corpus", status=0).stdout.endswith(": 0\n")
    assert len(list(Path("corpus").rglob("*.json"))) == len(names) + 1
    assert sorted(os.listdir()) == ["corpus", "theirs"]


def test_an_entry_with_too_many_members_is_refused():
    Path("wide.json").write_text(json.dumps({str(key): 0 for key in range(80_000)}))
    assert "more than 2048 objects and members" in wavefuzz("show", "wide.json", status=2).stderr


def export(entry, *arguments):
    """Returns the compiler's arguments, and enters a copy of the folder."""
    command = wavefuzz("export", entry, "-o", "first", *arguments, status=0).stdout
    os.chdir(shutil.move("first", "moved"))
    return shlex.split(command.split(" && ")[1])[1:]


def run_reproducer(**environment):
    """On the executor, which stands in for the GPU."""
    return wavefuzz("run", "repro.hip", load("case.json")["source"], "--", "-Iinclude", **environment)


def test_a_reproducer_shows_the_wrong_element_until_the_kernel_is_fixed():
    arguments = export(new_entry("skips", "--set", "m=2"), "--target", TARGETS)
    x = np.load("tensors/x.npy")
    low, high, actual = (np.load(f"tensors/out.{name}.npy") for name in ("low", "high", "actual"))
    expected = np.exp(x - x.max(1, keepdims=True))
    expected /= expected.sum(1, keepdims=True)
    assert x.shape == (2, 6)
    np.testing.assert_allclose([low, high], [expected, expected], rtol=1e-4)
    assert np.argwhere(np.isnan(actual)).tolist() == [[0, 5], [1, 5]]
    assert re.search(r"out\[1\]\[5\] is -?nan, but should be from .*\nwrong: 2\n", run_reproducer().stdout)
    assert run_reproducer(FIXED="1", status=0).stdout.startswith("right\n")

    # Debian's hipcc has a clang that is older than the card, so this does its work, with nothing of wavefuzz's.
    hipcc = ["clang++-22", "--rocm-path=/usr", "-nogpulib", "-D__AMDGCN_WAVEFRONT_SIZE=64", "--cuda-host-only", "-w"]
    subprocess.run([*hipcc, "-fsyntax-only", *arguments[:-2]], check=True)
    assert "a new or empty folder" in wavefuzz("export", "entry.json", "-o", ".", status=2).stderr


def test_a_reproducer_has_its_headers_and_all_its_ranks():
    (entry,) = (ROOT / "corpus/faulty/all_reduce_lost_remainder").glob("*.json")
    export(entry)
    assert Path("source/common/ranks.h").exists()
    assert re.search(r"rank 1's out\[0\]\[\d+\] is -?nan", run_reproducer().stdout)


def test_the_manuals_bisect_recipe_finds_the_commit_past_one_that_does_not_compile(monkeypatch):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout

    shutil.copy(new_entry("skips"), "../entry.json")
    bad = TARGETS.read_text()
    good = bad.replace("op.n > 5", "false")
    git("init")
    for number, text in enumerate([good, good, "broken", good, bad, bad]):
        Path("my_kernel.hip").write_text(text)
        git("add", "my_kernel.hip")
        git("commit", "--allow-empty", "-m", f"commit {number}")
        git("tag", f"v{number}")
    recipe = re.search(r"```sh\n(git bisect start.*?)```", (ROOT / "docs/corpus.md").read_text(), re.DOTALL)[1]
    monkeypatch.setenv("PATH", f"{Path(WAVEFUZZ).parent}:{os.environ['PATH']}")
    subprocess.run(["sh", "-e"], input=recipe.replace("LAST_GOOD", "v0"), text=True, check=True)
    log = git("bisect", "log")
    assert re.search(r"# first bad commit: .* commit 4\n", log)
    assert re.search(r"# skip: .* commit 2\n", log)
