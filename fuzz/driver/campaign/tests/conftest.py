"""Runs the wavefuzz command as a user would, each test in a folder of its own."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

TARGETS = Path(__file__).with_name("targets.hip")
ROOT = Path(__file__).parents[4]
WAVEFUZZ = os.environ.get("WAVEFUZZ_COMMAND", str(ROOT / "build/bin/wavefuzz"))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    for name in "work", "tmp":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def wavefuzz(*arguments, status=None, **environment):
    done = subprocess.run(
        [WAVEFUZZ, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment, timeout=500
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def start(*arguments, **options):
    return subprocess.Popen([WAVEFUZZ, *map(str, arguments)], stdout=subprocess.DEVNULL, **options)


def configure(*names, more="", source=TARGETS):
    tables = "".join(f"[[target]]\nsource = {json.dumps(f'{source}:{name}')}\n" for name in names)
    Path("wavefuzz.toml").write_text(more + "\n" + tables)


def campaign(*arguments, status, **environment):
    budget = [] if "--time" in arguments else ["--runs", 150, "--seed", 1]
    return json.loads(wavefuzz("campaign", "--json", *budget, *arguments, status=status, **environment).stdout)


def new_entry(name, *arguments):
    done = wavefuzz("fuzz", f"{TARGETS}:{name}", "--runs", 150, "--seed", 1, "--json", *arguments, status=1)
    return Path(json.loads(done.stdout)["findings"][0]["entry"])


def states(report, member="findings"):
    return sorted((finding["target"], finding["state"]) for finding in report[member])


def ids(report):
    return sorted(finding["id"] for finding in report["findings"])


def load(path):
    return json.loads(Path(path).read_text())


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


def has_had_a_turn(journal):
    return Path(journal).exists() and any(work["turns"] for work in load(journal)["work"])
