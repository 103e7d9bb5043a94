"""torch_loop.py DEVICE SECONDS [SHAPES]: cases a second of the test loop that one would write in PyTorch.

It has one host thread. SHAPES is a file with an m and an n on each line; without it each is uniform.
"""

import random
import sys
import time
from pathlib import Path

import torch
from torch.nn.functional import rms_norm

EPS = 1e-5


def check(m: int, n: int, device: str) -> None:
    x = torch.randn(m, n).half()
    weight = torch.randn(n).half()
    actual = rms_norm(x, (n,), weight, EPS) if device == "cpu" else rms_norm(x.cuda(), (n,), weight.cuda(), EPS).cpu()
    wide = x.double()
    expected = wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + EPS) * weight.double()
    if not ((actual.double() - expected).abs() <= 1e-2 + 1e-2 * expected.abs()).all():
        sys.exit(f"wrong at {m} x {n}")


def rate(device: str, seconds: float, shapes: list[list[int]]) -> float:
    # On a card, time passes that is not the processor's.
    clock = time.process_time if device == "cpu" else time.perf_counter
    started = clock()
    cases = 0
    while clock() - started < seconds:
        for m, n in random.choices(shapes, k=100):
            check(m, n, device)
        cases += 100
    return cases / (clock() - started)


def main(device: str, seconds: str, file: str | None = None) -> None:
    if file is None:
        shapes = [[m, n] for m in range(1, 17) for n in range(1, 2049)]
    else:
        shapes = [list(map(int, line.split())) for line in Path(file).read_text().splitlines()]
    torch.set_num_threads(1)
    with torch.inference_mode():
        rate(device, float(seconds) / 4, shapes)
        print(round(rate(device, float(seconds), shapes)))


if __name__ == "__main__":
    main(*sys.argv[1:])
