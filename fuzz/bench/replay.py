"""python3 fuzz/bench/replay.py WAVEFUZZ

Replays 1,000 and then 10,000 different entries, half of which fail, and writes their reports.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = next((Path(__file__).parents[2] / "corpus/faulty/softmax_zero_maximum").glob("*.json"))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay(wavefuzz: str, count: int) -> tuple[float, float]:
    entry = json.loads(MODEL.read_text())
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            entry["params"]["seed"] = number
            entry["inputs"]["values"]["x"] = [-200 if number % 2 else 1]
            Path(folder, f"{number}.json").write_text(json.dumps(entry))
        wall, cpu = time.monotonic(), cpu_seconds()
        done = subprocess.run([wavefuzz, "replay", folder, "--json", "--out", f"{folder}/out"], stdout=subprocess.PIPE)
        wall, cpu = time.monotonic() - wall, cpu_seconds() - cpu
    report = json.loads(done.stdout)
    assert (report["cases"], len(report["findings"])) == (count, count // 2)
    print(f"{count:,} entries: {wall:.2f} s, of which {cpu:.2f} s of CPU")
    return wall, cpu


if __name__ == "__main__":
    replay(sys.argv[1], 2)  # Compiles the target.
    few, many = (replay(sys.argv[1], count) for count in (1_000, 10_000))
    print(f"ratio {many[0] / few[0]:.1f}, and {many[1] / few[1]:.1f} in CPU")
