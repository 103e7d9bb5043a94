"""Kills, signals, a full disk and a second campaign."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from conftest import campaign, configure, has_had_a_turn, ids, load, start, states, wait_until, wavefuzz

KILLS = int(os.environ.get("WAVEFUZZ_KILLS", "16"))
REPORTS = {"report.json", "report.html", "junit.xml", "findings.sarif", "summary.md"}


@pytest.fixture
def descendants(monkeypatch):
    """Lists the living processes that this test has started, however far removed."""
    mark = f"TEST_MARK_{uuid.uuid4().hex}"
    monkeypatch.setenv(mark, "1")

    def is_marked(process):
        with contextlib.suppress(OSError):
            return mark.encode() in (process / "environ").read_bytes()

    return lambda: [int(process.name) for process in Path("/proc").glob("[0-9]*") if is_marked(process)]


def whole_entries():
    entries = set(Path("corpus").rglob("*.json"))
    if entries:
        wavefuzz("show", *entries, status=0)
    return entries


def journals():
    return list(Path("corpus/.campaign").glob("*.state"))


def test_kills_lose_no_entry_and_leave_no_process(descendants):
    configure("right", "skips", "overruns")
    expected = ids(campaign("--corpus", "undisturbed", status=1))
    chance = random.Random(1)
    kills = {"supervisor": 0, "worker": 0}
    saved = set()
    while sum(kills.values()) < KILLS:
        # Entries are written only until each finding has one.
        if chance.random() < 0.4:
            shutil.rmtree("corpus", ignore_errors=True)
            saved = set()
        supervisor = start("campaign", "--time", 600, "-j", 2, "--out", "out")
        for _ in range(min(chance.randrange(3), KILLS - 1 - sum(kills.values()))):
            time.sleep(chance.expovariate(4))
            worker = chance.choice(wait_until(lambda pid=supervisor.pid: list(set(descendants()) - {pid})))
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
                kills["worker"] += 1
        time.sleep(chance.expovariate(1.5))
        supervisor.kill()
        assert supervisor.wait() == -signal.SIGKILL
        kills["supervisor"] += 1
        wait_until(lambda: not descendants(), seconds=30)
        assert saved <= (saved := whole_entries())
    report = campaign(status=1)
    assert (ids(report), report["errors"]) == (expected, [])
    print(kills)


def test_a_killed_worker_is_no_finding_and_no_error(descendants):
    configure("right")
    campaign(status=0)
    supervisor = start("campaign", "--runs", 30_000, "--out", "out")
    for pause in 0, 0.3:
        time.sleep(pause)
        wait_until(lambda: supervisor.poll() is not None or len(descendants()) > 1)
        for worker in set(descendants()) - {supervisor.pid}:
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
    assert supervisor.wait() == 0
    assert load("out/report.json")["cases"] == 30_000


def test_a_death_that_repeats_once_and_not_from_its_entry_is_dropped():
    configure("killed")
    for name in "first_kill", "second_kill":
        Path(name).touch()
    report = campaign(status=0)
    assert (report["findings"], report["errors"], list(Path().glob("*_kill"))) == ([], [], [])
    assert len(whole_entries()) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_every_process_writes_the_reports_and_the_next_start_goes_on(number, descendants):
    configure("skips")
    command = "campaign", "--time", 6, "--out", "out"
    supervisor = start(*command, start_new_session=True)
    wait_until(lambda: list(Path("corpus").glob("skips/*.json")))
    # A terminal signals the foreground group, and Slurm everything.
    os.killpg(supervisor.pid, number)
    for process in set(descendants()) - {supervisor.pid} if number == signal.SIGTERM else []:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, number)
    assert supervisor.wait() == 1
    assert set(os.listdir("out")) == REPORTS
    first = load("out/report.json")
    assert (states(first), first["shards"][0]["state"]) == ([("skips", "new")], "unfinished")

    wavefuzz(*command, status=1)
    second = load("out/report.json")
    assert (states(second), second["errors"]) == ([("skips", "new")], [])
    assert (second["shards"][0]["starts"], second["shards"][0]["started"]) == (2, first["shards"][0]["started"])
    assert second["cases"] >= first["cases"]
    assert journals() == []


def test_a_killed_campaign_goes_on_with_the_targets_that_are_left():
    configure("skips", "right")
    command = "campaign", "--runs", 20_000, "--seed", 1, "--out", "out"
    supervisor = start(*command)
    wait_until(lambda: any(map(has_had_a_turn, journals())))
    supervisor.kill()
    supervisor.wait()
    before = load(journals()[0])["work"][0]["result"]
    wavefuzz(*command, status=1)
    report = load("out/report.json")
    assert (report["cases"], states(report)) == (40_000, [("skips", "new")])
    assert report["saved"]["results"][0]["seconds"] == before["seconds"]


def test_a_full_disk_is_named_and_costs_no_entry():
    Path("corpus").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", "corpus"], check=False).returncode != 0:
        pytest.skip("cannot mount a small disk")
    try:
        configure("skips")
        campaign(status=1)
        before = {file: file.read_bytes() for file in Path("corpus").rglob("*") if file.is_file()}
        with pytest.raises(OSError, match="No space"):
            Path("corpus/filler").write_bytes(bytes(2 << 20))
        configure("skips", "overruns")
        report = campaign("--out", "corpus/out", status=2)
        assert states(report) == [("overruns", "new"), ("skips", "known")]
        assert all("No space left on device" in error["message"] for error in report["errors"])
        Path("corpus/filler").unlink()
        after = {file: file.read_bytes() for file in Path("corpus").rglob("*") if file.is_file()}
        assert (
            {file: text for file, text in after.items() if file.suffix != ".lock"}.items()
            <= before.items()
            <= after.items()
        )
        assert states(campaign(status=1)) == [("overruns", "new"), ("skips", "known")]
    finally:
        subprocess.run(["umount", "corpus"], check=True)


def test_two_campaigns_share_a_corpus():
    configure("right", "skips", "overruns")
    both = [start("campaign", "--time", 3, "--seed", seed, "--out", f"out{seed}") for seed in (1, 2)]
    assert [each.wait() for each in both] == [1, 1]
    reports = [load(f"out{seed}/report.json") for seed in (1, 2)]
    assert [report["errors"] for report in reports] == [[], []]
    assert ids(reports[0]) == ids(reports[1])
    named = {Path(finding["entry"]) for report in reports for finding in report["findings"]}
    assert named <= {entry.absolute() for entry in whole_entries()}
    assert states(campaign(status=1)) == [("overruns", "known"), ("skips", "known")]
    assert len(list(Path("corpus").rglob("*.cases"))) == 3
