"""Times wavefuzz as users run it, on one core, and prints Markdown tables.

Times are processor time unless a table says otherwise, so a busy machine changes them little.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import baseline, commands, ops, targets
from timing.bench import ROOT, Bench

PARTS = {
    "ops": ops.rates,
    "growth": ops.growth,
    "memory": ops.memory,
    "torch": baseline.against_torch,
    "workers": baseline.two_workers,
    "start": commands.start,
    "findings": commands.findings,
    "replay": commands.replay,
    "run": commands.programs,
    "python": targets.python,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--wavefuzz", type=Path, default=ROOT / "build/bin/wavefuzz")
    parser.add_argument("--python", type=Path, default=ROOT / "build/venv/bin/python3", help="has torch and Triton")
    parser.add_argument("--seconds", type=float, default=1, help="the usual length of one measurement")
    parser.add_argument(
        "--op", action="append", choices=ops.OPS, help="leaves the others out of ops, growth and memory"
    )
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="'TARGET [OPTION...] [-- FLAG...]'",
        help="times this target of your own, and then only the parts that are named",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.wavefuzz, options.python, options.seconds, options.op or list(ops.OPS), Path(scratch))
        for part in options.parts or ([] if options.target else PARTS):
            PARTS[part](bench)
        if options.target:
            targets.own(bench, options.target)


if __name__ == "__main__":
    try:
        main()
    except ChildProcessError as error:
        sys.exit(str(error))
