"""python3 fuzz/bench/mutation/score.py build/bin [--seed N] [--verdicts FILE] [TARGET...]

Draws mutants of each correct built-in target, and says how many each method finds in 2,000 cases. A mutant is real if
a method finds it, or wavefuzz does in a run 20 times as long. Needs `ninja -C build wavefuzz-mutation`.
"""

import argparse
import itertools
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

MUTANTS_A_TARGET = 40
CASES = {"guided": 2_000, "blind": 2_000, "habit": 2_000, "long": 40_000}
FIRST_CASES = 50  # Most mutants are found by then, so each has these to itself.


class Mutant(NamedTuple):
    number: str
    fault: str
    instruction: str
    place: str


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def deal(mutants: Iterable[Mutant], key: Callable[[Mutant], str]) -> list[list[Mutant]]:
    """Hands in which no two mutants have the same key."""
    piles = defaultdict(list)
    for mutant in mutants:
        piles[key(mutant)].append(mutant)
    return [[mutant for mutant in hand if mutant] for hand in itertools.zip_longest(*piles.values())]


class Target:
    def __init__(self, programs: Path, name: str, scratch: Path) -> None:
        self.programs, self.name, self.copy = programs, name, scratch / "mutant.so"
        self.library = output_of(programs / "wavefuzz", "build", name).strip()

    def draw(self, seed: int) -> list[Mutant]:
        """The faults take turns, and every place for a fault is as likely as any other."""
        listing = output_of(self.programs / "wavefuzz-mutate", self.library)
        mutants = [Mutant(*line.split("\t")) for line in listing.splitlines()]
        random.Random(f"{self.name} {seed}").shuffle(mutants)
        return list(itertools.chain(*deal(mutants, lambda mutant: mutant.fault)))[:MUTANTS_A_TARGET]

    def run(self, method: str, mutants: list[Mutant], cases: int, *settings: str) -> str:
        """What was found, if anything."""
        output_of(self.programs / "wavefuzz-mutate", self.library, self.copy, *(mutant.number for mutant in mutants))
        command: list[str | Path] = [self.programs / "wavefuzz-plain-sim", "sweep", self.copy, str(cases)]
        if method != "habit":
            mode, seed = ("guided", "2") if method == "long" else (method, "1")
            command = [self.programs / "wavefuzz-first", mode, self.copy, self.name, str(cases), *(settings or [seed])]
        try:
            # The habit has no guard against a hang but its user's patience.
            patience = 5 + cases / 10 if method == "habit" else None
            done = subprocess.run(command, text=True, capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            return "hang"
        if done.returncode > 1 or (done.returncode < 0 and method != "habit"):
            sys.exit(f"{method} could not check {self.name} with {mutants}: {done.stderr}")
        return (done.stdout or done.stderr or "crash").strip() if done.returncode != 0 else ""

    def search(self, method: str, mutants: list[Mutant]) -> dict[str, str]:
        """Mutants of different instructions share a run, until it has a finding. Only one that is alone is found."""
        alone = [] if method == "long" else mutants
        found = {mutant.number: self.run(method, [mutant], FIRST_CASES) for mutant in alone}
        hands = deal((mutant for mutant in mutants if not found.get(mutant.number)), lambda mutant: mutant.instruction)
        while hands:
            hand = hands.pop()
            finding = self.run(method, hand, CASES[method])
            if not finding or len(hand) == 1:
                found |= {mutant.number: finding for mutant in hand}
                continue
            case = finding.split()[2:]
            culprits = [mutant for mutant in hand if method != "habit" and self.run("again", [mutant], 1, *case)]
            others = [mutant for mutant in hand if mutant not in culprits]
            if method == "long":
                found |= {mutant.number: finding for mutant in culprits}
            else:
                hands += [[mutant] for mutant in culprits]
            hands += filter(None, [others] if culprits else [hand[::2], hand[1::2]])
        return found


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--methods", default=",".join(CASES), help="fewer than all, with commas between")
    parser.add_argument("--verdicts", type=Path, help="keeps each verdict, so that a later run need not repeat it")
    options = parser.parse_intermixed_args()
    methods = [method for method in CASES if method in options.methods.split(",")]
    kept = options.verdicts
    verdicts: dict[str, dict[str, str]] = json.loads(kept.read_text()) if kept and kept.exists() else {}

    rows: list[tuple[str, Mutant, dict[str, str]]] = []
    for name in options.targets or sorted(file.stem for file in (Path(__file__).parents[3] / "kernels").glob("*.hip")):
        with tempfile.TemporaryDirectory() as scratch:
            target = Target(options.programs, name, Path(scratch))
            own = {mutant: verdicts.setdefault(f"{name} {mutant.number}", {}) for mutant in target.draw(options.seed)}
            for method in methods:
                due = [m for m in own if method not in own[m] and not (method == "long" and any(own[m].values()))]
                found = target.search(method, due)
                for mutant in due:
                    own[mutant][method] = found[mutant.number]
                if kept:
                    kept.write_text(json.dumps(verdicts, indent=1))
        rows += [(name, mutant, verdict) for mutant, verdict in own.items()]
        print(name, "is done", file=sys.stderr)

    real = [row for row in rows if any(row[2].values())]
    compared = [method for method in methods if method != "long"]
    print(f"{'fault':10}", *(f"{heading:>8}" for heading in ["mutants", "real", *compared]))
    for fault in [*sorted({mutant.fault for _, mutant, _ in rows}), "all"]:
        drawn = [verdict for _, mutant, verdict in rows if fault in (mutant.fault, "all")]
        counts = [sum(bool(verdict[method]) for verdict in drawn) for method in compared]
        print(f"{fault:10}", *(f"{count:8}" for count in [len(drawn), sum(any(v.values()) for v in drawn), *counts]))
    print(" " * 28, *(f"{count / len(real):8.1%}" for count in counts))
    for name, mutant, verdict in real:
        if verdict.get("guided") == "":
            print(f"survivor: {name} {mutant.number}, {mutant.fault} in {mutant.place}:", verdict)


if __name__ == "__main__":
    main()
