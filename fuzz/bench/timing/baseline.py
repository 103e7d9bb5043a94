"""RMSNorm in f16 with m from 1 to 16 and n from 1 to 2048: against a PyTorch loop, and on two workers."""

from statistics import mean

from timing.bench import CORES, HERE, Bench, row, table

SOURCE = HERE / "rmsnorm_shapes.hip"
MIXES = {
    "uniform": "Evenly spread",
    "ranged": "Sizes as wavefuzz draws them",
    "whole": "The same, with the built-in target's residual, quantization and strides, which the loop leaves out",
}


def against_torch(bench: Bench) -> None:
    """The loop gets the very shapes that wavefuzz ran."""
    table("Cases a second against a PyTorch loop", "shapes", "mean elements", "wavefuzz", "PyTorch", "ratio")
    for mix, meaning in MIXES.items():
        shapes = bench.scratch / "shapes"
        ours = bench.fuzz(f"{SOURCE}:{mix}", "--time", 5 * bench.seconds, env={"SHAPES": shapes}).rate
        theirs = float(bench.run(bench.python, HERE / "torch_loop.py", "cpu", 2 * bench.seconds, shapes).output)
        elements = mean(int(m) * int(n) for m, n in map(str.split, shapes.read_text().splitlines()))
        row(meaning, elements, ours, theirs, ours / theirs)


def two_workers(bench: Bench) -> None:
    if len(CORES) < 2:
        print("\nTwo workers need two cores, so they are not timed.")
        return
    table("Cases a second by the clock on the even spread, with a core for each worker", "-j 1", "-j 2", "ratio")
    runs = [bench.fuzz(f"{SOURCE}:uniform", "--time", 5 * bench.seconds, "-j", jobs, cores=jobs) for jobs in (1, 2)]
    one, two = (run.report["cases"] / run.report["seconds"] for run in runs)
    row(one, two, two / one)
