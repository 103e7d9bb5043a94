"""What a user waits for besides fuzzing: compiling, starting, shrinking, replaying and reports."""

import json
from pathlib import Path

from timing.bench import ARCHITECTURES, HERE, ROOT, Bench, row, table

SOURCES = ("kernels/starters/rmsnorm.hip", "kernels/layernorm.hip", "kernels/starters/custom.hip")
TWINS = ("rmsnorm_rounded_bound", "softmax_zero_maximum", "gemm_split_k_tail", "all_reduce_no_closing_barrier")
# Debian's device libraries know no gfx942, so they are named one by one.
DEVICE_LIBRARIES = (
    "hip ocml ockl oclc_daz_opt_off oclc_unsafe_math_off oclc_finite_only_off oclc_correctly_rounded_sqrt_on "
    "oclc_wavefrontsize64_on oclc_isa_version_940 oclc_abi_version_500"
)
PLAIN_FLAGS = (
    "-x hip -std=c++20 -O3 -w -c --offload-arch=gfx942 -I/usr/include/eigen3 -D__AMDGCN_WAVEFRONT_SIZE=64 "
    "-mcode-object-version=5 --rocm-path=/usr --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
)


def compile_plainly(bench: Bench, source: Path) -> float:
    libraries = (f"--hip-device-lib={name}.bc" for name in DEVICE_LIBRARIES.split())
    headers = (f"-I{ROOT}/fuzz/include", "-include", ROOT / "fuzz/toolchain/headers/prelude.h")
    return bench.run("clang++-22", *PLAIN_FLAGS.split(), *libraries, *headers, source, "-o", bench.scratch / "o").cpu


def start(bench: Bench) -> None:
    table("Seconds from source to the first verdict", "target", "a plain HIP compile", "empty cache", "cached")
    for source in SOURCES:
        cache = {"WAVEFUZZ_CACHE": bench.scratch / "cache"}
        cold, *cached = (bench.fuzz(ROOT / source, "--runs", 1, env=cache).cpu for _ in range(4))
        row(f"`{source}`", compile_plainly(bench, ROOT / source), cold, min(cached))


def findings(bench: Bench) -> None:
    table(
        "Seconds to the first finding, shrunk and saved",
        "faulty twin",
        "cases",
        "`fuzz --first`",
        "with `--out`",
        "`replay` of its entry",
    )
    for twin in TWINS:
        command = (f"faulty/{twin}", "--first", "--runs", 100_000)
        bench.fuzz(command[0], "--runs", 1, statuses=(0, 1))
        found = bench.fuzz(*command, statuses=(1,))
        reported = bench.fuzz(*command, "--out", bench.scratch / "out", statuses=(1,))
        replayed = bench.run(bench.command, "replay", found.report["findings"][0]["entry"], statuses=(1,))
        row(f"`{twin}`", found.report["cases"], found.cpu, reported.cpu, replayed.cpu)


def replay(bench: Bench) -> None:
    table("Seconds to replay entries, half of which fail", "entries", "`replay`", "with `--out`", "`report` again")
    model = next((ROOT / "corpus/faulty/softmax_zero_maximum").glob("*.json"))
    bench.run(bench.command, "replay", model, statuses=(1,))
    entry = json.loads(model.read_text())
    out = bench.scratch / "out"
    for count in (1_000, 10_000):
        folder = bench.scratch / f"entries-{count}"
        folder.mkdir()
        for number in range(count):
            entry["params"]["seed"] = number
            entry["inputs"]["values"]["x"] = [-200 if number % 2 else 1]
            (folder / f"{number}.json").write_text(json.dumps(entry))
        plain = bench.run(bench.command, "replay", folder, "--json", statuses=(1,))
        assert (plain.report["cases"], len(plain.report["findings"])) == (count, count // 2)
        reported = bench.run(bench.command, "replay", folder, "--out", out, statuses=(1,))
        again = bench.run(bench.command, "report", out, "--out", bench.scratch / "again", statuses=(0, 1))
        row(count, plain.cpu, reported.cpu, again.cpu)


def programs(bench: Bench) -> None:
    table("Seconds for `run` of a compiled program that sums floats", "floats", *ARCHITECTURES)
    command = (bench.command, "run", HERE / "sum.hip", "--seed", 1)
    devices = [f"--device=sim:{architecture}" for architecture in ARCHITECTURES]
    for device in devices:
        bench.run(*command, device, "--args", 1)
    for count in (1_000, 1_000_000, 10_000_000):
        row(count, *(bench.run(*command, device, "--args", count).cpu for device in devices))
