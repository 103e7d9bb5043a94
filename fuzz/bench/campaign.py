"""python3 fuzz/bench/campaign.py WAVEFUZZ [SECONDS]

A campaign over all built-in targets, in the current folder. Prints its memory as it goes, and fails unless each faulty
twin is reported, no finding twice, and no correct target at all.
"""

import json
import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

PERIODS = 6


def resident_mib(*selection: str) -> float:
    sizes = subprocess.run(["ps", "-o", "rss=", *selection], capture_output=True, text=True).stdout
    return sum(map(int, sizes.split())) / 1024


def main(wavefuzz: str, seconds: str = "3600") -> int:
    command = [wavefuzz, "campaign", "--time", seconds, "-j", "1", "--seed", "1", "--out", "out"]
    campaign = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    samples = []
    while campaign.poll() is None:
        samples.append((resident_mib("--pid", str(campaign.pid)), resident_mib("--ppid", str(campaign.pid))))
        time.sleep(3)
    for period in range(PERIODS):
        part = samples[len(samples) * period // PERIODS : len(samples) * (period + 1) // PERIODS]
        workers = sorted(sample[1] for sample in part)
        print(
            f"part {period + 1} of {PERIODS}: supervisor at most {max(part)[0]:.1f} MiB; "
            f"workers {workers[len(workers) // 2]:.0f} MiB in the median, at most {workers[-1]:.0f}"
        )

    report = json.loads(Path("out/report.json").read_text())
    results = report["saved"]["results"]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{report['cases']:,} cases on {len(results)} targets, in {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    print(f"{len(report['findings'])} findings with {len({finding['cause'] for finding in report['findings']})} causes")
    keys = Counter((result["target"], each["kind"], each["site"]) for result in results for each in result["findings"])
    trouble = {
        "missed": [each["target"] for each in results if each["target"].startswith("faulty/") and not each["findings"]],
        "false alarms": [key for key in keys if not key[0].startswith("faulty/")],
        "duplicates": [key for key, count in keys.items() if count > 1],
        "errors": report["errors"],
    }
    print(trouble)
    return int(any(trouble.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
