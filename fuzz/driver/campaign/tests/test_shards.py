"""Campaigns on several machines: by hand, and under a real Slurm that the test starts and stops."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import campaign, configure, has_had_a_turn, ids, load, start, states, wait_until, wavefuzz


def merge(*arguments, status):
    return json.loads(wavefuzz("merge", "--json", *arguments, status=status).stdout)


def shard_states(report):
    return [(shard["state"], shard["starts"]) for shard in report["shards"]]


def test_shards_with_corpora_of_their_own_merge_to_the_findings_of_one_run():
    configure("skips", "overruns")
    local = campaign("--corpus", "local", status=1)
    for shard in 1, 2, 3:
        campaign("--shard", f"{shard}/3", "--corpus", f"own{shard}", "--out", f"shards/{shard}", status=1)
        shutil.rmtree(f"own{shard}")

    partial = merge("shards/1", "shards/3", status=1)
    assert states(partial) == [("skips", "new")]
    assert [error["message"] for error in partial["errors"]] == ["shard 2 of 3 is missing"]
    whole = merge("shards", status=1)
    assert (ids(whole), whole["cases"], whole["errors"]) == (ids(local), 450, [])
    assert states(whole) == [("overruns", "new"), ("skips", "new")]
    assert all(Path(finding["entry"]).is_relative_to(Path.cwd() / "corpus") for finding in whole["findings"])
    assert len(list(Path("corpus").rglob("*.cases"))) == 3
    assert states(campaign(status=1)) == [("overruns", "known"), ("skips", "known")]


def test_a_shard_that_is_missing_or_killed_never_passes_and_fixes_nothing():
    configure("right", "skips")
    campaign(status=1)
    campaign("--shard", "1/2", "--out", "shards/1", status=0)
    report = merge("shards", status=3)
    assert (shard_states(report), report["absent"]) == ([("finished", 1), ("missing", 0)], [])
    shard = start("campaign", "--time", 600, "--shard", "2/2", "--out", "shards/2")
    wait_until(lambda: Path("shards/2/shard.state").exists() and load("shards/2/shard.state")["work"])
    shard.kill()
    shard.wait()
    report = merge("shards", status=1)
    assert (shard_states(report), states(report)) == ([("finished", 1), ("unfinished", 1)], [("skips", "known")])
    Path("none").mkdir()
    assert shard_states(merge("none", "--shards", 2, status=3)) == [("missing", 0)] * 2


def test_shards_that_do_not_belong_together_are_refused():
    configure("right")
    for text in "0/2", "3/2", "1", "1/2x":
        assert "--shard takes I/N" in wavefuzz("campaign", "--shard", text, "--out", "o", status=2).stderr
    assert "--out" in wavefuzz("campaign", "--shard", "1/2", status=2).stderr
    campaign("--shard", "1/2", "--out", "a", status=0)
    shutil.copytree("a", "copy")
    assert "shard 1 a second time" in wavefuzz("merge", "a", "copy", status=2).stderr
    assert "not one of 3" in wavefuzz("merge", "a", "--shards", 3, status=2).stderr
    configure("right", "right")
    campaign("--shard", "2/2", "--out", "b", status=0)
    assert "other targets" in wavefuzz("merge", "a", "b", status=2).stderr


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def slurm(monkeypatch):
    """One node, which claims four cores and a GPU."""
    if os.geteuid() != 0:
        pytest.skip("slurmd needs root")
    # Slurm listens at the address of the host's name, so its daemons get a name of their own: the loopback's.
    as_localhost = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    if subprocess.run([*as_localhost, "true"], check=False).returncode != 0:
        pytest.skip("cannot keep Slurm to the loopback")
    with contextlib.ExitStack() as stack:
        # The path of a socket must be short.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))

        def daemon(*command):
            process = subprocess.Popen(command, stderr=stack.enter_context((home / "log").open("a")))
            stack.callback(process.wait)
            stack.callback(process.terminate)

        (home / "key").write_bytes(os.urandom(128))
        (home / "key").chmod(0o600)
        (home / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        (home / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge,cred_expire=5
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MailProg=/bin/true
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:1
PartitionName=night Nodes=localhost
""")
        monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        daemon("/usr/sbin/munged", "-F", "--force", *(f"--{option}={home / name}" for option, name in files.items()))
        wait_until((home / "munge").exists)
        daemon(*as_localhost, "/usr/sbin/slurmctld", "-D")
        daemon(*as_localhost, "/usr/sbin/slurmd", "-D", "-N", "localhost")
        stack.callback(lambda: print((home / "log").read_text()))
        wait_until(lambda: output("sinfo", "-h", "-o%t").strip() == "idle", seconds=120)
        yield
        output("scancel", "--partition=night")
        wait_until(queue_is_empty)


def queue_is_empty():
    return output("squeue", "-h") == ""


def test_four_shards_under_slurm_with_one_requeued_find_what_a_local_run_does(slurm):
    hostile = Path("it's $(touch owned) `x` %a\n#SBATCH --hold")
    hostile.mkdir()
    os.chdir(hostile)
    configure("skips", "right", "overruns", "skips", more='[slurm]\noptions = ["--partition=night"]')
    local = campaign("--corpus", "local", status=1)
    submitted = wavefuzz("campaign", "--slurm", "--shards", 4, "--time", 12, "--out", "out", status=0).stdout
    array = re.match(r"job (\d+): shards 1, 2, 3, 4\n", submitted)[1]
    wait_until(lambda: has_had_a_turn("out/slurm-1/shard-3/shard.state") or queue_is_empty())
    subprocess.run(["scontrol", "requeue", f"{array}_3"], check=True)
    wait_until(queue_is_empty)

    report = load("out/report.json")
    assert shard_states(report) == [("finished", 1), ("finished", 1), ("finished", 2), ("finished", 1)]
    assert (ids(report), states(report), report["errors"]) == (ids(local), states(local), [])
    assert "finished after 2 starts" in Path("out/summary.md").read_text()
    assert "CANCELLED" in Path("out/slurm-1/shard-3.log").read_text()
    assert not list(Path("..").rglob("owned"))

    configure("right", more='devices = ["hip", "sim:gfx942"]\n[slurm]\noptions = ["--partition=night", "--hold"]')
    submitted = wavefuzz("campaign", "--slurm", "--runs", 10, "--out", "out", status=0).stdout
    gpu, cpu, merging = re.findall(r"job (\d+)", submitted)
    assert [output("squeue", "-h", "-j", job, "-o%K %b").split() for job in (gpu, cpu)] == [
        ["1", "gres:gpu:1"],
        ["2", "N/A"],
    ]
    output("scancel", gpu)
    output("scontrol", "release", f"{cpu},{merging}")
    wait_until(queue_is_empty)
    assert shard_states(load("out/report.json")) == [("missing", 0), ("finished", 1)]

    configure("right", more='[slurm]\noptions = ["--partition=absent"]')
    assert "nvalid partition" in wavefuzz("campaign", "--slurm", "--out", "out", status=3).stderr
