"""Each op's built-in target: over its whole domain, and at fixed sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

from timing.bench import ARCHITECTURES, Bench, Run, figure, row, table

Sizes = dict[str, int]


@dataclass(frozen=True)
class Op:
    usual: Sizes
    """The first two sizes are those that grow. The large case has ten times each."""
    settings: str
    """Those that would otherwise change the work from case to case."""
    elements: Callable[[SimpleNamespace], float]
    """Of all its tensors, in units of two bytes."""
    work: Callable[[SimpleNamespace], float] | None = None
    """The kernel's own, if it is not in proportion to the elements."""

    @property
    def growing(self) -> list[str]:
        return list(self.usual)[:2]

    def tenfold(self, *names: str) -> Sizes:
        return {name: size * 10 if name in names else size for name, size in self.usual.items()}

    def options(self, sizes: Sizes) -> list[str]:
        settings = ["dtype=f16", *self.settings.split(), *(f"{name}={size}" for name, size in sizes.items())]
        return [f"--set={setting}" for setting in settings]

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
        {"m": 16, "n": 16, "d": 128, "kv_heads": 4},
        "batch=1 group=1 causal=0 q_pad=0 k_pad=0 v_pad=0 out_pad=0",
        lambda s: 2 * (s.m + s.n) * s.kv_heads * s.d,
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
    "reduce_scatter": Op(RANKS, "compute_units=8 reuse=0", lambda s: (s.world + 1) * s.n),
    "all_gather": Op(RANKS, "compute_units=8 reuse=0", lambda s: (s.world + 1) * s.n),
    "all_to_all": Op(RANKS, "compute_units=8 reuse=0", lambda s: 2 * s.world * s.n),
}


def at(bench: Bench, name: str, sizes: Sizes, *options: object) -> Run:
    return bench.fuzz(name, *OPS[name].options(sizes), *(options or ("--time", bench.seconds / 2)))


def show(sizes: Sizes) -> str:
    return " ".join(f"{name}={size}" for name, size in sizes.items())


def rates(bench: Bench) -> None:
    table(
        "Cases a second over each target's domain, and milliseconds for a large case in f16",
        "target",
        *ARCHITECTURES,
        "large case",
        *ARCHITECTURES,
    )
    for name in bench.ops:
        large = OPS[name].tenfold(*OPS[name].growing)
        devices = [f"--device=sim:{architecture}" for architecture in ARCHITECTURES]
        row(
            f"`{name}`",
            *(bench.fuzz(name, device, "--time", bench.seconds).rate for device in devices),
            show(large),
            *(1e3 / at(bench, name, large, device, "--time", bench.seconds / 2).rate for device in devices),
        )


def growth(bench: Bench) -> None:
    """The shadow is what the process needs beyond a run with `--black-box`, which keeps none."""
    table(
        "Ten times the size: how many times as long a case takes, and how many times the work it is",
        "target",
        "usual case",
        "ms",
        "first size tenfold",
        "second size tenfold",
        "both",
        "more MiB: first, both",
        "that over the tensors' bytes",
        "shadow over them",
    )
    for name in bench.ops:
        op = OPS[name]
        shapes = [op.tenfold(*names) for names in (op.growing[:1], op.growing[1:], op.growing)]
        usual, *grown = (at(bench, name, sizes).rate for sizes in (op.usual, *shapes))
        least, first, large = (at(bench, name, sizes, "--runs", 2).peak_bytes for sizes in (op.usual, *shapes[::2]))
        unchecked = [at(bench, name, sizes, "--runs", 2, "--black-box").peak_bytes for sizes in (op.usual, shapes[2])]
        tensors = 2 * (op.elements(SimpleNamespace(**shapes[2])) - op.elements(SimpleNamespace(**op.usual)))
        row(
            f"`{name}`",
            show(op.usual),
            1e3 / usual,
            *(
                f"{figure(usual / rate)} for {figure(op.work_of(sizes) / op.work_of(op.usual))}"
                for rate, sizes in zip(grown, shapes, strict=True)
            ),
            f"{(first - least) / 2**20:.0f}, {(large - least) / 2**20:.0f}",
            f"{(large - least) / tensors:.1f}",
            f"{(large - least - (unchecked[1] - unchecked[0])) / tensors:.1f}",
        )
