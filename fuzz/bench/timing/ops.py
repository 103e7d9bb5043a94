"""Each op's built-in target: over its whole domain, and at fixed sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from timing.bench import ARCHITECTURES, Bench, Run, figure, row, table

Sizes = dict[str, int]


@dataclass(frozen=True)
class Op:
    usual: Sizes
    settings: str
    """Those that would otherwise change the work from case to case."""
    elements: Callable[[SimpleNamespace], float]
    """Of all its tensors, in units of two bytes."""
    work: Callable[[SimpleNamespace], float] | None = None
    """The kernel's own, if it is not in proportion to the elements."""

    @property
    def larger(self) -> list[Sizes]:
        """Ten times the first size, the second, and both."""
        first, second = ({name: 10 * size} for name, size in list(self.usual.items())[:2])
        return [self.usual | first, self.usual | second, self.usual | first | second]

    def tensor_bytes(self, sizes: Sizes) -> float:
        return 2 * self.elements(SimpleNamespace(**sizes))

    def work_of(self, sizes: Sizes) -> float:
        return (self.work or self.elements)(SimpleNamespace(**sizes))


ROWS = {"m": 25, "n": 801}
DENSE = "x_pad=0 out_pad=0"
TILES = "a_pad=0 b_pad=0 c_pad=0 block_m=128 block_n=128 block_k=64 group_m=6 compute_units=32"
RANKS = {"n": 100_000, "world": 2}

OPS = {
    "rmsnorm": Op(ROWS, f"{DENSE} residual=0 quant=none", lambda s: 2 * s.m * s.n),
    "layernorm": Op(ROWS, f"{DENSE} block=128", lambda s: 2 * s.m * s.n),
    "softmax": Op(ROWS, f"{DENSE} block=128", lambda s: 2 * s.m * s.n),
    "silu_and_mul": Op(ROWS, f"{DENSE} block=256", lambda s: 3 * s.m * s.n),
    "rope": Op(
        {"m": 25, "heads": 3, "n": 256},
        f"{DENSE} rotary=256 positions=16 interleaved=0 in_place=0 block=256",
        lambda s: 2 * s.m * s.heads * s.n,
    ),
    "quantize": Op(ROWS, f"{DENSE} quant=fp8_e4m3 group=0", lambda s: 1.5 * s.m * s.n),
    "topk": Op({"m": 25, "n": 201, "k": 8}, "x_pad=0 values_pad=0 indices_pad=0", lambda s: s.m * (s.n + 3 * s.k)),
    "attention": Op(
        {"m": 16, "n": 16, "d": 128, "kv_heads": 4, "batch": 3},
        "compute_units=38 group=1 causal=0 q_pad=0 k_pad=0 v_pad=0 out_pad=0",
        lambda s: 2 * s.batch * (s.m + s.n) * s.kv_heads * s.d,
        lambda s: s.m * s.n,
    ),
    "gemm": Op(
        {"m": 128, "k": 129, "n": 256},
        f"{TILES} batch=1 out_dtype=natural a_layout=row b_layout=column beta=0 bias=0 split_k=1 persistent=0",
        lambda s: s.m * s.k + s.k * s.n + s.m * s.n,
        lambda s: s.m * s.n * s.k,
    ),
    "gemm_all_scatter": Op(
        {"m": 128, "k": 65, "n": 256, "world": 2},
        f"{TILES} specialised=0 gemm_sms=16",
        lambda s: s.world * s.m * (s.k + s.n) + s.k * s.n,
        lambda s: s.m * s.n * s.k,
    ),
    # In this algorithm every rank reads all of every other.
    "all_reduce": Op(
        RANKS, "compute_units=8 algorithm=0 reuse=0", lambda s: 2 * s.world * s.n, lambda s: s.world**2 * s.n
    ),
    "reduce_scatter": Op(RANKS, "compute_units=8 reuse=0", lambda s: (s.world + 1) * s.n, lambda s: s.world * s.n),
    "all_gather": Op(RANKS, "compute_units=8 reuse=0", lambda s: (s.world + 1) * s.n, lambda s: s.world * s.n),
    "all_to_all": Op(RANKS, "compute_units=8 reuse=0", lambda s: 2 * s.world * s.n),
}


def show(sizes: Sizes) -> str:
    return " ".join(f"{name}={size}" for name, size in sizes.items())


def at(bench: Bench, name: str, sizes: Sizes, *options: object, family: str = "reals", **how: Any) -> Run:
    # With this seed a case is one call, and is not repeated.
    settings = f"dtype=f16 family={family} seed=1 {OPS[name].settings} {show(sizes)}"
    return bench.fuzz(name, *(f"--set={setting}" for setting in settings.split()), *options, **how)


def milliseconds(bench: Bench, name: str, sizes: Sizes, *options: object) -> float:
    return 1e3 / at(bench, name, sizes, "--time", bench.seconds / 3, *options).rate


def rates(bench: Bench) -> None:
    """A run starts with its largest cases, so a longer one has a higher rate."""
    seconds = 3 * bench.seconds
    table(
        "Cases a second over each target's whole domain, and milliseconds for a case in f16",
        "target",
        f"in the first {seconds:g} s",
        "usual case",
        *ARCHITECTURES,
        "large case",
        *ARCHITECTURES,
    )
    for name in bench.ops:
        cells: list[str | float] = [f"`{name}`", bench.fuzz(name, "--time", seconds).rate]
        for sizes in OPS[name].usual, OPS[name].larger[-1]:
            cells.append(show(sizes))
            cells += (milliseconds(bench, name, sizes, f"--device=sim:{each}") for each in ARCHITECTURES)
        row(*cells)


def growth(bench: Bench) -> None:
    table(
        "How many times as long a larger case takes, for how many times the work",
        "target",
        "usual case",
        "ms",
        "first size tenfold",
        "second size tenfold",
        "both",
    )
    for name in bench.ops:
        op = OPS[name]
        usual = milliseconds(bench, name, op.usual)
        ratios = [
            (milliseconds(bench, name, sizes) / usual, op.work_of(sizes) / op.work_of(op.usual)) for sizes in op.larger
        ]
        row(f"`{name}`", show(op.usual), usual, *(f"{figure(time)} for {figure(work)}" for time, work in ratios))


def memory(bench: Bench) -> None:
    """Beside the shadow, a tensor takes its own bytes and those of one or two copies, and the reference takes some."""
    table(
        "Peak memory in MiB, and the bytes that each further byte of the tensors costs",
        "target",
        "usual case",
        "first size tenfold",
        "second size tenfold",
        "both",
        "its tensors",
        "bytes for a byte",
    )
    # Compiling a hot kernel takes about 17 MiB once, whatever the size.
    interpreted = {"WAVEFUZZ_SIM_COMPILE_AFTER": 0}
    for name in bench.ops:
        op = OPS[name]
        bench.fuzz(name, "--runs", 1)  # The compiler needs more than any case.
        # In this family a product's reference needs next to no memory.
        family = "prototypes" if name.startswith("gemm") else "reals"
        peaks = [
            at(bench, name, sizes, "--runs", 2, family=family, env=interpreted).peak_bytes
            for sizes in (op.usual, *op.larger)
        ]
        tensors = op.tensor_bytes(op.larger[-1])
        slope = (peaks[-1] - peaks[0]) / (tensors - op.tensor_bytes(op.usual))
        row(f"`{name}`", *(size / 2**20 for size in (*peaks, tensors)), f"{slope:.1f}")
